#include "common/json/json.h"
#include "tools/load/report.h"
#include "tools/load/target.h"

#include <math.h>

static void pack_microseconds(packer *out, int64_t nanoseconds) {
    pack_int(out, (nanoseconds + 999) / 1000);
}

static void pack_percentiles(packer *out, const histogram *h) {
    open_map map = pack_open_map(out);
    for (size_t i = 0; i < REPORT_PERCENTILES; i++)
        pack_microseconds(pack_key(&map, report_percentiles[i].key),
                          histogram_quantile(h, report_percentiles[i].share));
}

static void pack_capacity(packer *out, const capacity_search *search) {
    open_map map = pack_open_map(out);
    pack_int(pack_key(&map, "matches"), search->matches);
    pack_text(pack_key(&map, "limited_by"), search->limit);
    pack_array(pack_key(&map, "runs"), search->count);
    for (const capacity_step *step = search->steps; step < search->steps + search->count; step++) {
        open_map run = pack_open_map(out);
        pack_int(pack_key(&run, "matches"), step->matches);
        pack_microseconds(pack_key(&run, "p99_us"), step->p99);
        pack_bool(pack_key(&run, "within_budget"), step->passed);
    }
}

static void pack_checks(const open_map *map, const load_report *r) {
    const tally *t = r->figures;
    pack_uint(pack_key(map, r->replayed ? "compared" : "verified"), t->checked);
    pack_uint(pack_key(map, r->replayed ? "differences" : "wrong"), t->wrong);
    if (t->wrong)
        pack_text(pack_key(map, r->replayed ? "first_difference" : "first_wrong"), t->first_wrong);
}

static void pack_report(packer *out, const load_report *r) {
    const tally *t = r->figures;
    open_map map = pack_open_map(out);
    pack_bytes(pack_key(&map, "settings"), r->settings.data, r->settings.size);
    pack_number(pack_key(&map, "seconds"), round(t->seconds * 1000) / 1000);
    pack_uint(pack_key(&map, "queries"), t->queries);
    pack_number(pack_key(&map, "queries_per_second"), round(queries_per_second(t) * 10) / 10);
    pack_uint(pack_key(&map, "ticks"), t->ticks);
    pack_uint(pack_key(&map, "late_ticks"), t->late_ticks);
    pack_uint(pack_key(&map, "errors"), t->errors);
    open_map codes = pack_open_map(pack_key(&map, "errors_by_code"));
    for (size_t i = 0; i < t->error_kind_count; i++)
        pack_uint(pack_key(&codes, t->error_kinds[i].first.code), t->error_kinds[i].count);
    pack_uint(pack_key(&map, "lost_connections"), t->lost_connections);
    pack_uint(pack_key(&map, "redirections"), t->redirections);
    pack_percentiles(pack_key(&map, "latency_us"), &t->latency);
    pack_microseconds(pack_key(&map, "budget_us"), t->budget);
    pack_bool(pack_key(&map, "within_budget"), tally_within_budget(t));
    open_map tester = pack_open_map(pack_key(&map, "tester"));
    pack_bool(pack_key(&tester, "bottleneck"), tally_blames_tester(t));
    pack_number(pack_key(&tester, "busy"), round(t->busy * 1000) / 1000);
    pack_percentiles(pack_key(&tester, "lag_us"), &t->lag);
    pack_bool(pack_key(&map, "interrupted"), load_interruption());
    if (r->checked)
        pack_checks(&map, r);
    if (r->capacity)
        pack_capacity(pack_key(&map, "capacity"), r->capacity);
}

bool report_write_json(const load_report *r, FILE *out) {
    packer packed = {.failed = r->settings.failed};
    pack_report(&packed, r);
    msgpack_unpacked value;
    msgpack_unpacked_init(&value);
    bool whole =
        !packed.failed && msgpack_unpack_next(&value, packed.data, packed.size, NULL) == MSGPACK_UNPACK_SUCCESS;
    char *line = whole ? json_from_msgpack(&value.data) : NULL;
    bool written = line && fprintf(out, "%s\n", line) > 0;
    free(line);
    msgpack_unpacked_destroy(&value);
    pack_free(&packed);
    return written;
}

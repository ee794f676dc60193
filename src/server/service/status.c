#include "server/service/status.h"

#include "common/system/clock.h"
#include "engine/base/memory.h"
#include "engine/wire/pack.h"

// The registry is locked during a visit, so it is visited in short turns.
enum { WORLDS_A_TURN = 256 };

typedef struct {
    service_status *status;
    world_info last;
} census;

static bool count_world(void *context, world_entry *entry) {
    census *c = context;
    c->last = entry_info(entry);
    c->status->bodies += c->last.bodies;
    return ++c->status->worlds % WORLDS_A_TURN != 0;
}

void status_read(service *s, service_status *out) {
    *out = (service_status){.ready = service_is_ready(s),
                            .uptime = (double)(clock_now() - s->started) / (double)CLOCK_SECOND,
                            .connections = counters_open_connections(&s->counters),
                            .memory_bytes = memory_in_use()};
    counters_read(&s->counters, &out->counts);
    census c = {.status = out};
    for (uint64_t expected = 0; out->worlds == expected; expected += WORLDS_A_TURN) {
        world_info after = c.last;
        registry_visit(s->worlds, (text){after.name, after.name_size}, count_world, &c);
    }
}

// In seconds, taking the requests in a bucket to be spread evenly, as Prometheus does.
static double latency_quantile(const uint64_t *buckets, double share) {
    double rank = 0, low = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        rank += (double)buckets[i] * share;
    for (size_t i = 0; rank > 0 && i + 1 < LATENCY_BUCKETS; i++) {
        double high = (double)latency_bounds_ns[i] / (double)CLOCK_SECOND;
        if (rank <= (double)buckets[i])
            return low + (high - low) * rank / (double)buckets[i];
        rank -= (double)buckets[i];
        low = high;
    }
    return low;
}

static buffer *pack_key(buffer *out, const char *key) {
    pack_string(out, key);
    return out;
}

static void pack_counts(buffer *out, const text *names, const uint64_t *values, size_t count) {
    pack_map(out, count);
    for (size_t i = 0; i < count; i++) {
        pack_text(out, names[i]);
        pack_whole(out, values[i]);
    }
}

void pack_status(buffer *out, service *s) {
    service_status status;
    status_read(s, &status);
    const counts *c = &status.counts;
    pack_map(out, 12);
    pack_string(pack_key(out, "version"), COLLIDED_VERSION);
    pack_flag(pack_key(out, "ready"), status.ready);
    pack_number(pack_key(out, "uptime"), status.uptime);
    pack_whole(pack_key(out, "connections"), status.connections);
    pack_whole(pack_key(out, "worlds"), status.worlds);
    pack_whole(pack_key(out, "bodies"), status.bodies);
    pack_whole(pack_key(out, "memory_bytes"), status.memory_bytes);
    pack_whole(pack_key(out, "disk_commits"), c->disk_commits);
    pack_counts(pack_key(out, "requests"), method_names, c->requests, METHODS);
    pack_counts(pack_key(out, "rows"), op_names, c->rows, OP_KINDS);
    pack_map(pack_key(out, "errors"), ERROR_CODES - ERROR_BAD_REQUEST);
    for (error_code code = ERROR_BAD_REQUEST; code < ERROR_CODES; code++)
        pack_whole(pack_key(out, error_name(code)), c->errors[code]);
    pack_map(pack_key(out, "batch_seconds"), 2);
    pack_number(pack_key(out, "p50"), latency_quantile(c->latency[METHOD_BATCH], 0.5));
    pack_number(pack_key(out, "p99"), latency_quantile(c->latency[METHOD_BATCH], 0.99));
}

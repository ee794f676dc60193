// POST /view/frame, /view/past and /view/probe: what the viewer draws. They are private to it, and only read.
#include <jansson.h>

#include "common/system/clock.h"
#include "server/http/exchange.h"
#include "server/viewer/packet.h"
#include "server/viewer/watch.h"

enum { HEADER_NUMBERS = 8 };

typedef struct {
    text world;
    double session, bodies, queries, shapes; // How far the viewer has got.
    double at;                               // NaN for the present.
    int hold;                                // It is paused, and only wants its session kept.
    // A probe's.
    segment path;
    vec up;
    double mask, size;
    const char *shape;
} view_params;

static bool is_count(double value) {
    return value >= 0 && value <= (double)MOST_WHOLE;
}

static bool read_params(exchange *x, json_t *root, view_params *p) {
    json_error_t error;
    vec *from = &p->path.from, *to = &p->path.to;
    *p = (view_params){.shapes = 1, .at = NAN, .mask = UINT32_MAX, .shape = "none"};
    if (json_unpack_ex(root, &error, 0,
                       "{s:s%, s?F, s?F, s?F, s?F, s?F, s?b, s?[FFF], s?[FFF], s?[FFF], s?F, s?F, s?s}", "world",
                       &p->world.data, &p->world.size, "session", &p->session, "bodies", &p->bodies, "queries",
                       &p->queries, "shapes", &p->shapes, "at", &p->at, "hold", &p->hold, "from", &from->x, &from->y,
                       &from->z, "to", &to->x, &to->y, &to->z, "up", &p->up.x, &p->up.y, &p->up.z, "mask", &p->mask,
                       "size", &p->size, "shape", &p->shape) != 0)
        return answer_error(x, 0, ERROR_BAD_REQUEST, "not a request of the viewer's: %s", error.text);
    if (!is_count(p->bodies) || !is_count(p->queries) || !is_count(p->shapes - 1))
        return answer_error(x, 0, ERROR_BAD_REQUEST, "bodies, queries, shapes: expected counts");
    if (p->mask < 0 || p->mask > UINT32_MAX)
        return answer_error(x, 0, ERROR_BAD_REQUEST, "mask: expected 32 bits");
    double most = x->service->settings.limits.coordinate;
    if (vec_reach(*from) > most || vec_reach(*to) > most || p->size < 0 || p->size > most || vec_reach(p->up) > 1)
        return answer_error(x, 0, ERROR_BAD_REQUEST, "from, to, size: expected numbers within %g", most);
    return true;
}

static void write_frame(watch *w, const view_params *p, buffer *out) {
    uint64_t first = w->query_count > KEPT_QUERIES ? w->query_count - KEPT_QUERIES : 0;
    first = (uint64_t)lesser(greater((double)first, p->queries), (double)w->query_count);
    mirror_write_changes(&w->mirror, (uint64_t)p->bodies, out);
    put_number(out, (double)(w->query_count - first));
    for (uint64_t i = first; i < w->query_count; i++) {
        const buffer *written = &w->queries[i % KEPT_QUERIES];
        buffer_append(out, written->data, written->size);
        out->failed |= written->failed;
    }
}

static void write_past(watch *w, const view_params *p, buffer *out) {
    mirror_write_past(&w->mirror, (uint64_t)p->bodies, p->at, out);
    put_number(out, 0);
}

static convex probe_form(const view_params *p, int dim) {
    frame origin = {.scale = 1};
    vec up = vec_scale(vec_of(p->up.x, p->up.y, dim == 3 ? p->up.z : 0), p->size);
    convex form = {0};
    if (strcmp(p->shape, "box") == 0)
        convex_box(&form, vec_of(p->size, p->size, dim == 3 ? p->size : 0), &origin);
    else if (strcmp(p->shape, "capsule") == 0)
        convex_capsule(&form, vec_scale(up, -1), up, p->size, &origin);
    else
        convex_sphere(&form, p->size, &origin);
    return form;
}

static bool past_deadline(void *deadline) {
    return clock_now() > *(int64_t *)deadline;
}

static bool run_probe(watch *w, const view_params *p, double seconds, sample *out) {
    world_entry *entry = w->examiner.entry;
    convex form = probe_form(p, w->shapes.dim);
    query_options options = {.mode = MODE_CLOSEST, .limit = UINT32_MAX, .inside = true, .graze = true};
    query row = {.path = p->path, .shape = &form, .options = &options, .at = p->at, .mask = (uint32_t)p->mask};
    observed_queries asked = {strcmp(p->shape, "none") ? QUERY_SWEEP : QUERY_RAY, .rows = &row, .asked = &p->at};
    if (w->shapes.dim == 2)
        row.path.from.z = row.path.to.z = 0;
    lock_take(&entry->lock, LOCK_TO_READ);
    int64_t deadline = clock_now() + clock_span(seconds);
    row.rewound = !isnan(p->at) && world_clamp_time(entry->world, &row.at);
    bool done = world_query(entry->world, asked.kind, &row, 1, &(query_budget){SIZE_MAX, past_deadline, &deadline},
                            w->examiner.scratch, &asked.answers) == QUERY_DONE;
    if (done)
        sample_query(out, entry->world, &asked, 0);
    out->writes = w->sampler.observer.writes;
    lock_release(&entry->lock);
    return done;
}

static bool write_probe(exchange *x, watch *w, const view_params *p) {
    sample probe;
    explanation found;
    // A batch may get in between the probe and its explanation; seldom three times running.
    for (int attempt = 0; attempt == 0 || (attempt < 3 && !(found.exact && found.complete)); attempt++) {
        if (!run_probe(w, p, x->service->settings.limits.query_seconds, &probe))
            return answer_error(x, 0, ERROR_TIMEOUT, "the query ran out of time or memory");
        explain(&w->examiner, &probe, &found);
    }
    put_block(&x->answer, NULL, 0);
    put_number(&x->answer, 1);
    sample_write(&probe, &found, w->shapes.dim, &x->answer);
    return true;
}

// Filled in last, since reading the past may find that the history has moved on.
static void fill_header(watch *w, buffer *out) {
    const mirror *m = &w->mirror;
    double header[HEADER_NUMBERS] = {
        (double)w->session, (double)m->stamp, (double)w->query_count, w->shapes.dim,
        m->moment.revision, m->moment.tick,   m->moment.oldest,       (double)sampler_rows(&w->sampler)};
    memcpy(out->data, header, sizeof header);
}

// A header, then records, queries and shapes.
static void write_packet(exchange *x, watch *w, view_params *p) {
    buffer *out = &x->answer;
    bool probing = strcmp(x->name, "probe") == 0;
    if (p->session != (double)w->session) {
        p->bodies = p->queries = 0;
        p->shapes = 1;
    }
    if ((!probing || !w->mirror.stamp) && !watch_update(w)) {
        out->failed = true;
        return;
    }
    buffer_extend(out, HEADER_NUMBERS * sizeof(double));
    if (probing && !write_probe(x, w, p))
        return;
    if (!probing)
        (strcmp(x->name, "past") == 0 ? write_past : write_frame)(w, p, out);
    if (!out->failed)
        fill_header(w, out);
    catalog_write(&w->shapes, (size_t)p->shapes, out);
    x->type = "application/octet-stream";
}

void route_view(exchange *x) {
    if (strcmp(x->name, "frame") != 0 && strcmp(x->name, "past") != 0 && strcmp(x->name, "probe") != 0) {
        answer_error(x, 0, ERROR_UNKNOWN_METHOD, "the viewer has no route %s", quote(text_of(x->name)).string);
        return;
    }
    view_params params;
    failure why;
    json_t *root = json_loadb(x->body.data, x->body.size, JSON_ALLOW_NUL, NULL);
    if (read_params(x, root, &params)) {
        watch *w = watch_open(x->watches, params.world, &why);
        if (!w)
            answer_failure(x, &why);
        else if (!params.hold)
            write_packet(x, w, &params);
        if (w)
            watch_close(w, x->answer.size);
    }
    json_decref(root);
}

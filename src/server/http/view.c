// POST /view/status, /view/frame, /view/past and /view/probe: what the viewer draws. They are private to it, and only
// read. Each answers with a packet, which viewer/page/packet.js reads: a header, and but for `status` the route's own
// part, and the labels and shapes that the viewer lacks.
#include <stddef.h>

#include "common/json/json.h"
#include "engine/wire/pack.h"
#include "engine/wire/record.h"
#include "engine/wire/unpack.h"
#include "server/http/exchange.h"
#include "server/viewer/packet.h"
#include "server/viewer/probe.h"

typedef struct {
    text world;
    double session, revision, bodies, queries, labels, shapes; // How far the viewer has got.
    double at;                                                 // NaN for the present.
    vec from, to, axis;                                        // From here on, a probe's.
    double mask, size, shape;
} view_params;

// A key that holds numbers, and their range. A `most` of 0 stands for the largest coordinate.
typedef struct {
    const char *name;
    size_t offset, count;
    double least, most;
} number_key;

#define NUMBERS(name, count, least, most)                                                                              \
    { #name, offsetof(view_params, name), count, least, most }
static const number_key NUMBER_KEYS[] = {NUMBERS(session, 1, 0, INFINITY),
                                         NUMBERS(revision, 1, -1, INFINITY),
                                         NUMBERS(bodies, 1, 0, 0x1p53),
                                         NUMBERS(queries, 1, 0, 0x1p53),
                                         NUMBERS(labels, 1, 0, 0x1p53),
                                         NUMBERS(shapes, 1, 1, 0x1p53),
                                         NUMBERS(from, 3, -INFINITY, 0),
                                         NUMBERS(to, 3, -INFINITY, 0),
                                         NUMBERS(axis, 3, -INFINITY, 0),
                                         NUMBERS(mask, 1, 0, UINT32_MAX),
                                         NUMBERS(size, 1, 0, 0),
                                         NUMBERS(shape, 1, 0, PROBE_CAPSULE),
                                         NUMBERS(at, 1, -INFINITY, INFINITY)};

static bool read_key(exchange *x, const number_key *key, const msgpack_object *value, view_params *p) {
    double *out = (void *)((char *)p + key->offset);
    double most = key->most != 0 ? key->most : x->service->settings.limits.coordinate;
    double least = greater(key->least, -most);
    bool listed = value->type == MSGPACK_OBJECT_ARRAY;
    bool good = (listed ? value->via.array.size : 1) == key->count;
    for (size_t i = 0; good && i < key->count; i++)
        good = value_number(listed ? value->via.array.ptr + i : value, out + i) && out[i] >= least && out[i] <= most;
    return good || answer_error(x, 0, ERROR_BAD_REQUEST, "%s: expected %s from %g to %g", key->name,
                                key->count == 1 ? "a number" : "numbers", least, most);
}

// `p->world` points into `packed`.
static bool read_params(exchange *x, buffer *packed, arena *memory, view_params *p) {
    char error[JSON_ERROR_MAX];
    msgpack_object root;
    failure why = {0};
    *p = (view_params){.revision = -1, .shapes = 1, .at = NAN, .mask = UINT32_MAX};
    if (!json_to_msgpack(x->body.size ? x->body.data : "", x->body.size, PACKER(packed), error))
        return answer_error(x, 0, ERROR_BAD_REQUEST, "the body is not JSON: %s", error);
    if (packed->failed)
        fail_no_memory(&why);
    if (packed->failed || !unpack_whole(packed->data, packed->size, memory, &root, &why))
        return answer_failure(x, &why);
    for (uint32_t i = 0; root.type == MSGPACK_OBJECT_MAP && i < root.via.map.size; i++) {
        const msgpack_object_kv *pair = &root.via.map.ptr[i];
        text name = {0};
        value_text(&pair->key, &name);
        if (text_equal(name, text_of("world")))
            value_text(&pair->val, &p->world);
        for (const number_key *key = NUMBER_KEYS; key < NUMBER_KEYS + sizeof NUMBER_KEYS / sizeof *key; key++)
            if (text_equal(name, text_of(key->name)) && !read_key(x, key, &pair->val, p))
                return false;
    }
    return p->world.data || answer_error(x, 0, ERROR_BAD_REQUEST, "world: expected a name");
}

static void write_header(watch *w, buffer *out) {
    const world_moment *moment = &w->mirror.moment;
    put_number(out, (double)w->session);
    put_number(out, w->mirror.stamp);
    put_number(out, (double)w->query_count);
    put_number(out, w->explainer.entry->info.epoch);
    put_number(out, w->shapes.dim);
    put_number(out, moment->revision);
    put_number(out, moment->writes);
    put_number(out, moment->tick);
    put_number(out, moment->oldest);
    put_vector(out, moment->up);
    put_number(out, (double)sampler_rows(&w->sampler));
}

static bool write_frame(exchange *x, watch *w, const view_params *p) {
    buffer *out = &x->answer;
    mirror_write_changes(&w->mirror, (uint64_t)p->bodies, out);
    // A viewer that has this revision has its commit too.
    bool is_new = p->revision != w->mirror.moment.revision;
    if (!is_new)
        put_block(out, NULL, 0);
    put_number(out, is_new && mirror_write_commit(&w->mirror, out));

    uint64_t first = w->query_count > KEPT_QUERIES ? w->query_count - KEPT_QUERIES : 0;
    first = (uint64_t)lesser(greater((double)first, p->queries), (double)w->query_count);
    put_number(out, (double)(w->query_count - first));
    for (uint64_t i = first; i < w->query_count; i++) {
        const buffer *written = &w->queries[i % KEPT_QUERIES];
        buffer_append(out, written->data, written->size);
        out->failed |= written->failed;
    }
    return true;
}

static bool write_past(exchange *x, watch *w, const view_params *p) {
    put_number(&x->answer, mirror_write_past(&w->mirror, (uint64_t)p->bodies, p->at, &x->answer));
    return true;
}

static bool write_probe(exchange *x, watch *w, const view_params *p) {
    probe_request request = {{p->from, p->to}, (probe_shape)p->shape, p->size, p->axis, (uint32_t)p->mask, p->at};
    return probe_write(w, &request, x->service->settings.limits.query_seconds, &x->answer) ||
           answer_error(x, 0, ERROR_TIMEOUT, "the query ran out of time or memory");
}

typedef struct {
    const char *name;
    bool (*write)(exchange *x, watch *w, const view_params *p); // False after answering with an error.
} view_route;

static const view_route ROUTES[] = {
    {"status", NULL}, {"frame", write_frame}, {"past", write_past}, {"probe", write_probe}};

static void write_packet(exchange *x, const view_route *route, watch *w, view_params *p) {
    if (p->session != (double)w->session) {
        p->bodies = p->queries = p->labels = 0;
        p->revision = -1;
        p->shapes = 1;
    }
    if (!watch_update(w)) {
        x->answer.failed = true;
        return;
    }
    write_header(w, &x->answer);
    if (route->write && !route->write(x, w, p))
        return;
    if (route->write)
        catalog_write(&w->shapes, (size_t)p->labels, (size_t)p->shapes, &x->answer);
    x->type = "application/octet-stream";
}

void route_view(exchange *x) {
    const view_route *route = ROUTES, *end = ROUTES + sizeof ROUTES / sizeof *ROUTES;
    while (route < end && strcmp(route->name, x->name) != 0)
        route++;
    if (route == end) {
        answer_error(x, 0, ERROR_UNKNOWN_METHOD, "the viewer has no route %s", quote(text_of(x->name)).string);
        return;
    }
    view_params params;
    failure why;
    buffer packed = {0};
    arena memory = {0};
    if (read_params(x, &packed, &memory, &params)) {
        watch *w = watch_open(x->watches, params.world, &why);
        if (w) {
            write_packet(x, route, w, &params);
            watch_close(w, x->answer.size);
        } else {
            answer_failure(x, &why);
        }
    }
    arena_free(&memory);
    buffer_free(&packed);
}

// The ops that read bodies and shapes back.
#include "engine/batch/run.h"
#include "engine/wire/describe.h"

enum { SCAN_COST = 10, BODY_COST = 300 }; // Nanoseconds for each body looked at, and packed.

// These ops are not resumed: one that pauses starts again.
static run_status stop(batch *b, size_t start, error_code code) {
    if (code != ERROR_TIMEOUT || !batch_should_pause(b))
        return batch_op_error(b, b->op, start, code);
    b->reply->size = start;
    return RUN_PAUSED;
}

// The limit, if any, that packing this shape would pass. The shape is NULL for one that goes by name.
static error_code check_limits(batch *b, const shape *s) {
    size_t size = s ? shape_least_size(s, b->dim) : 0;
    if (b->reply->size + size > batch_most_size(b, b->op))
        return ERROR_TOO_LARGE;
    return batch_expired(b) || batch_too_long(b, size) ? ERROR_TIMEOUT : ERROR_NONE;
}

static run_status finish(batch *b, size_t start, error_code code) {
    if (!code && b->reply->size > batch_most_size(b, b->op))
        code = ERROR_TOO_LARGE;
    return code ? stop(b, start, code) : RUN_ON;
}

static bool find_body(const batch *b, uint64_t id, const double *at, body_view *out) {
    return at ? world_get_at(b->world, id, *at, out) : world_get(b->world, id, out);
}

static void pack_found_body(batch *b, const body_spec *body) {
    pack_body(b->reply, body, b->world, body->parent ? 2 : 0);
    if (!body->parent)
        return;
    pack_string(b->reply, "world_position");
    pack_vector(b->reply, body->pose.position, b->dim);
    pack_string(b->reply, "world_rotation");
    pack_rotation(b->reply, body->pose.rotation, b->dim);
}

static error_code pack_bodies(batch *b, id_list ids, const double *at) {
    body_view view;
    size_t found = 0;
    for (size_t i = 0; i < ids.count; i++)
        found += find_body(b, ids.ids[i], at, &view);
    pack_string(b->reply, "bodies");
    pack_array(b->reply, found);
    for (size_t i = 0; i < ids.count && !b->reply->failed; i++) {
        if (!find_body(b, ids.ids[i], at, &view))
            continue;
        error_code code = check_limits(b, shape_goes_by_name(view.spec.shape, b->world) ? NULL : view.spec.shape);
        if (code)
            return code;
        pack_found_body(b, &view.spec);
    }
    return ERROR_NONE;
}

run_status run_get(batch *b) {
    const get_keys *keys = &b->op->keys.get;
    size_t start = b->reply->size;
    double at = keys->at;
    if (keys->has_at && !world_clamp_time(b->world, &at))
        return stop(b, start, ERROR_NO_HISTORY);
    if (batch_expired(b) || batch_too_long(b, keys->body.count * BODY_COST))
        return stop(b, start, ERROR_TIMEOUT);
    pack_map(b->reply, 1u + keys->has_at);
    error_code code = pack_bodies(b, keys->body, keys->has_at ? &at : NULL);
    if (keys->has_at) {
        pack_string(b->reply, "at");
        pack_number(b->reply, at);
    }
    return finish(b, start, code);
}

run_status run_scan(batch *b) {
    size_t start = b->reply->size, bodies = world_body_count(b->world);
    size_t limit = (uint64_t)b->op->keys.scan.limit <= bodies ? (size_t)b->op->keys.scan.limit : bodies + 1;
    if (batch_expired(b) || batch_too_long(b, bodies * SCAN_COST + limit * BODY_COST))
        return stop(b, start, ERROR_TIMEOUT);
    if (!buffer_reserve(&b->spill, limit * sizeof(uint64_t)))
        return batch_no_memory(b);
    uint64_t *ids = (uint64_t *)b->spill.data;
    bool more;
    size_t count = world_scan(b->world, (uint64_t)b->op->keys.scan.after, ids, limit, &more);
    pack_map(b->reply, 2);
    error_code code = pack_bodies(b, (id_list){ids, count}, NULL);
    pack_string(b->reply, "more");
    pack_flag(b->reply, more);
    return finish(b, start, code);
}

static const shape *shape_after(const batch *b, const shape *s) {
    return world_shape_after(b->world, s->name, s->name_size);
}

run_status run_shapes(batch *b) {
    const shapes_keys *keys = &b->op->keys.shapes;
    size_t start = b->reply->size, count = 0;
    const shape *first = world_shape_after(b->world, keys->after.data, keys->after.size), *end = first;
    for (; end && count < (uint64_t)keys->limit; count++) {
        if (batch_expired(b))
            return stop(b, start, ERROR_TIMEOUT);
        end = shape_after(b, end);
    }
    pack_map(b->reply, 2);
    pack_string(b->reply, "shapes");
    pack_array(b->reply, count);
    for (const shape *s = first; s != end && !b->reply->failed; s = shape_after(b, s)) {
        error_code code = check_limits(b, s);
        if (code)
            return stop(b, start, code);
        pack_map(b->reply, 2);
        pack_string(b->reply, "name");
        pack_text(b->reply, (text){s->name, s->name_size});
        pack_string(b->reply, "shape");
        pack_shape(b->reply, s, b->dim);
    }
    pack_string(b->reply, "more");
    pack_flag(b->reply, end != NULL);
    return finish(b, start, ERROR_NONE);
}

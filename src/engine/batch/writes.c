// The ops that write, but for `move`.
#include <inttypes.h>

#include "engine/batch/run.h"

// Rows are fetched in runs that stay in the first-level cache.
enum { RUN = 256 };

static row_span run_from(const op *o, size_t first, size_t step) {
    return (row_span){first, o->rows - first < RUN ? o->rows - first : RUN, step};
}

static run_status empty_result(batch *b, bool written) {
    pack_map(b->reply, 0);
    return written ? RUN_ON : batch_no_memory(b);
}

static run_status missing_result(batch *b) {
    if (b->missing.failed)
        return batch_no_memory(b);
    pack_map(b->reply, 1);
    batch_pack_missing(b);
    return RUN_ON;
}

static bool put_run(batch *b, const shape *same, size_t first) {
    const op *o = b->op;
    const body_keys *keys = &o->keys.body;
    body_spec specs[RUN];
    shape shapes[RUN];
    uint8_t teleport[RUN];
    row_span span = run_from(o, first, sizeof *specs);
    memset(specs, 0, span.count * sizeof *specs);
    fetch_ids(&keys->body, span, &specs->id);
    fetch_ids(&keys->owner, span, &specs->owner);
    fetch_vectors(&keys->position, span, b->dim, &specs->pose.position);
    fetch_rotations(&keys->rotation, span, b->dim, &specs->pose.rotation);
    fetch_numbers(&keys->scale, span, &specs->pose.scale);
    fetch_bits(&keys->layers, span, &specs->layers);
    fetch_flags(&keys->teleport, span, teleport);
    if (o->shape->varies)
        fetch_shapes(o->shape, span, b->dim, shapes);
    for (size_t i = 0; i < span.count; i++) {
        specs[i].shape = o->shape->varies ? &shapes[i] : same;
        specs[i].one_way = keys->one_way;
        specs[i].one_way_margin = keys->one_way_margin;
        observe_writing(b->observer, b->world, &specs[i].id, 1);
        if (!world_put(b->world, &specs[i], teleport[i]))
            return false;
    }
    return true;
}

run_status run_put(batch *b) {
    const shape *same = batch_shape(b, b->op, false);
    if (!same)
        return RUN_FAILED;
    bool written = b->op->rows <= RUN || world_expect(b->world, b->op->rows);
    for (size_t first = 0; written && first < b->op->rows; first += RUN)
        written = put_run(b, same, first) && batch_within_memory(b);
    return empty_result(b, written);
}

typedef struct {
    uint64_t id[RUN];
    vec position[RUN];
    rotation rotation[RUN];
    uint32_t layers[RUN];
    uint8_t teleport[RUN];
    const shape *shape[RUN];
    shape shape_values[RUN];
} change_rows;

static body_changes fetch_changes(const batch *b, const shape *same, size_t first, change_rows *rows) {
    const op *o = b->op;
    const body_keys *keys = &o->keys.body;
    row_span span = run_from(o, first, sizeof(uint64_t));
    fetch_ids(&keys->body, span, rows->id);
    if (keys->position.data)
        fetch_vectors(&keys->position, run_from(o, first, sizeof(vec)), b->dim, rows->position);
    if (keys->rotation.data)
        fetch_rotations(&keys->rotation, run_from(o, first, sizeof(rotation)), b->dim, rows->rotation);
    if (keys->layers.data)
        fetch_bits(&keys->layers, run_from(o, first, sizeof(uint32_t)), rows->layers);
    if (keys->teleport.data)
        fetch_flags(&keys->teleport, span, rows->teleport);
    bool varies = o->shape && o->shape->varies;
    if (varies)
        fetch_shapes(o->shape, span, b->dim, rows->shape_values);
    for (size_t i = 0; same && i < span.count; i++)
        rows->shape[i] = varies ? &rows->shape_values[i] : same;
    return (body_changes){.count = span.count,
                          .id = rows->id,
                          .position = keys->position.data ? rows->position : NULL,
                          .rotation = keys->rotation.data ? rows->rotation : NULL,
                          .layers = keys->layers.data ? rows->layers : NULL,
                          .shape = same ? rows->shape : NULL,
                          .teleport = keys->teleport.data ? rows->teleport : NULL,
                          .following = o->rows - first - span.count};
}

run_status run_set(batch *b) {
    const shape *same = b->op->shape ? batch_shape(b, b->op, false) : NULL;
    if (b->op->shape && !same)
        return RUN_FAILED;
    for (size_t first = 0; first < b->op->rows; first += RUN) {
        change_rows rows;
        uint64_t missing[RUN];
        size_t missing_count = 0;
        body_changes changes = fetch_changes(b, same, first, &rows);
        observe_writing(b->observer, b->world, changes.id, changes.count);
        if (!world_set(b->world, &changes, missing, &missing_count) || !batch_within_memory(b))
            return batch_no_memory(b);
        if (missing_count)
            buffer_append(&b->missing, missing, missing_count * sizeof *missing);
    }
    return missing_result(b);
}

run_status run_remove(batch *b) {
    for (size_t first = 0; first < b->op->rows; first += RUN) {
        uint64_t ids[RUN];
        row_span span = run_from(b->op, first, sizeof *ids);
        fetch_ids(&b->op->keys.body.body, span, ids);
        observe_writing(b->observer, b->world, ids, span.count);
        for (size_t i = 0; i < span.count; i++) {
            bool found;
            if (!world_remove(b->world, ids[i], &found))
                return batch_no_memory(b);
            if (!found)
                buffer_append(&b->missing, &ids[i], sizeof *ids);
        }
    }
    return missing_result(b);
}

run_status run_define(batch *b) {
    const shape *s = batch_shape(b, b->op, false);
    text name = b->op->keys.define.name;
    return s ? empty_result(b, world_define(b->world, name.data, name.size, s)) : RUN_FAILED;
}

run_status run_undefine(batch *b) {
    text name = b->op->keys.undefine.name;
    return empty_result(b, world_undefine(b->world, name.data, name.size));
}

run_status run_commit(batch *b) {
    int64_t latest, tick = b->op->keys.commit.tick;
    if (world_latest_tick(b->world, &latest) && tick <= latest)
        return batch_refuse(b, b->op, ERROR_STALE_TICK, ".tick: expected one above %" PRId64 ", got %" PRId64, latest,
                            tick);
    return empty_result(b, world_commit(b->world, tick));
}

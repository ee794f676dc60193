// The ops that write, but for `move` and `push`.
#include <inttypes.h>

#include "engine/batch/run.h"

// Rows are fetched in runs that stay in the first-level cache.
enum { RUN = 256 };

static size_t rows_from(const op *o, size_t first, size_t most) {
    return o->rows - first < most ? o->rows - first : most;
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

void batch_observe_writing(batch *b, const uint64_t *ids, size_t count) {
    if (!b->observer)
        return;
    observe_writing(b->observer, b->world, ids, count);
    for (size_t i = 0; i < count && world_child_count(b->world); i++)
        for (uint64_t id = ids[i]; (id = world_next_descendant(b->world, ids[i], id));)
            observe_writing(b->observer, b->world, &id, 1);
}

// One row can take any number of descendants along, so the limit on rows would not bound a batch's work by itself.
// Every child may follow once, and as many times again as a batch may have rows.
run_status batch_check_writes(batch *b) {
    size_t most = b->limits->rows + world_child_count(b->world);
    if (world_follow_count(b->world) > most)
        return batch_refuse(b, b->op, ERROR_TOO_LARGE, ": the batch makes bodies follow their parents over %zu times",
                            most);
    return batch_within_memory(b) ? RUN_ON : batch_no_memory(b);
}

run_status batch_set_body(batch *b, const body_changes *row) {
    uint64_t missing;
    size_t missing_count = 0;
    batch_observe_writing(b, row->id, 1);
    return world_set(b->world, row, &missing, &missing_count) ? batch_check_writes(b) : batch_no_memory(b);
}

// How many rows to write between two calls of batch_check_writes, so that a batch cannot go far past its limit.
static size_t run_length(const batch *b) {
    size_t length = b->limits->rows / (world_child_count(b->world) + 1);
    return length < 1 ? 1 : length < RUN ? length : RUN;
}

static run_status blame_row(batch *b, size_t row) {
    if (b->op->columns)
        b->failure->row = (long)row;
    return RUN_FAILED;
}

static run_status check_parent(batch *b, size_t row, uint64_t id, uint64_t parent) {
    parent_check check = world_check_parent(b->world, id, parent);
    if (check == PARENT_OK)
        return RUN_ON;
    if (check == PARENT_UNKNOWN)
        batch_refuse(b, b->op, ERROR_BAD_REQUEST, ".parent: there is no body %" PRIu64, parent);
    else if (check == PARENT_CYCLE)
        batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                     ".parent: under %" PRIu64 ", body %" PRIu64 " would be its own ancestor", parent, id);
    else
        batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                     ".parent: under %" PRIu64 ", body %" PRIu64 " would be in a chain of more than %d bodies", parent,
                     id, MAX_CHAIN);
    return blame_row(b, row);
}

static run_status put_run(batch *b, const shape *same, row_span span) {
    const op *o = b->op;
    const body_keys *keys = &o->keys.body;
    body_spec specs[RUN];
    shape shapes[RUN];
    uint8_t teleport[RUN];
    fetch_ids(&keys->body, span, &specs->id);
    fetch_ids(&keys->owner, span, &specs->owner);
    fetch_ids(&keys->parent, span, &specs->parent);
    fetch_vectors(&keys->position, span, b->dim, &specs->pose.position);
    fetch_rotations(&keys->rotation, span, b->dim, &specs->pose.rotation);
    fetch_numbers(&keys->scale, span, &specs->pose.scale);
    fetch_bits(&keys->layers, span, &specs->layers);
    fetch_uint16s(&keys->material, span, &specs->material);
    fetch_flags(&keys->teleport, span, teleport);
    if (o->shape->varies)
        fetch_shapes(o->shape, span, b->dim, shapes);
    for (size_t i = 0; i < span.count; i++) {
        body_spec *spec = &specs[i];
        spec->shape = o->shape->varies ? &shapes[i] : same;
        spec->one_way = keys->one_way;
        spec->one_way_margin = keys->one_way_margin;
        spec->local = (local_pose){spec->pose.position, spec->pose.rotation};
        spec->label = keys->label;
        if (spec->parent && check_parent(b, span.first + i, spec->id, spec->parent) != RUN_ON)
            return RUN_FAILED;
        batch_observe_writing(b, &spec->id, 1);
        if (!world_put(b->world, spec, teleport[i]))
            return batch_no_memory(b);
    }
    return batch_check_writes(b);
}

run_status run_put(batch *b) {
    const shape *same = batch_shape(b, b->op, false);
    if (!same)
        return RUN_FAILED;
    if (b->op->rows > RUN && !world_expect(b->world, b->op->rows))
        return batch_no_memory(b);
    for (size_t first = 0, count; first < b->op->rows; first += count) {
        count = rows_from(b->op, first, run_length(b));
        if (put_run(b, same, (row_span){first, count, sizeof(body_spec)}) != RUN_ON)
            return RUN_FAILED;
    }
    return empty_result(b, true);
}

typedef struct {
    uint64_t id[RUN], owner[RUN], parent[RUN];
    vec position[RUN], one_way[RUN];
    rotation rotation[RUN];
    double scale[RUN], one_way_margin[RUN];
    uint32_t layers[RUN];
    uint16_t material[RUN];
    uint8_t teleport[RUN];
    text label[RUN];
    const shape *shape[RUN];
    shape shape_values[RUN];
} change_rows;

// The keys that cannot be columns, once for each row.
static void repeat_values(const body_keys *keys, change_rows *rows, body_changes *out) {
    if (!keys->has_one_way && !keys->has_one_way_margin && !keys->label.data)
        return;
    for (size_t i = 0; i < out->count; i++) {
        rows->one_way[i] = keys->one_way;
        rows->one_way_margin[i] = keys->one_way_margin;
        rows->label[i] = keys->label;
    }
    out->one_way = keys->has_one_way ? rows->one_way : NULL;
    out->one_way_margin = keys->has_one_way_margin ? rows->one_way_margin : NULL;
    out->label = keys->label.data ? rows->label : NULL;
}

static body_changes fetch_changes(const batch *b, const shape *same, size_t first, size_t count, change_rows *rows) {
    const op *o = b->op;
    const body_keys *keys = &o->keys.body;
    body_changes out = {.count = count, .id = rows->id, .following = o->rows - first - count};
    row_span ids = {first, count, sizeof(uint64_t)};
    fetch_ids(&keys->body, ids, rows->id);
    if ((out.position = keys->position.data ? rows->position : NULL))
        fetch_vectors(&keys->position, (row_span){first, count, sizeof(vec)}, b->dim, rows->position);
    if ((out.rotation = keys->rotation.data ? rows->rotation : NULL))
        fetch_rotations(&keys->rotation, (row_span){first, count, sizeof(rotation)}, b->dim, rows->rotation);
    if ((out.scale = keys->scale.data ? rows->scale : NULL))
        fetch_numbers(&keys->scale, (row_span){first, count, sizeof(double)}, rows->scale);
    if ((out.layers = keys->layers.data ? rows->layers : NULL))
        fetch_bits(&keys->layers, (row_span){first, count, sizeof(uint32_t)}, rows->layers);
    if ((out.material = keys->material.data ? rows->material : NULL))
        fetch_uint16s(&keys->material, (row_span){first, count, sizeof(uint16_t)}, rows->material);
    if ((out.owner = keys->owner.data ? rows->owner : NULL))
        fetch_ids(&keys->owner, ids, rows->owner);
    if ((out.parent = keys->parent.data ? rows->parent : NULL))
        fetch_ids(&keys->parent, ids, rows->parent);
    if ((out.teleport = keys->teleport.data ? rows->teleport : NULL))
        fetch_flags(&keys->teleport, ids, rows->teleport);
    repeat_values(keys, rows, &out);
    bool varies = o->shape && o->shape->varies;
    if (varies)
        fetch_shapes(o->shape, ids, b->dim, rows->shape_values);
    for (size_t i = 0; same && i < count; i++)
        rows->shape[i] = varies ? &rows->shape_values[i] : same;
    out.shape = same ? rows->shape : NULL;
    return out;
}

// A body that changes its parent gets a pose that nobody has checked. It must be one that a `put` could give again.
static run_status check_new_pose(batch *b, size_t row, uint64_t id) {
    body_view view;
    if (!world_get(b->world, id, &view))
        return RUN_ON;
    local_pose given = spec_given_pose(&view.spec);
    double angle = b->dim == 2 ? fabs(given.rotation.x) : 0;
    if (greater(vec_reach(given.position), angle) <= b->limits->coordinate)
        return RUN_ON;
    batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                 ".parent: the pose of body %" PRIu64 " would pass the largest coordinate, %g", id,
                 b->limits->coordinate);
    return blame_row(b, row);
}

// With a `parent`, there is one row.
static run_status set_run(batch *b, const shape *same, size_t first, size_t count) {
    change_rows rows;
    uint64_t missing[RUN];
    size_t missing_count = 0;
    body_changes changes = fetch_changes(b, same, first, count, &rows);
    if (changes.parent && check_parent(b, first, *changes.id, *changes.parent) != RUN_ON)
        return RUN_FAILED;
    batch_observe_writing(b, changes.id, count);
    if (!world_set(b->world, &changes, missing, &missing_count))
        return batch_no_memory(b);
    if (missing_count)
        buffer_append(&b->missing, missing, missing_count * sizeof *missing);
    if (changes.parent && check_new_pose(b, first, *changes.id) != RUN_ON)
        return RUN_FAILED;
    return batch_check_writes(b);
}

run_status run_set(batch *b) {
    const op *o = b->op;
    const shape *same = o->shape ? batch_shape(b, o, false) : NULL;
    if (o->shape && !same)
        return RUN_FAILED;
    // Whether a body may take a parent depends on the rows before it.
    size_t length = o->keys.body.parent.data ? 1 : run_length(b);
    for (size_t first = 0; first < o->rows; first += length)
        if (set_run(b, same, first, rows_from(o, first, length)) != RUN_ON)
            return RUN_FAILED;
    return missing_result(b);
}

run_status run_remove(batch *b) {
    for (size_t first = 0; first < b->op->rows; first += RUN) {
        uint64_t ids[RUN];
        row_span span = {first, rows_from(b->op, first, RUN), sizeof *ids};
        fetch_ids(&b->op->keys.body.body, span, ids);
        for (size_t i = 0; i < span.count; i++) {
            bool found;
            batch_observe_writing(b, &ids[i], 1);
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

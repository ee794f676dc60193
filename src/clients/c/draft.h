// An op that is being added: its row, and the keys that it must share with the other rows of its group.
#pragma once

#include "batch.h"

typedef struct {
    collided_batch *batch;
    group group;
    row row;
    open_map shared;
} draft;

static inline void begin(draft *op, collided_batch *batch, op_kind kind, bool dry) {
    op->batch = batch;
    op->group = (group){.kind = kind, .alone = !collided_op_forms[kind].takes_count, .shared_at = batch->shared.size};
    op->shared = pack_open_map(&batch->shared);
    op->row = (row){0};
    batch->writes |= collided_op_forms[kind].writes && !dry;
}

static inline bool can_join(const collided_batch *batch, const group *last, const group *next) {
    return !last->alone && !next->alone && last->kind == next->kind && last->needed == next->needed &&
           last->fields == next->fields && last->primitive == next->primitive &&
           last->shared_size == next->shared_size && !batch->shared.failed &&
           memcmp(batch->shared.data + last->shared_at, batch->shared.data + next->shared_at, next->shared_size) == 0;
}

static inline size_t finish(draft *op) {
    collided_batch *batch = op->batch;
    size_t index = batch_op_count(batch), groups = batch_group_count(batch);
    pack_bytes(&batch->rows, (const char *)&op->row, sizeof op->row);
    op->group.shared_size = batch->shared.size - op->group.shared_at;
    group *last = groups ? batch_group(batch, groups - 1) : NULL;
    if (last && can_join(batch, last, &op->group)) {
        last->optional |= op->group.optional;
        last->count++;
        batch->shared.size = op->group.shared_at;
    } else {
        op->group.first = index;
        op->group.count = 1;
        pack_bytes(&batch->groups, (const char *)&op->group, sizeof op->group);
    }
    return index;
}

static inline void note_mistake(collided_batch *batch, const char *problem) {
    if (!problem || batch->mistake.code[0])
        return;
    collided_fail(&batch->mistake, "bad_request", "ops[%zu]%s", batch_op_count(batch), problem);
    batch->mistake.op = (int64_t)batch_op_count(batch);
}

static inline void use_if(draft *op, row_key key, bool used) {
    op->group.optional |= used ? BIT(key) : 0;
}

static inline void need(draft *op, row_key key) {
    op->group.needed |= BIT(key);
}

static inline bool is_zero(collided_vec v) {
    return v.x == 0 && v.y == 0 && v.z == 0;
}

static inline void add_rotation(draft *op, const collided_rotation *rotation) {
    note_mistake(op->batch, collided_rotation_problem(rotation, op->batch->world->dim));
    use_if(op, KEY_ROTATION, collided_rotation_numbers(rotation, op->batch->world->dim, op->row.rotation));
}

static inline void add_shape(draft *op, const collided_shape *shape) {
    static const uint32_t keys[] = {[COLLIDED_BOX] = BIT(KEY_HALF),
                                    [COLLIDED_SPHERE] = BIT(KEY_RADIUS),
                                    [COLLIDED_CAPSULE] = BIT(KEY_A) | BIT(KEY_B) | BIT(KEY_RADIUS)};
    if (!shape)
        return;
    if (shape->type == COLLIDED_NAMED || shape->type > COLLIDED_CAPSULE) {
        note_mistake(op->batch, collided_pack_shape(pack_key(&op->shared, "shape"), shape, op->batch->world->dim));
        return;
    }
    op->group.primitive = shape->type;
    op->group.needed |= keys[shape->type];
    op->row.half = shape->half;
    op->row.a = shape->a;
    op->row.b = shape->b;
    op->row.radius = shape->radius;
}

// Returns what belongs in the row.
static inline uint64_t add_ignored(draft *op, row_key key, uint64_t one, const uint64_t *list, size_t count) {
    if (count == 0) {
        use_if(op, key, one);
        return one;
    }
    op->group.alone = true;
    packer *out = pack_key(&op->shared, key == KEY_IGNORE ? "ignore" : "ignore_owner");
    pack_array(out, count + (one != 0));
    for (size_t i = 0; i < count; i++)
        pack_uint(out, list[i]);
    if (one)
        pack_uint(out, one);
    return 0;
}

static inline void add_filter(draft *op, const collided_filter *filter) {
    use_if(op, KEY_MASK, filter->mask);
    op->row.mask = filter->mask ? (uint32_t)filter->mask : UINT32_MAX;
    op->row.ignore = add_ignored(op, KEY_IGNORE, filter->ignore, filter->ignore_list, filter->ignore_count);
    op->row.ignore_owner =
        add_ignored(op, KEY_IGNORE_OWNER, filter->ignore_owner, filter->ignore_owner_list, filter->ignore_owner_count);
}

static inline void add_fields(draft *op, uint32_t fields) {
    // In columns, only `body` tells a hit from a miss.
    op->group.fields = fields ? (fields | COLLIDED_FIELD_BODY) & (BIT(HIT_FIELD_COUNT) - 1) : 0;
}

static inline void share_mode(draft *op, collided_mode mode) {
    if (mode == COLLIDED_ALL || mode == COLLIDED_ANY)
        pack_text(pack_key(&op->shared, "mode"), mode == COLLIDED_ALL ? "all" : "any");
    else if (mode != COLLIDED_CLOSEST)
        note_mistake(op->batch, ".mode: expected a collided_mode");
}

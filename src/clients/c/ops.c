// Turns the public op structs into rows and groups.
#include "batch.h"

typedef struct {
    collided_batch *batch;
    group group;
    row row;
    open_map shared;
} draft;

static void begin(draft *op, collided_batch *batch, op_kind kind, uint32_t needed) {
    op->batch = batch;
    op->group = (group){.kind = kind, .needed = needed, .shared_at = batch->shared.size};
    op->shared = pack_open_map(&batch->shared);
    op->row = (row){0};
    batch->writes |= kind <= OP_MOVE;
}

static bool can_join(const collided_batch *batch, const group *last, const group *next) {
    return !last->alone && !next->alone && last->kind == next->kind && last->needed == next->needed &&
           last->fields == next->fields && last->primitive == next->primitive &&
           last->shared_size == next->shared_size && !batch->shared.failed &&
           memcmp(batch->shared.data + last->shared_at, batch->shared.data + next->shared_at, next->shared_size) == 0;
}

static size_t finish(draft *op) {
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

static void note_mistake(collided_batch *batch, const char *problem) {
    if (!problem || batch->mistake.code[0])
        return;
    collided_fail(&batch->mistake, "bad_request", "ops[%zu]%s", batch_op_count(batch), problem);
    batch->mistake.op = (int64_t)batch_op_count(batch);
}

static void use_if(draft *op, row_key key, bool used) {
    op->group.optional |= used ? BIT(key) : 0;
}

static void share_count(draft *op, const char *key, uint32_t value) {
    if (value)
        pack_uint(pack_key(&op->shared, key), value);
}

static void share_number(draft *op, const char *key, double value) {
    if (value != 0)
        pack_number(pack_key(&op->shared, key), value);
}

static void share_vector(draft *op, const char *key, collided_vec value) {
    if (value.x != 0 || value.y != 0 || value.z != 0)
        collided_pack_vector(pack_key(&op->shared, key), value, op->batch->world->dim);
}

static void share_name(draft *op, const char *name) {
    op->group.alone = true;
    pack_text(pack_key(&op->shared, "name"), name ? name : "");
}

static void add_rotation(draft *op, const collided_rotation *rotation) {
    note_mistake(op->batch, collided_rotation_problem(rotation, op->batch->world->dim));
    use_if(op, KEY_ROTATION, collided_rotation_numbers(rotation, op->batch->world->dim, op->row.rotation));
}

static void add_shape(draft *op, const collided_shape *shape) {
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
static uint64_t add_ignored(draft *op, row_key key, uint64_t one, const uint64_t *list, size_t count) {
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

static void add_filter(draft *op, const collided_filter *filter, uint32_t fields) {
    use_if(op, KEY_MASK, filter->mask);
    op->row.mask = filter->mask ? (uint32_t)filter->mask : UINT32_MAX;
    op->row.ignore = add_ignored(op, KEY_IGNORE, filter->ignore, filter->ignore_list, filter->ignore_count);
    op->row.ignore_owner =
        add_ignored(op, KEY_IGNORE_OWNER, filter->ignore_owner, filter->ignore_owner_list, filter->ignore_owner_count);
    // In columns, only `body` tells a hit from a miss.
    op->group.fields = fields ? (fields | COLLIDED_FIELD_BODY) & (BIT(HIT_FIELD_COUNT) - 1) : 0;
}

static void add_query(draft *op, const collided_filter *filter, collided_time at, uint32_t limit, uint32_t fields) {
    add_filter(op, filter, fields);
    share_count(op, "limit", limit);
    op->group.needed |= at.rewind || at.tick != 0 ? BIT(KEY_AT) : 0;
    op->row.at = at.tick;
}

static void add_cast(draft *op, collided_vec from, collided_vec to, collided_mode mode, bool skip_inside) {
    op->row.start = from;
    op->row.end = to;
    if (mode == COLLIDED_ALL || mode == COLLIDED_ANY)
        pack_text(pack_key(&op->shared, "mode"), mode == COLLIDED_ALL ? "all" : "any");
    else if (mode != COLLIDED_CLOSEST)
        note_mistake(op->batch, ".mode: expected a collided_mode");
    if (skip_inside)
        pack_bool(pack_key(&op->shared, "inside"), false);
}

size_t collided_batch_define(collided_batch *batch, const char *name, const collided_shape *shape) {
    draft op;
    begin(&op, batch, OP_DEFINE, 0);
    share_name(&op, name);
    add_shape(&op, shape);
    return finish(&op);
}

size_t collided_batch_undefine(collided_batch *batch, const char *name) {
    draft op;
    begin(&op, batch, OP_UNDEFINE, 0);
    share_name(&op, name);
    return finish(&op);
}

size_t collided_batch_put(collided_batch *batch, const collided_put *put) {
    draft op;
    begin(&op, batch, OP_PUT, BIT(KEY_BODY) | BIT(KEY_POSITION));
    op.row.body = put->body;
    op.row.start = put->position;
    op.row.scale = put->scale != 0 ? put->scale : 1;
    op.row.layers = put->layers ? (uint32_t)put->layers : 1;
    op.row.owner = put->owner;
    op.row.teleport = put->teleport;
    use_if(&op, KEY_SCALE, put->scale != 0);
    use_if(&op, KEY_LAYERS, put->layers);
    use_if(&op, KEY_OWNER, put->owner);
    use_if(&op, KEY_TELEPORT, put->teleport);
    add_rotation(&op, &put->rotation);
    add_shape(&op, put->shape);
    share_vector(&op, "one_way", put->one_way);
    share_number(&op, "one_way_margin", put->one_way_margin);
    return finish(&op);
}

size_t collided_batch_set(collided_batch *batch, const collided_set *set) {
    draft op;
    begin(&op, batch, OP_SET,
          BIT(KEY_BODY) | (set->position ? BIT(KEY_POSITION) : 0) | (set->rotation ? BIT(KEY_ROTATION) : 0) |
              (set->layers ? BIT(KEY_LAYERS) : 0));
    op.row.body = set->body;
    op.row.layers = (uint32_t)set->layers;
    op.row.teleport = set->teleport;
    use_if(&op, KEY_TELEPORT, set->teleport);
    if (set->position)
        op.row.start = *set->position;
    if (set->rotation)
        add_rotation(&op, set->rotation);
    add_shape(&op, set->shape);
    return finish(&op);
}

size_t collided_batch_remove(collided_batch *batch, uint64_t body) {
    draft op;
    begin(&op, batch, OP_REMOVE, BIT(KEY_BODY));
    op.row.body = body;
    return finish(&op);
}

size_t collided_batch_move(collided_batch *batch, const collided_move *move) {
    bool wrote = batch->writes;
    draft op;
    begin(&op, batch, OP_MOVE, BIT(KEY_BODY) | BIT(move->to ? KEY_TO : KEY_BY));
    op.row.body = move->body;
    op.row.end = move->to ? *move->to : move->by;
    add_filter(&op, &move->filter, move->fields);
    share_count(&op, "touch", move->touch);
    share_count(&op, "cross", move->cross);
    share_count(&op, "bounce", move->bounce);
    share_vector(&op, "up", move->up);
    share_number(&op, "max_slope", move->max_slope);
    share_number(&op, "step", move->step);
    share_number(&op, "snap", move->snap);
    if (move->dry) {
        pack_bool(pack_key(&op.shared, "dry"), true);
        batch->writes = wrote;
    }
    return finish(&op);
}

size_t collided_batch_commit(collided_batch *batch, int64_t tick) {
    draft op;
    begin(&op, batch, OP_COMMIT, 0);
    op.group.alone = true;
    pack_int(pack_key(&op.shared, "tick"), tick);
    return finish(&op);
}

size_t collided_batch_ray(collided_batch *batch, const collided_ray *ray) {
    draft op;
    begin(&op, batch, OP_RAY, BIT(KEY_FROM) | BIT(KEY_TO));
    add_cast(&op, ray->from, ray->to, ray->mode, ray->skip_inside);
    add_query(&op, &ray->filter, ray->at, ray->limit, ray->fields);
    if (ray->skip_graze)
        pack_bool(pack_key(&op.shared, "graze"), false);
    return finish(&op);
}

size_t collided_batch_sweep(collided_batch *batch, const collided_sweep *sweep) {
    draft op;
    begin(&op, batch, OP_SWEEP, BIT(KEY_FROM) | BIT(KEY_TO));
    add_cast(&op, sweep->from, sweep->to, sweep->mode, sweep->skip_inside);
    add_query(&op, &sweep->filter, sweep->at, sweep->limit, sweep->fields);
    add_rotation(&op, &sweep->rotation);
    add_shape(&op, sweep->shape);
    return finish(&op);
}

size_t collided_batch_overlap(collided_batch *batch, const collided_overlap *overlap) {
    draft op;
    begin(&op, batch, OP_OVERLAP, BIT(KEY_POSITION));
    op.row.start = overlap->position;
    add_query(&op, &overlap->filter, overlap->at, overlap->limit, overlap->fields);
    add_rotation(&op, &overlap->rotation);
    add_shape(&op, overlap->shape);
    return finish(&op);
}

size_t collided_batch_nearest(collided_batch *batch, const collided_nearest *nearest) {
    draft op;
    begin(&op, batch, OP_NEAREST, BIT(KEY_POSITION) | BIT(KEY_WITHIN));
    op.row.start = nearest->position;
    op.row.within = nearest->within;
    add_query(&op, &nearest->filter, nearest->at, nearest->limit, nearest->fields);
    return finish(&op);
}

static bool only_reads(const msgpack_object *op) {
    static const char *const readers[] = {"get", "scan", "shapes", "ray", "sweep", "overlap", "nearest"};
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        if (object_is(object_get(op, "op"), readers[i]))
            return true;
    return false;
}

size_t collided_batch_raw(collided_batch *batch, const void *op, size_t size) {
    draft raw = {.batch = batch, .group = {.kind = OP_RAW, .alone = true, .shared_at = batch->shared.size}};
    msgpack_unpacked checked;
    if (collided_unpack_map(op, size, "op", &checked, NULL)) {
        batch->writes |= !only_reads(&checked.data);
        msgpack_unpacked_destroy(&checked);
        pack_bytes(&batch->shared, op, size);
    } else {
        note_mistake(batch, ": expected one whole MessagePack map");
    }
    return finish(&raw);
}

#include "engine/wire/ops.h"

#include <stdlib.h>

enum { DEFAULT_PAGE = 1000 };

const text op_names[OP_KINDS] = {
    TEXT("ray"),    TEXT("sweep"),  TEXT("overlap"), TEXT("nearest"),  TEXT("set"), TEXT("put"),  TEXT("move"),
    TEXT("commit"), TEXT("remove"), TEXT("define"),  TEXT("undefine"), TEXT("get"), TEXT("scan"), TEXT("shapes"),
};

static int compare_ids(const void *a, const void *b) {
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

// One id or a list of them, as an ascending list without 0 or repeats.
static id_list read_id_list(const record *r, wire_key key, int64_t least) {
    msgpack_object_array list;
    if (!value_list(r->values[key], &list))
        list = (msgpack_object_array){1, (msgpack_object *)r->values[key]};
    uint64_t *ids = decoder_alloc(r->decoder, list.size, sizeof *ids);
    if (!ids)
        return (id_list){0};
    for (uint32_t i = 0; i < list.size; i++) {
        int64_t id;
        if (!value_whole(&list.ptr[i], least, MOST_WHOLE, &id)) {
            record_expected(r, key, &list.ptr[i], "whole numbers from %d to 2^53 - 1", (int)least);
            return (id_list){0};
        }
        ids[i] = (uint64_t)id;
    }
    qsort(ids, list.size, sizeof *ids, compare_ids);
    size_t count = 0;
    for (uint32_t i = 0; i < list.size; i++)
        if (ids[i] != (count ? ids[count - 1] : 0))
            ids[count++] = ids[i];
    return (id_list){ids, count};
}

static void read_ignored(const record *r, wire_key key, long rows, column *each, id_list *all) {
    msgpack_object_array list;
    if (!r->present[key] || !value_list(r->values[key], &list))
        *each = read_id_column(r, key, rows, 0);
    else if (list.size && rows != NO_COLUMNS)
        record_fail(r, key, "with a count, expected one id or a column, got a list");
    else
        *all = read_id_list(r, key, 0);
}

static void read_filter(const record *r, long rows, const hit_layout *layout, op_filter *out, id_list *ignore,
                        id_list *ignore_owner) {
    out->mask = read_bits_column(r, KEY_MASK, rows);
    read_ignored(r, KEY_IGNORE, rows, &out->ignore, ignore);
    read_ignored(r, KEY_IGNORE_OWNER, rows, &out->ignore_owner, ignore_owner);
    out->fields = r->present[KEY_FIELDS] ? 0 : (1u << layout->count) - 1;
    msgpack_object_array names = read_list(r, KEY_FIELDS);
    for (uint32_t i = 0; i < names.size; i++) {
        int field = read_choice(r, KEY_FIELDS, &names.ptr[i], layout->names, layout->count);
        if (field < 0)
            return;
        out->fields |= 1u << field;
    }
}

static query_mode read_mode(const record *r, bool casts) {
    static const text modes[] = {[MODE_CLOSEST] = TEXT("closest"), [MODE_ANY] = TEXT("any"), [MODE_ALL] = TEXT("all")};
    if (!r->present[KEY_MODE])
        return casts ? MODE_CLOSEST : MODE_ALL;
    int mode = read_choice(r, KEY_MODE, r->values[KEY_MODE], modes, 3);
    return mode < 0 ? MODE_CLOSEST : (query_mode)mode;
}

static void read_query(const record *r, long rows, op *o) {
    query_op *q = &o->query;
    bool casts = o->kind == OP_RAY || o->kind == OP_SWEEP;
    o->shape = read_shape(r, KEY_SHAPE, rows, true);
    q->from = read_vector_column(r, casts ? KEY_FROM : KEY_POSITION, rows, RANGE_COORDINATE);
    q->to = read_vector_column(r, KEY_TO, rows, RANGE_COORDINATE);
    q->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    q->within = read_number_column(r, KEY_WITHIN, rows, RANGE_SIZE);
    q->at = read_time_column(r, KEY_AT, rows);
    int64_t limit = read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, o->kind == OP_NEAREST ? 1 : UINT32_MAX);
    q->options = (query_options){.mode = read_mode(r, casts),
                                 .limit = limit < UINT32_MAX ? (uint32_t)limit : UINT32_MAX,
                                 .inside = read_flag(r, KEY_INSIDE, true),
                                 .graze = read_flag(r, KEY_GRAZE, true)};
    read_filter(r, rows, &query_layouts[o->kind], &q->filter, &q->options.ignore, &q->options.ignore_owner);
}

static void read_body(const record *r, long rows, op *o) {
    body_op *b = &o->body;
    b->body = read_id_column(r, KEY_BODY, rows, 1);
    o->shape = read_shape(r, KEY_SHAPE, rows, false);
    b->position = read_vector_column(r, KEY_POSITION, rows, RANGE_COORDINATE);
    b->rotation = read_rotation_column(r, KEY_ROTATION, rows);
    b->scale = read_number_column(r, KEY_SCALE, rows, RANGE_POSITIVE);
    b->layers = read_bits_column(r, KEY_LAYERS, rows);
    b->owner = read_id_column(r, KEY_OWNER, rows, 0);
    b->teleport = read_flag_column(r, KEY_TELEPORT, rows);
    b->one_way = read_vector(r, KEY_ONE_WAY, RANGE_COORDINATE);
    b->one_way_margin = read_number(r, KEY_ONE_WAY_MARGIN, RANGE_SIZE, 0);
}

static void read_character(const record *r, move_request *request) {
    request->up = read_vector(r, KEY_UP, RANGE_COORDINATE);
    request->max_slope = read_number(r, KEY_MAX_SLOPE, RANGE_ANY, M_PI / 4);
    request->step = read_number(r, KEY_STEP, RANGE_SIZE, 0);
    request->snap = read_number(r, KEY_SNAP, RANGE_SIZE, 0);
    // The slack lets a right angle that went through float32 pass.
    if (request->max_slope < 0 || request->max_slope > M_PI / 2 + 1e-4)
        record_expected(r, KEY_MAX_SLOPE, r->values[KEY_MAX_SLOPE], "radians from 0 to pi/2");
    request->max_slope = lesser(request->max_slope, M_PI / 2);
    if (r->present[KEY_UP] && vec_dot(request->up, request->up) == 0)
        record_fail(r, KEY_UP, "expected a direction, got a vector of length 0");
    if (!r->present[KEY_UP] && (request->step > 0 || request->snap > 0))
        record_fail(r, KEY_UP, "required with step or snap, but missing");
}

static void read_move(const record *r, long rows, op *o) {
    move_op *m = &o->move;
    move_request *request = m->request = decoder_alloc(r->decoder, 1, sizeof *request);
    if (!request)
        return;
    if (r->present[KEY_TO] == r->present[KEY_BY])
        record_fail(r, KEY_NONE, "expected either to or by, got %s", r->present[KEY_TO] ? "both" : "neither");
    *request = (move_request){.relative = r->present[KEY_BY]};
    m->body = read_id_column(r, KEY_BODY, rows, 1);
    m->goal = read_vector_column(r, request->relative ? KEY_BY : KEY_TO, rows, RANGE_COORDINATE);
    m->dry = read_flag(r, KEY_DRY, false);
    request->touch = read_bits(r, KEY_TOUCH, 0);
    request->cross = read_bits(r, KEY_CROSS, 0);
    request->bounce = read_bits(r, KEY_BOUNCE, 0);
    read_character(r, request);
    read_filter(r, rows, &move_layout, &m->filter, &request->ignore_list, &request->ignore_owner_list);
}

static void read_simple(const record *r, long rows, op *o) {
    simple_op *s = &o->simple;
    s->name = o->kind == OP_SHAPES ? read_text(r, KEY_AFTER) : read_name(r, KEY_NAME);
    o->shape = read_shape(r, KEY_SHAPE, rows, false);
    if (o->kind == OP_GET)
        s->bodies = read_id_list(r, KEY_BODY, 1);
    if (o->kind == OP_SCAN)
        s->after = (uint64_t)read_whole(r, KEY_AFTER, 0, MOST_WHOLE, 0);
    s->limit = (size_t)read_whole(r, KEY_LIMIT, 1, MOST_WHOLE, DEFAULT_PAGE);
    s->tick = read_whole(r, KEY_TICK, -MOST_WHOLE, MOST_WHOLE, 0);
    s->at = read_number(r, KEY_AT, RANGE_ANY, 0);
    s->rewound = r->present[KEY_AT];
}

#define KEYS(...) ((const wire_key[]){KEY_OP, __VA_ARGS__, KEY_NONE})
#define FILTER_KEYS KEY_COUNT, KEY_FIELDS, KEY_MASK, KEY_IGNORE, KEY_IGNORE_OWNER
#define QUERY_KEYS FILTER_KEYS, KEY_AT, KEY_LIMIT

static const struct {
    void (*read)(const record *r, long rows, op *o);
    int required; // So many of its keys, after `op`.
    const wire_key *keys;
} forms[OP_KINDS] = {
    [OP_RAY] = {read_query, 2, KEYS(KEY_FROM, KEY_TO, QUERY_KEYS, KEY_MODE, KEY_INSIDE, KEY_GRAZE)},
    [OP_SWEEP] = {read_query, 3, KEYS(KEY_SHAPE, KEY_FROM, KEY_TO, QUERY_KEYS, KEY_ROTATION, KEY_MODE, KEY_INSIDE)},
    [OP_OVERLAP] = {read_query, 1, KEYS(KEY_POSITION, KEY_SHAPE, KEY_ROTATION, QUERY_KEYS)},
    [OP_NEAREST] = {read_query, 2, KEYS(KEY_POSITION, KEY_WITHIN, QUERY_KEYS)},
    [OP_SET] = {read_body, 1,
                KEYS(KEY_BODY, KEY_POSITION, KEY_ROTATION, KEY_COUNT, KEY_LAYERS, KEY_SHAPE, KEY_TELEPORT)},
    [OP_PUT] = {read_body, 2,
                KEYS(KEY_BODY, KEY_SHAPE, KEY_POSITION, KEY_ROTATION, KEY_COUNT, KEY_SCALE, KEY_LAYERS, KEY_OWNER,
                     KEY_ONE_WAY, KEY_ONE_WAY_MARGIN, KEY_TELEPORT)},
    [OP_MOVE] = {read_move, 1,
                 KEYS(KEY_BODY, KEY_TO, KEY_BY, FILTER_KEYS, KEY_TOUCH, KEY_CROSS, KEY_BOUNCE, KEY_DRY, KEY_UP,
                      KEY_MAX_SLOPE, KEY_STEP, KEY_SNAP)},
    [OP_COMMIT] = {read_simple, 1, KEYS(KEY_TICK)},
    [OP_REMOVE] = {read_body, 1, KEYS(KEY_BODY, KEY_COUNT)},
    [OP_DEFINE] = {read_simple, 2, KEYS(KEY_NAME, KEY_SHAPE)},
    [OP_UNDEFINE] = {read_simple, 1, KEYS(KEY_NAME)},
    [OP_GET] = {read_simple, 1, KEYS(KEY_BODY, KEY_AT)},
    [OP_SCAN] = {read_simple, 0, KEYS(KEY_AFTER, KEY_LIMIT)},
    [OP_SHAPES] = {read_simple, 0, KEYS(KEY_AFTER, KEY_LIMIT)},
};

const struct op_traits op_traits[OP_KINDS] = {
    [OP_SET] = {true},    [OP_PUT] = {true},    [OP_MOVE] = {true},    [OP_COMMIT] = {true},
    [OP_REMOVE] = {true}, [OP_DEFINE] = {true}, [OP_UNDEFINE] = {true}};

bool op_writes(const op *o) {
    return o->kind == OP_MOVE ? !o->move.dry : op_traits[o->kind].writes;
}

static op *read_op(record *r, const msgpack_object *map, size_t max_rows, op_list *list) {
    int kind = record_variant(r, map, KEY_OP, op_names, OP_KINDS);
    if (kind < 0 || !record_fill(r, map, forms[kind].keys))
        return NULL;
    for (int i = 1; i <= forms[kind].required; i++)
        if (!record_require(r, forms[kind].keys[i]))
            return NULL;
    long rows = (long)read_whole(r, KEY_COUNT, 0, MOST_WHOLE, NO_COLUMNS);
    size_t counted = rows == NO_COLUMNS ? 1 : (size_t)rows;
    if (decoder_ok(r->decoder) && (list->rows += counted) > max_rows)
        fail(r->decoder->failure, ERROR_TOO_LARGE, "ops[%ld]%s: the batch has more than %zu rows", r->index,
             rows == NO_COLUMNS ? "" : ".count", max_rows);
    op *o = decoder_ok(r->decoder) ? decoder_alloc(r->decoder, 1, sizeof *o) : NULL;
    if (!o)
        return NULL;
    *o = (op){
        .kind = (op_kind)kind, .columns = rows != NO_COLUMNS, .index = (uint32_t)r->index, .rows = (uint32_t)counted};
    forms[kind].read(r, rows, o);
    return decoder_ok(r->decoder) ? o : NULL;
}

bool read_ops(const record *params, size_t max_rows, op_list *out) {
    decoder *d = params->decoder;
    msgpack_object_array maps = read_list(params, KEY_OPS);
    *out = (op_list){.count = maps.size};
    op **end = &out->first;
    for (uint32_t i = 0; i < maps.size; i++) {
        record r;
        record_begin(&r, d, params, KEY_OPS, i);
        op *o = *end = read_op(&r, &maps.ptr[i], max_rows, out);
        if (!o) {
            d->failure->op = i;
            return false;
        }
        end = &o->next;
        out->rows_of_kind[o->kind] += o->rows;
        out->writes |= op_writes(o);
        out->grows |= o->kind == OP_PUT || o->kind == OP_DEFINE;
        if (o->shape && shape_source_needs_building(o->shape)) {
            o->shape->next = out->to_build;
            out->to_build = o->shape;
        }
    }
    return decoder_ok(d);
}

void ops_release(op_list *ops) {
    for (shape_source *s = ops->to_build; s; s = s->next)
        shape_source_release(s);
    ops->to_build = NULL;
}

#include "engine/wire/ops.h"

#include "engine/wire/like_ops.h"

// The schema's readers check each key by itself. These check and derive what rests on several.

// The details of a hit that none of the op's fields shows.
static uint8_t omitted_details(const op *o) {
    const hit_layout *layout = &hit_layouts[o->kind];
    field_set fields = o->keys.query.fields;
    if (fields == all_fields(layout))
        return 0;
    unsigned shown = 0;
    for (; fields; fields &= fields - 1) {
        size_t offset = layout->fields[__builtin_ctz(fields)].offset;
        if (offset == offsetof(hit, point))
            shown |= DETAIL_POINT;
        else if (offset == offsetof(hit, normal))
            shown |= DETAIL_NORMAL;
        else if (offset == offsetof(hit, part) || offset == offsetof(hit, material) || offset == offsetof(hit, depth))
            shown |= DETAIL_PART;
    }
    return (uint8_t)(DETAIL_ALL & ~shown);
}

static void finish_query(op *o, query_mode mode) {
    const query_keys *keys = &o->keys.query;
    o->options = (query_options){.mode = mode,
                                 .limit = keys->limit < UINT32_MAX ? (uint32_t)keys->limit : UINT32_MAX,
                                 .inside = keys->inside,
                                 .graze = keys->graze,
                                 .ignore = keys->ignore.all,
                                 .ignore_owner = keys->ignore_owner.all,
                                 .omit = omitted_details(o)};
}

static void check_until(const record *r, const op *o) {
    const query_keys *keys = &o->keys.query;
    if (!keys->at.data)
        record_fail(r, KEY_AT, "required with until, but missing");
    bool varies = keys->at.stride || keys->until.stride;
    for (size_t row = 0; row < (varies ? o->rows : 1) && decoder_ok(r->decoder); row++) {
        double at, until;
        fetch_numbers(&keys->at, (row_span){row, 1, 0}, &at);
        fetch_numbers(&keys->until, (row_span){row, 1, 0}, &until);
        if (until >= at)
            continue;
        record_fail(r, KEY_UNTIL, "expected a time no earlier than at, %.17g, got %.17g", at, until);
        if (varies)
            r->decoder->failure->row = (long)row;
    }
}

static void finish_cast(const record *r, op *o) {
    if (o->keys.query.until.data)
        check_until(r, o);
    finish_query(o, o->keys.query.mode);
    o->options.graze |= o->kind != OP_RAY;
}

static void finish_search(const record *r, op *o) {
    (void)r;
    finish_query(o, MODE_ALL);
    o->options.inside = o->options.graze = true;
}

static void finish_move(const record *r, op *o) {
    const move_keys *keys = &o->keys.move;
    if (r->present[KEY_TO] == r->present[KEY_BY])
        record_fail(r, KEY_NONE, "expected either to or by, got %s", r->present[KEY_TO] ? "both" : "neither");
    if (!keys->has_up && (keys->step > 0 || keys->snap > 0))
        record_fail(r, KEY_UP, "required with step or snap, but missing");
}

static void finish_push(const record *r, op *o) {
    if (!o->keys.push.has_up && o->keys.push.step > 0)
        record_fail(r, KEY_UP, "required with step, but missing");
}

static void (*const finishers[OP_KINDS])(const record *r, op *o) = {
    [OP_RAY] = finish_cast,       [OP_SWEEP] = finish_cast, [OP_OVERLAP] = finish_search,
    [OP_NEAREST] = finish_search, [OP_MOVE] = finish_move,  [OP_PUSH] = finish_push,
};

// Of an op that has its place and size. `rows` is the length of its columns.
static void read_keys(const record *r, long rows, op *o) {
    o->shape = op_readers[o->kind](r, rows, &o->keys);
    o->writes = op_forms[o->kind].writes && !read_flag(r, KEY_DRY, false);
    if (finishers[o->kind])
        finishers[o->kind](r, o);
}

static op *read_op(record *r, const msgpack_object *map, size_t max_rows, op_list *list) {
    int kind = record_variant(r, map, KEY_OP, op_names, OP_KINDS);
    if (kind < 0 || !record_fill(r, map, &op_forms[kind].keys))
        return NULL;
    long rows = r->present[KEY_COUNT] ? (long)read_whole(r, KEY_COUNT, 0, MOST_WHOLE, NO_COLUMNS) : NO_COLUMNS;
    size_t counted = rows == NO_COLUMNS ? 1 : (size_t)rows;
    if (decoder_ok(r->decoder) && (list->rows += counted) > max_rows)
        fail(r->decoder->failure, ERROR_TOO_LARGE, "ops[%ld]%s: the batch has more than %zu rows", r->index,
             rows == NO_COLUMNS ? "" : ".count", max_rows);
    op *o = decoder_ok(r->decoder) ? decoder_alloc(r->decoder, 1, sizeof *o) : NULL;
    if (!o)
        return NULL;
    *o = (op){
        .kind = (op_kind)kind, .columns = rows != NO_COLUMNS, .index = (uint32_t)r->index, .rows = (uint32_t)counted};
    read_keys(r, rows, o);
    return decoder_ok(r->decoder) ? o : NULL;
}

// Makes the plain query `o`, read from `r` and maps[0], stand for `rows` like ones. If any of them has a fault, `o` is
// left as it was, and the fault is found and named when that op is read by itself.
static void join_like_ops(record *r, const msgpack_object *maps, size_t rows, op *o) {
    failure ignored;
    ignored.code = ERROR_NONE;
    decoder *real = r->decoder, trial = *real;
    trial.failure = &ignored;
    r->decoder = &trial;
    op joined = {.kind = o->kind, .index = o->index, .rows = (uint32_t)rows};
    if (like_ops_transpose(r, &op_forms[o->kind], maps, rows)) {
        read_keys(r, (long)rows, &joined);
        if (decoder_ok(&trial))
            *o = joined;
    }
    r->decoder = real;
}

// Joins `o` with the like ops after it, of which `maps` holds `count` with itself. Returns how many it looked at.
static size_t join_run(record *r, const msgpack_object *maps, size_t count, size_t spare_rows, op *o) {
    enum { LEAST_RUN = 3 }; // The first op is read twice, so joining two would gain nothing.
    size_t most = count < QUERY_ROWS ? count : QUERY_ROWS;
    size_t rows = like_ops_count(r, &op_forms[o->kind], maps, most <= spare_rows ? most : 1 + spare_rows);
    if (rows >= LEAST_RUN)
        join_like_ops(r, maps, rows, o);
    return rows;
}

bool read_ops(const record *params, size_t max_rows, op_list *out) {
    decoder *d = params->decoder;
    msgpack_object_array maps = read_list(params, KEY_OPS);
    *out = (op_list){.count = maps.size};
    op **end = &out->first;
    for (size_t i = 0, looked_at = 0; i < maps.size; i++) {
        record r;
        record_begin(&r, d, params, KEY_OPS, (long)i);
        op *o = *end = read_op(&r, &maps.ptr[i], max_rows, out);
        if (!o) {
            d->failure->op = (long)i;
            return false;
        }
        if (op_is_query(o->kind) && !o->columns && i >= looked_at) {
            looked_at = i + join_run(&r, &maps.ptr[i], maps.size - i, max_rows - out->rows, o);
            out->rows += o->rows - 1;
            i += o->rows - 1;
        }
        end = &o->next;
        out->rows_of_kind[o->kind] += o->rows;
        out->writes |= o->writes;
        out->grows |= op_forms[o->kind].grows;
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

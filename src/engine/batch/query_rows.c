#include "engine/batch/query_rows.h"

#include "engine/batch/anchors.h"

// Rows that together have more hits than this are asked again one at a time, to bound a thread's memory.
enum { SHARED_HITS = 1 << 17 };

static const query_kind query_kinds[OP_KINDS] = {
    [OP_RAY] = QUERY_RAY, [OP_SWEEP] = QUERY_SWEEP, [OP_OVERLAP] = QUERY_OVERLAP, [OP_NEAREST] = QUERY_NEAREST};

static const shape point = {.type = SHAPE_SPHERE};

bool has_history(const batch *b) {
    double any = 0;
    return world_clamp_time(b->world, &any);
}

const shape *query_shape(batch *b, const op *o) {
    return o->shape ? batch_shape(b, o, true) : &point;
}

void widen_for_observer(const batch *b, op *o) {
    if (b->observer)
        o->options.omit = 0;
}

static void place_shapes(const op *o, const shape *same, row_span span, int dim, query *rows, convex *shapes) {
    bool varies = o->shape && o->shape->varies, each = varies || o->keys.query.rotation.stride;
    for (size_t i = 0; i < span.count; i++) {
        rows[i].shape = &shapes[each ? i : 0];
        if (i && !each)
            continue;
        row_span one = {span.first + i, 1, 0};
        pose stance = {.scale = 1};
        frame f;
        shape own;
        fetch_rotations(&o->keys.query.rotation, one, dim, &stance.rotation);
        if (varies)
            fetch_shapes(o->shape, one, dim, &own);
        frame_init(&f, &stance, dim);
        shape_place(varies ? &own : same, &f, &shapes[i]);
    }
}

static void clamp_times(const world *w, bool has_until, query *rows, size_t count) {
    for (query *row = rows; row < rows + count; row++) {
        world_clamp_time(w, &row->at);
        if (has_until) {
            world_clamp_time(w, &row->until);
            row->lasts = row->until > row->at;
        }
    }
}

void fetch_query_rows(const batch *b, const op *o, const shape *same, size_t first, size_t count, query *rows,
                      convex *shapes) {
    int dim = b->dim;
    const query_keys *keys = &o->keys.query;
    row_span span = {first, count, sizeof *rows};
    for (size_t i = 0; i < count; i++) {
        query *row = &rows[i];
        row->shape = NULL;
        row->options = &o->options;
        row->ignore = row->ignore_owner = 0;
        row->within = row->at = 0;
        row->rewound = keys->at.data;
        row->lasts = row->resumed = false;
        row->sight = 0;
    }
    fetch_vectors(&keys->from, span, dim, &rows->path.from);
    fetch_vectors(keys->to.data ? &keys->to : &keys->from, span, dim, &rows->path.to);
    fetch_bits(&keys->mask, span, &rows->mask);
    if (keys->ignore.each.data)
        fetch_ids(&keys->ignore.each, span, &rows->ignore);
    if (keys->ignore_owner.each.data)
        fetch_ids(&keys->ignore_owner.each, span, &rows->ignore_owner);
    if (keys->within.data)
        fetch_numbers(&keys->within, span, &rows->within);
    if (keys->at.data)
        fetch_numbers(&keys->at, span, &rows->at);
    if (keys->until.data)
        fetch_numbers(&keys->until, span, &rows->until);
    if (keys->sight.data)
        fetch_bits(&keys->sight, span, &rows->sight);
    if (keys->at.data)
        clamp_times(b->world, keys->until.data, rows, count);
    if (has_anchors(o))
        anchor_rows(b->world, o, first, count, rows);
    if (o->kind == OP_SWEEP || o->kind == OP_OVERLAP)
        place_shapes(o, same, span, dim, rows, shapes);
}

query_status ask_world(batch *b, workspace *space, const query *rows, size_t count, query_answers *out) {
    if (batch_expired(b))
        return QUERY_EXPIRED;
    size_t lone_hits = SHARED_HITS + b->limits->reply_bytes / 32;
    query_budget budget = {count > 1 ? SHARED_HITS : lone_hits, batch_expired, b};
    return world_query(b->world, query_kinds[b->op->kind], rows, count, &budget, space->queries, out);
}

void observe_queries(batch *b, const shape *same, size_t first, const query *rows, size_t count,
                     query_answers answers) {
    double asked[QUERY_ROWS];
    if (rows->rewound)
        fetch_numbers(&b->op->keys.query.at, (row_span){first, count, sizeof *asked}, asked);
    size_t op_rows = b->op->columns ? b->op->rows : 1;
    observed_queries told = {query_kinds[b->op->kind], op_rows, same, count, rows, asked, answers, NULL, NULL};
    uint64_t from_body[QUERY_ROWS], to_body[QUERY_ROWS];
    if (has_anchors(b->op)) {
        fetch_ids(&b->op->keys.query.from_body, (row_span){first, count, sizeof *from_body}, from_body);
        fetch_ids(&b->op->keys.query.to_body, (row_span){first, count, sizeof *to_body}, to_body);
        told.from_body = from_body;
        told.to_body = to_body;
    }
    b->observer->queried(b->observer, b->world, &told);
}

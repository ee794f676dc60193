// Rays, sweeps, overlaps and nearest bodies. Rows go to the world QUERY_ROWS at a time, whether they are the rows of
// one column op or a run of plain ops.
#include "engine/batch/anchors.h"
#include "engine/batch/table.h"

// Rows that together have more hits than this are asked again one at a time, to bound a thread's memory.
enum { SHARED_HITS = 1 << 17 };
// A column op of SPLIT_ROWS pauses at once, to be shared out in pieces of at least WAY_ROWS.
enum { SPLIT_ROWS = 4096, WAY_ROWS = 256 };

static const query_kind query_kinds[OP_KINDS] = {
    [OP_RAY] = QUERY_RAY, [OP_SWEEP] = QUERY_SWEEP, [OP_OVERLAP] = QUERY_OVERLAP, [OP_NEAREST] = QUERY_NEAREST};

static const shape point = {.type = SHAPE_SPHERE};

static bool has_history(const batch *b) {
    double any = 0;
    return world_clamp_time(b->world, &any);
}

static const shape *query_shape(batch *b, const op *o) {
    return o->shape ? batch_shape(b, o, true) : &point;
}

// An observer is shown whole hits, whichever fields the op asks for.
static void widen_for_observer(const batch *b, op *o) {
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

static void fetch_rows(const batch *b, const op *o, const shape *same, size_t first, size_t count, query *rows,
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
        row->lasts = false;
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

static query_status ask(batch *b, workspace *space, const query *rows, size_t count, query_answers *out) {
    if (batch_expired(b))
        return QUERY_EXPIRED;
    size_t lone_hits = SHARED_HITS + b->limits->reply_bytes / 32;
    query_budget budget = {count > 1 ? SHARED_HITS : lone_hits, batch_expired, b};
    return world_query(b->world, query_kinds[b->op->kind], rows, count, &budget, space->queries, out);
}

// Shows the observer some answered rows of `b->op`, from its row `first` on.
static void observe_queries(batch *b, const shape *same, size_t first, const query *rows, size_t count,
                            query_answers answers) {
    double asked[QUERY_ROWS];
    if (rows->rewound)
        fetch_numbers(&b->op->keys.query.at, (row_span){first, count, sizeof *asked}, asked);
    observed_queries told = {query_kinds[b->op->kind], b->op->rows, same, count, rows, asked, answers, NULL, NULL};
    uint64_t from_body[QUERY_ROWS], to_body[QUERY_ROWS];
    if (has_anchors(b->op)) {
        fetch_ids(&b->op->keys.query.from_body, (row_span){first, count, sizeof *from_body}, from_body);
        fetch_ids(&b->op->keys.query.to_body, (row_span){first, count, sizeof *to_body}, to_body);
        told.from_body = from_body;
        told.to_body = to_body;
    }
    b->observer->queried(b->observer, b->world, &told);
}

static hit_format format_of(const batch *b, const op *o) {
    return (hit_format){&hit_layouts[o->kind], o->keys.query.fields, b->dim};
}

// Plain form

static void pack_plain(batch *b, const query *row, const hit *hits, size_t count) {
    size_t start = b->reply->size;
    hit_format format = format_of(b, b->op);
    bool has_until = b->op->keys.query.until.data;
    pack_map(b->reply, 1u + row->rewound + has_until + has_anchors(b->op));
    if (has_anchors(b->op))
        pack_missing_anchors(b);
    if (row->rewound) {
        pack_string(b->reply, "at");
        pack_number(b->reply, row->at);
    }
    if (has_until) {
        pack_string(b->reply, "until");
        pack_number(b->reply, row->until);
    }
    pack_string(b->reply, "hits");
    if (!pack_hits(b->reply, &format, hits, count, batch_most_size(b, b->op)))
        batch_op_error(b, b->op, start, ERROR_TOO_LARGE);
}

// Fetches `b->op` and the ops after it that can share its walk. Returns how many, or 0 after a failure.
static size_t fetch_plain(batch *b, workspace *space, size_t most) {
    size_t count = 0;
    for (op *o = b->op; o && count < most && o->kind == b->op->kind && !o->columns; o = o->next, count++) {
        if (count && o->keys.query.at.data && !has_history(b))
            break;
        const shape *s = query_shape(b, o);
        if (!s)
            return 0;
        widen_for_observer(b, o);
        fetch_rows(b, o, s, 0, 1, &space->rows[count], &space->shapes[count]);
    }
    return count;
}

static size_t total_hits(const query_answers *answers, size_t rows) {
    size_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += answers->count[i];
    return total;
}

static run_status answer_plain(batch *b, workspace *space) {
    enum { HIT_COST = 100 };
    bool alone = b->op->index < b->alone_until;
    size_t count = fetch_plain(b, space, alone ? 1 : QUERY_ROWS);
    if (!count)
        return RUN_FAILED;
    if (b->op->keys.query.at.data && !has_history(b))
        return batch_op_error(b, b->op, b->reply->size, ERROR_NO_HISTORY);

    query_answers answers;
    query_status status = ask(b, space, space->rows, count, &answers);
    if (status == QUERY_TOO_MANY_HITS && count > 1) {
        b->alone_until = b->op->index + count;
        status = ask(b, space, space->rows, count = 1, &answers);
    }
    if (status == QUERY_NO_MEMORY)
        return batch_no_memory(b);
    if (status == QUERY_EXPIRED ? batch_should_pause(b)
                                : status == QUERY_DONE && batch_too_long(b, total_hits(&answers, count) * HIT_COST))
        return RUN_PAUSED;
    for (size_t i = 0; i < count; i++) {
        b->op = i ? b->op->next : b->op;
        if (status == QUERY_DONE && b->observer)
            observe_queries(b, query_shape(b, b->op), 0, &space->rows[i], 1,
                            (query_answers){answers.hits, answers.first + i, answers.count + i});
        if (status == QUERY_DONE)
            pack_plain(b, &space->rows[i], answers.hits + answers.first[i], answers.count[i]);
        else
            batch_op_error(b, b->op, b->reply->size, status == QUERY_EXPIRED ? ERROR_TIMEOUT : ERROR_TOO_LARGE);
    }
    return RUN_ON;
}

run_status run_plain_queries(batch *b) {
    workspace *space = batch_workspace(b);
    if (!space)
        return batch_no_memory(b);
    run_status status = answer_plain(b, space);
    query_scratch_trim(space->queries);
    return status;
}

// Column form

typedef struct {
    batch *batch;
    const shape *shape;
    buffer *spills;              // One for each way.
    _Atomic query_status status; // The first trouble that any way met.
} column_job;

static query_status store_answers(batch *b, buffer *spill, size_t first, const query *rows, size_t count,
                                  const query_answers *answers) {
    static const hit miss = {.t = 1};
    const table *t = &b->table;
    for (size_t i = 0; t->at && i < count; i++)
        table_store(b, t->at, first + i, &rows[i].at, sizeof(double));
    for (size_t i = 0; t->until && i < count; i++)
        table_store(b, t->until, first + i, &rows[i].until, sizeof(double));
    if (t->offsets) {
        bool fits = table_add_hits(b, spill, first, count, answers->hits, answers->first, answers->count);
        return !fits ? QUERY_TOO_MANY_HITS : spill->failed ? QUERY_NO_MEMORY : QUERY_DONE;
    }
    const void *hits[QUERY_ROWS];
    for (size_t i = 0; i < count; i++) {
        // Picked by index: whether a row hit is not predictable.
        const hit *either[2] = {&miss, answers->hits + answers->first[i]};
        hits[i] = either[answers->count[i] != 0];
    }
    fill_hit_columns(b->reply->data, &t->format, &t->columns, first, hits, count);
    return QUERY_DONE;
}

// Answers the rows from `*first` to `end`, and moves `*first` past those that are done.
static query_status answer_rows(column_job *job, workspace *space, buffer *spill, size_t *first, size_t end) {
    batch *b = job->batch;
    size_t together = end - *first;
    query *rows = space->rows;
    fetch_rows(b, b->op, job->shape, *first, together, rows, space->shapes);
    while (*first < end) {
        query_answers answers;
        query_status status = ask(b, space, rows, together, &answers);
        if (status == QUERY_TOO_MANY_HITS && together > 1) {
            together = 1;
            continue;
        }
        if (status == QUERY_DONE && b->observer)
            observe_queries(b, job->shape, *first, rows, together, answers);
        if (status == QUERY_DONE)
            status = store_answers(b, spill, *first, rows, together, &answers);
        if (status != QUERY_DONE)
            return status;
        *first += together;
        rows += together;
    }
    return QUERY_DONE;
}

static void work_on_column(void *context, int way) {
    column_job *job = context;
    batch *b = job->batch;
    workspace *space = batch_workspace(b);
    query_status status = space ? QUERY_DONE : QUERY_NO_MEMORY, fine = QUERY_DONE;
    size_t rows = b->op->rows, first = 0;
    while (status == QUERY_DONE && job->status == QUERY_DONE &&
           (first = atomic_fetch_add_explicit(&b->table.next_row, QUERY_ROWS, memory_order_relaxed)) < rows)
        status =
            answer_rows(job, space, &job->spills[way], &first, rows - first < QUERY_ROWS ? rows : first + QUERY_ROWS);
    if (status == QUERY_EXPIRED && b->host->may_pause)
        b->table.next_row = first;
    if (status != QUERY_DONE)
        atomic_compare_exchange_strong(&job->status, &fine, status);
    if (space)
        query_scratch_trim(space->queries);
}

static run_status conclude(column_job *job, int ways) {
    batch *b = job->batch;
    query_status status = job->status;
    if (status == QUERY_EXPIRED && batch_should_pause(b))
        return RUN_PAUSED;
    b->table.open = false;
    if (status == QUERY_NO_MEMORY || (status == QUERY_DONE && b->table.offsets && !table_close(b, job->spills, ways)))
        return batch_no_memory(b);
    job->spills[0].size = 0;
    if (status == QUERY_DONE && has_anchors(b->op))
        pack_missing_anchors(b);
    if (status == QUERY_DONE && b->reply->size <= batch_most_size(b, b->op))
        return RUN_ON;
    return batch_op_error(b, b->op, b->table.start, status == QUERY_EXPIRED ? ERROR_TIMEOUT : ERROR_TOO_LARGE);
}

static run_status share_out(column_job *job, int ways) {
    batch *b = job->batch;
    buffer spills[MOST_THREADS];
    memset(spills, 0, (size_t)ways * sizeof *spills);
    job->spills = spills;
    buffer_swap(&b->spill, spills);
    if (ways > 1)
        b->host->run_parallel(b->host, ways - 1, work_on_column, job);
    else
        work_on_column(job, 0);
    run_status status = conclude(job, ways);
    buffer_swap(&b->spill, spills);
    for (int way = 1; way < ways; way++)
        buffer_free(&spills[way]);
    job->spills = NULL;
    return status;
}

run_status run_column_query(batch *b) {
    const op *o = b->op;
    column_job job = {.batch = b, .shape = query_shape(b, o)};
    bool rewound = o->keys.query.at.data, has_until = o->keys.query.until.data;
    size_t threads = (size_t)b->host->threads;
    if (!job.shape)
        return RUN_FAILED;
    if (b->host->may_pause && threads > 1 && o->rows >= SPLIT_ROWS)
        return RUN_PAUSED;
    if (!b->table.open) {
        widen_for_observer(b, b->op);
        if (rewound && !has_history(b))
            return batch_op_error(b, o, b->reply->size, ERROR_NO_HISTORY);
        size_t times = (size_t)rewound + has_until;
        if (!table_open(b, format_of(b, o), o->options.mode != MODE_ALL, times + has_anchors(o),
                        times * sizeof(double)))
            return batch_op_error(b, o, b->reply->size, ERROR_TOO_LARGE);
        b->table.at = rewound ? table_add_column(b, "at", sizeof(double)) : 0;
        b->table.until = has_until ? table_add_column(b, "until", sizeof(double)) : 0;
        if (b->reply->failed)
            return batch_no_memory(b);
    }
    size_t pieces = b->host->may_pause ? 1 : 1 + (o->rows - b->table.next_row) / WAY_ROWS;
    return share_out(&job, (int)(pieces < threads ? pieces : threads));
}

// A query op in column form. Its rows may be shared out among threads, which fill in one table.
#include "engine/batch/anchors.h"
#include "engine/batch/query_rows.h"
#include "engine/batch/table.h"

// A column op of SPLIT_ROWS pauses at once, to be shared out in pieces of at least WAY_ROWS.
enum { SPLIT_ROWS = 4096, WAY_ROWS = 256 };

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
    fetch_query_rows(b, b->op, job->shape, *first, together, rows, space->shapes);
    while (*first < end) {
        query_answers answers;
        query_status status = ask_world(b, space, rows, together, &answers);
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
        pack_missing_anchors(b, 0, b->op->rows);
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
        if (!table_open(b, query_format(b, o), o->options.mode != MODE_ALL, times + has_anchors(o),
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

// What the files that run ops share.
#pragma once

#include "engine/batch/batch.h"

// Runs `b->op`, and packs its result.
run_status run_op(batch *b);

// Each runs `b->op`. run_plain_queries takes its like neighbours along, and advances to the last that it ran.
run_status run_put(batch *b);
run_status run_set(batch *b);
run_status run_remove(batch *b);
run_status run_define(batch *b);
run_status run_undefine(batch *b);
run_status run_commit(batch *b);
run_status run_move(batch *b);
run_status run_push(batch *b);
run_status run_plain_queries(batch *b);
run_status run_column_query(batch *b);
run_status run_get(batch *b);
run_status run_scan(batch *b);
run_status run_shapes(batch *b);
run_status run_export(batch *b);

// For those.

// Goes on to the request's next op, which may be the next row of joined plain queries.
static inline void batch_advance(batch *b) {
    if (!b->op->columns && ++b->row < b->op->rows)
        return;
    b->op = b->op->next;
    b->row = 0;
}

// Its place in the request. Of joined plain queries, that of the one that runs, or else of the first.
static inline size_t batch_op_index(const batch *b, const op *o) {
    return o->index + (o == b->op ? b->row : 0);
}

// The calling thread's. NULL if memory ran out.
static inline workspace *batch_workspace(batch *b) {
    return b->host->workspace(b->host);
}

work_kind op_work(const op *o);

static inline host_verdict batch_ask_host(batch *b, work_kind work) {
    return b->host->poll ? b->host->poll(b->host, work) : HOST_GO_ON;
}

static inline void batch_end_lap(batch *b, work_kind work) {
    if (b->host->lap)
        b->host->lap(b->host, work);
}

// Whether to pause before work of about so many nanoseconds.
static inline bool batch_too_long(batch *b, size_t nanoseconds) {
    return b->host->may_pause && b->host->pause_before(b->host, nanoseconds);
}

// Brings the trees up to date, if the batch writes.
run_status batch_settle(batch *b);
// Whether the running op must stop. For a query_budget whose context is the batch.
bool batch_expired(void *context);
// Having stopped: whether that is only a pause, and not the time limit.
bool batch_should_pause(batch *b);
// False once the batch has taken the process into the memory that is kept for more urgent work.
bool batch_within_memory(const batch *b);
// The most that the reply may hold after this op's result. It leaves room for later ops to report an error.
size_t batch_most_size(const batch *b, const op *o);
// Builds the shape of `b->op`, within the time for it. False if the batch is refused.
bool batch_build_shape(batch *b);
// What the op's `shape` stands for now. NULL after a failure.
const shape *batch_shape(batch *b, const op *o, bool convex_only);

// Tells the observer, if there is one, that these bodies and their descendants are about to be written.
void batch_observe_writing(batch *b, const uint64_t *ids, size_t count);
// After a write: refuses the batch if it has taken too much memory, or too many descendants along.
run_status batch_check_writes(batch *b);
// world_set for one row, whose body exists, with both of the above.
run_status batch_set_body(batch *b, const body_changes *row);

// Refuses the batch, in the name of an op. The message continues "ops[3]".
__attribute__((format(printf, 4, 5))) run_status batch_refuse(batch *b, const op *o, error_code code,
                                                              const char *format, ...);
run_status batch_no_memory(batch *b);
// An op has met a limit or has no history. A query gets {error} as its result, in place of what the reply holds from
// `start` on. Any other op refuses the batch.
run_status batch_op_error(batch *b, const op *o, size_t start, error_code code);
// Packs the key `missing` and its list, and empties `b->missing`.
void batch_pack_missing(batch *b);

// Runs a batch's checked ops on its locked world, and packs their results.
//
// Nobody knows beforehand what a query costs. So a batch starts on the loop with a short slice of time, and if that
// runs out it pauses, between two ops or two rows, to be carried on by a worker. No row is answered twice.
#pragma once

#include "engine/wire/ops.h"
#include "server/service/service.h"
#include "server/service/workspace.h"

// The longest that one batch holds up a loop's other clients, in nanoseconds.
#define BATCH_SLICE 2000000

typedef enum {
    RUN_ON,     // The op's result is packed.
    RUN_PAUSED, // Only on a loop. Call again from a worker.
    RUN_FAILED  // The batch is refused.
} run_status;

// The result of a column op in the making. Places are offsets in the reply.
typedef struct {
    bool open;
    size_t start, offsets, at;
    size_t position, grounded, ground, ground_normal, stuck;
    hit_format format;
    hit_columns columns;
    size_t most_hits; // That the reply has room for.
    atomic_size_t next_row, hits;
} table;

typedef struct {
    service *service;
    world_entry *entry;
    world *world;
    int dim;
    buffer *reply;
    arena *memory;
    failure *failure;
    op_list ops;
    int64_t epoch, revision; // What the world must have, or -1.

    op *op; // The next to run.
    bool on_loop;
    int64_t now;        // When that op began.
    int64_t slice_end;  // When a loop must let go.
    int64_t time_left;  // For queries and moves, as of `now`.
    size_t alone_until; // Plain queries before this op have too many hits to share a walk.
    table table;
    buffer spill, missing; // Of that op. `missing` holds uint64_t.
} batch;

// Runs the ops that are left, and settles the world.
run_status batch_run(batch *b);
// The redo of a batch that has run to its end: leaves out the queries, and has no time limit.
bool batch_write_again(void *context);
// Frees the memory that it keeps from one batch to the next.
void batch_free(batch *b);

// Each runs `b->op`. run_plain_queries takes its like neighbours along, and leaves `b->op` at the last that it ran.
run_status run_put(batch *b);
run_status run_set(batch *b);
run_status run_remove(batch *b);
run_status run_define(batch *b);
run_status run_undefine(batch *b);
run_status run_commit(batch *b);
run_status run_move(batch *b);
run_status run_plain_queries(batch *b);
run_status run_column_query(batch *b);
run_status run_get(batch *b);
run_status run_scan(batch *b);
run_status run_shapes(batch *b);

// For those.

// Whether work of about so many nanoseconds should go to a worker.
bool batch_too_long(const batch *b, size_t cost);
// Brings the trees up to date, if the batch writes.
run_status batch_settle(batch *b);
// When the running query must stop: at the time limit, or on a loop at the end of the slice.
int64_t batch_stop_time(const batch *b);
// For a query_budget whose context is the batch.
bool batch_expired(void *context);
// Having stopped at that time: whether it was only the slice that ended.
bool batch_should_pause(const batch *b);
// The most that the reply may hold after this op's result. It leaves room for later ops to report an error.
size_t batch_most_size(const batch *b, const op *o);
// What the op's `shape` stands for now. NULL after a failure.
const shape *batch_shape(batch *b, const op *o, bool convex_only);

// Refuses the batch, in the name of an op. The message continues "ops[3]".
__attribute__((format(printf, 4, 5))) run_status batch_refuse(batch *b, const op *o, error_code code,
                                                              const char *format, ...);
run_status batch_no_memory(batch *b);
// An op has met a limit or has no history. A query gets {error} as its result, in place of what the reply holds from
// `start` on. Any other op refuses the batch.
run_status batch_op_error(batch *b, const op *o, size_t start, error_code code);
// Packs the key `missing` and its list, and empties `b->missing`.
void batch_pack_missing(batch *b);

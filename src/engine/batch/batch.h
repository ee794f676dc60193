// Runs a batch on a world: MessagePack in, MessagePack out.
//
//     batch_read            checks the form of the ops                  needs only the world's dimension
//     batch_build_shapes    builds their hulls and meshes               likewise; may be slow
//     batch_begin           checks the revision, starts the reply       from here on the caller has the world
//     batch_run             runs the ops; again after each pause
//     world_keep            or batch_undo, after any failure
//     batch_end             always
//
// A step that fails sets `failure`, and the reply is then not to be sent.
#pragma once

#include "engine/batch/host.h"
#include "engine/batch/observer.h"
#include "engine/wire/limits.h"
#include "engine/wire/methods.h"
#include "engine/wire/ops.h"

typedef enum {
    RUN_ON,     // All is well so far.
    RUN_PAUSED, // The host asked for it. Call again.
    RUN_FAILED  // The batch is refused.
} run_status;

// The result of a column op in the making. Places are offsets in the reply.
typedef struct {
    bool open;
    size_t start, offsets, at, until;
    hit_format format;
    hit_columns columns, row_columns;
    size_t most_hits; // That the reply has room for.
    bool serial;      // Its rows run one after another, on one thread.
    atomic_size_t next_row, hits;
} table;

// Zero it, and set the first three. It may be used for one batch after another, and keeps its memory warm.
typedef struct {
    batch_host *host;
    const protocol_limits *limits;
    buffer *reply;

    // For the caller to read.
    op_list ops;
    uint32_t op_errors[ERROR_CODES]; // How many queries and reads got each error as their result.

    failure *failure;
    int dim;
    int64_t expected_revision; // Or -1.
    uint64_t revision;         // The world's, once the batch is kept.
    world *world;
    batch_observer *observer;
    op *op;                 // The next to run,
    size_t row;             // and which of them, if it stands for several plain queries.
    size_t memory_at_start; // What the process had allocated when the current step began.
    size_t alone_until;     // Plain queries before this op have too many hits to share a walk.
    table table;
    buffer spill, missing; // Of that op. `missing` holds uint64_t.
} batch;

// `params` is the record that `request` was read from. Of `info`, only the settings are read.
bool batch_read(batch *b, const record *params, const batch_request *request, const world_info *info);
// Roughly the nanoseconds that batch_build_shapes takes.
size_t batch_build_time(const batch *b);
bool batch_build_shapes(batch *b);
// `revision` is the world's. `observer` may be NULL.
bool batch_begin(batch *b, world *w, uint64_t revision, batch_observer *observer);
// Runs the ops that are left. After RUN_ON the reply is whole, and the world is settled for world_keep.
run_status batch_run(batch *b);
// Takes back the writes, if there were any.
void batch_undo(batch *b);
// The redo of a batch that has run to its end: leaves out the queries.
bool batch_write_again(batch *b);
// Lets go of the ops.
void batch_end(batch *b);
// Frees the memory that it keeps from one batch to the next.
void batch_free(batch *b);

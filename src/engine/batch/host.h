// What a batch needs from whoever runs it. The engine has no clock and no threads, so it asks.
//
// Nobody knows beforehand what a query costs. So a host that must stay responsive, such as an event loop, starts a
// batch itself and has it pause if it turns out long. It pauses between two ops or two rows, and another thread carries
// on. No row is answered twice.
#pragma once

#include "engine/batch/workspace.h"
#include "engine/world/shape.h"

// The most threads that share one query.
#define MOST_THREADS 256

// What a batch is spending its time on.
typedef enum {
    WORK_WRITE, // Not limited: it takes time in proportion to the message.
    WORK_BUILD, // Building the shape of a write.
    WORK_MOVE,  // A write that asks the world. It shares the time of the queries.
    WORK_QUERY  // A query or read, with building its shape. Nothing is lost if it stops.
} work_kind;

typedef enum {
    HOST_GO_ON,
    HOST_PAUSE,  // The caller wants its thread back.
    HOST_TIMEOUT // The batch's time for that kind of work is used up.
} host_verdict;

typedef struct batch_host {
    // The calling thread's. NULL if memory ran out.
    workspace *(*workspace)(struct batch_host *host);

    // Builds the shapes that writes bring, for a host that holds equal ones once. May be NULL.
    shape_builder *build_shape;

    // A host without a time limit leaves these three NULL.
    // "Should I stop?" Asked every few tens of microseconds during work that is limited, from any thread that works on
    // it.
    host_verdict (*poll)(struct batch_host *host, work_kind work);
    // Whether to pause before work of about so many nanoseconds, which cannot pause once it has begun.
    bool (*pause_before)(struct batch_host *host, size_t nanoseconds);
    // A stretch of work has ended. It counts against the limit for its kind.
    void (*lap)(struct batch_host *host, work_kind work);
    // Whether `poll` or `pause_before` may ask for a pause just now.
    bool may_pause;

    // Above 1, a large query is split so many ways at most, by `run_parallel`.
    int threads;
    // Calls `work` on this thread with `way` 0, and on up to `helpers` others with the ways from 1 on. Waits for all.
    void (*run_parallel)(struct batch_host *host, int helpers, void (*work)(void *context, int way), void *context);
} batch_host;

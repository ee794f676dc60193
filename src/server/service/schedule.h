// The server as a batch's host: it keeps the batch's time, and lends it threads.
#pragma once

#include "engine/batch/host.h"
#include "server/service/pool.h"

// The longest that one batch holds up a loop's other clients, in nanoseconds.
#define BATCH_SLICE 2000000

typedef struct {
    batch_host host;
    pool *workers;
    int64_t lap_start; // When the running op began.
    int64_t slice_end; // When a loop must let go.
    int64_t time_left; // For queries, reads and moves, as of `lap_start`.
} schedule;

void schedule_init(schedule *s, pool *workers, int threads, double query_seconds);
// The batch is about to run, or to run on. On a loop it gets one slice of time, and then pauses.
void schedule_resume(schedule *s, bool on_loop);

// The figures of one run. Threads may add to it at once; read it when they have ended.
#pragma once

#include "clients/c/collided.h"
#include "common/system/clock.h"
#include "tools/load/histogram.h"

#include <pthread.h>

enum { TALLY_INTERVALS = 128, TALLY_ERROR_KINDS = 24, TALLY_TEXT = 768 };

// The ticks that were due in one stretch of the run.
typedef struct {
    histogram latency;
    uint64_t errors;
} interval;

typedef struct {
    collided_error first;
    uint64_t count;
} error_kind;

typedef struct {
    pthread_mutex_t lock;
    int64_t start;  // By clock_now.
    int64_t budget; // A tick that takes longer is late.
    double seconds; // From the start to the last reply, and no less than was scheduled.

    uint64_t ticks, late_ticks, queries, errors, lost_connections, redirections;
    histogram latency; // From when a tick was due until its reply was decoded.
    histogram lag;     // From when a tick could be sent until the tester got round to it.
    double busy;       // The share of the run in which the busiest thread was not waiting.
    error_kind error_kinds[TALLY_ERROR_KINDS];
    size_t error_kind_count;

    int64_t interval_length; // It doubles whenever the run outgrows the intervals.
    size_t interval_count;
    interval intervals[TALLY_INTERVALS];

    uint64_t checked, wrong; // Answers that were held against brute force or a recording.
    char first_wrong[TALLY_TEXT];
} tally;

typedef struct {
    int64_t due, lag, ended;
    uint64_t queries;
    const collided_error *error; // NULL if it succeeded.
} tick_outcome;

// Release it with free. NULL if memory ran out.
tally *tally_create(int64_t budget);
void tally_add(tally *t, const tick_outcome *tick);
// What a thread knows once it has finished, having spent `waited` nanoseconds asleep.
void tally_add_thread(tally *t, int64_t waited, uint64_t lost_connections, uint64_t redirections);
// Whether the tester's own delays make up much of the latency.
bool tally_blames_tester(const tally *t);
// Whether 99% of ticks were answered within the budget, and nothing failed.
bool tally_within_budget(const tally *t);

static inline double seconds_of(int64_t nanoseconds) {
    return (double)nanoseconds / (double)CLOCK_SECOND;
}

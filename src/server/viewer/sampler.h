// The observer of a watched world, and so all that watching adds to a batch: it notes which bodies changed, and copies
// a few of the queries. Everything else is done by other threads.
//
// Queries are sampled in groups, by kind, by whether they are rewound and by whether their op is large, so that a
// few shots are all kept however many lines of sight run beside them.
#pragma once

#include <pthread.h>

#include "server/viewer/sample.h"

enum { GROUPS_A_KIND = 4, SAMPLE_GROUPS = SAMPLE_KINDS * GROUPS_A_KIND, MOST_PENDING = 256 };

typedef struct {
    _Atomic uint64_t rows;
    _Atomic uint64_t next; // The row to take next, counted as `rows` is.
    _Atomic uint32_t stride;
    atomic_int allowance;
    // The rest is sampler_pace's.
    uint64_t paced_rows;
    int64_t time_owed;
} sample_group;

typedef struct {
    batch_observer observer;

    // Under the world's lock. Ids may repeat.
    buffer changed;
    bool overflowed; // Any body may have changed.
    // The latest tick that a body may have been written after. Whoever attaches the observer starts it at the world's.
    double written_after;
    const uint64_t *revision; // The world's.

    sample_group groups[SAMPLE_GROUPS];
    int64_t paced_at;

    pthread_mutex_t mutex;
    size_t pending_count;
    sample *pending, *taken;
    sample storage[2][MOST_PENDING];
} sampler;

// It starts zeroed, and as if it had overflowed.
void sampler_init(sampler *s, const uint64_t *revision);
void sampler_free(sampler *s);
uint64_t sampler_rows(sampler *s);
// Under the world's lock: whether the world is sure to be as its latest commit recorded it.
bool sampler_is_committed(const sampler *s, const world *w);
// Under the world's lock: notes in a sample which state of the world it saw.
void sampler_date(const sampler *s, const world *w, sample *taken);

// For one thread at a time.

// The samples so far. They are the caller's, to release, until the next call.
sample *sampler_take(sampler *s, size_t *count);
// Tells how long a sample took to explain. A group that is costly is sampled less.
void sampler_charge(sampler *s, const sample *explained, int64_t nanoseconds);
// Fits the sampling to the rate of queries. Call it often.
void sampler_pace(sampler *s, int64_t now);

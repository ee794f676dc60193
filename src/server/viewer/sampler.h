// The observer of a watched world, and so all that watching adds to a batch: it notes which bodies changed, and copies
// a few of the queries. Everything else is done by other threads.
//
// Queries are sampled in groups, by kind, by whether they are rewound and by whether their op is large, so that a
// few shots are all kept however many lines of sight run beside them.
#pragma once

#include <pthread.h>

#include "server/viewer/sample.h"

enum { SAMPLE_GROUPS = SAMPLE_KINDS * 4, MOST_PENDING = 256 };

typedef struct {
    _Atomic uint64_t rows;
    _Atomic uint64_t next; // The row to take next, counted as `rows` is.
    _Atomic uint32_t stride;
    atomic_int allowance;
    // The rest is sampler_pace's.
    uint64_t paced_rows;
    int64_t debt;
} sample_group;

typedef struct {
    batch_observer observer;

    // Under the world's lock. Ids may repeat.
    buffer changed;
    bool overflowed; // Any body may have changed.

    sample_group groups[SAMPLE_GROUPS];
    int64_t paced_at;

    pthread_mutex_t mutex;
    size_t pending_count;
    sample *pending, *taken;
    sample storage[2][MOST_PENDING];
} sampler;

// It starts zeroed, and as if it had overflowed.
void sampler_init(sampler *s);
void sampler_free(sampler *s);
uint64_t sampler_rows(sampler *s);

// For one thread at a time.

// The samples so far. They are the caller's, to release, until the next call.
sample *sampler_take(sampler *s, size_t *count);
// Tells how long a sample took to explain. A group that is costly is sampled less.
void sampler_charge(sampler *s, const sample *explained, int64_t nanoseconds);
// Fits the sampling to the rate of queries. Call it often.
void sampler_pace(sampler *s, int64_t now);

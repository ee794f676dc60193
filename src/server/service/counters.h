// What the server has done since it started. Threads add to separate shards, and a reader sums them.
#pragma once

#include <stdatomic.h>

#include "engine/base/error.h"
#include "engine/wire/methods.h"
#include "engine/wire/ops.h"

// Bucket i counts requests that took more than bound i - 1 and at most bound i. The last has no bound.
#define LATENCY_BUCKETS 17
extern const int64_t latency_bounds_ns[LATENCY_BUCKETS - 1];

// Only uint64_t, so that it can be summed as an array.
typedef struct {
    uint64_t requests[METHODS];
    uint64_t latency[METHODS][LATENCY_BUCKETS]; // From a message's last byte until its reply is ready.
    uint64_t latency_ns[METHODS];
    uint64_t rows[OP_KINDS];      // In batches that were not refused.
    uint64_t errors[ERROR_CODES]; // Refused requests, and ops whose result is an error.
    uint64_t connections_opened, connections_closed, connections_refused;
    uint64_t bytes_received, bytes_sent;
    uint64_t disk_commits, disk_commit_ns, disk_bytes, disk_failures;
} counts;

enum { COUNTER_SHARDS = 16, COUNTER_SLOTS = sizeof(counts) / sizeof(uint64_t) };

// Zeroed, all are 0.
typedef struct {
    struct {
        _Atomic uint64_t slots[COUNTER_SLOTS];
        char apart[64];
    } shards[COUNTER_SHARDS];
} counters;

// The slot of a member of `counts`. Add an index for an element of an array.
#define COUNTER(member) (offsetof(counts, member) / sizeof(uint64_t))

void counters_add(counters *c, size_t slot, uint64_t amount);
void counters_add_request(counters *c, method m, int64_t nanoseconds);
void counters_read(counters *c, counts *out);
size_t counters_open_connections(counters *c);

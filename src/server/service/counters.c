#include "server/service/counters.h"

const int64_t latency_bounds_ns[LATENCY_BUCKETS - 1] = {
    10000,   25000,    50000,    100000,   250000,    500000,    1000000,   2500000,
    5000000, 10000000, 25000000, 50000000, 100000000, 250000000, 500000000, 1000000000,
};

void counters_add(counters *c, size_t slot, uint64_t amount) {
    static atomic_uint threads;
    static _Thread_local unsigned number;
    if (!number)
        number = ++threads;
    atomic_fetch_add_explicit(&c->shards[number % COUNTER_SHARDS].slots[slot], amount, memory_order_relaxed);
}

void counters_add_request(counters *c, method m, int64_t nanoseconds) {
    size_t bucket = 0;
    while (bucket < LATENCY_BUCKETS - 1 && nanoseconds > latency_bounds_ns[bucket])
        bucket++;
    counters_add(c, COUNTER(latency) + (size_t)m * LATENCY_BUCKETS + bucket, 1);
    counters_add(c, COUNTER(latency_ns) + m, (uint64_t)nanoseconds);
}

void counters_read(counters *c, counts *out) {
    uint64_t sums[COUNTER_SLOTS] = {0};
    for (size_t shard = 0; shard < COUNTER_SHARDS; shard++)
        for (size_t slot = 0; slot < COUNTER_SLOTS; slot++)
            sums[slot] += atomic_load_explicit(&c->shards[shard].slots[slot], memory_order_relaxed);
    memcpy(out, sums, sizeof *out);
    // Taken from the buckets, so that the two always agree.
    for (int m = 0; m < METHODS; m++)
        for (int bucket = 0; bucket < LATENCY_BUCKETS; bucket++)
            out->requests[m] += out->latency[m][bucket];
}

static uint64_t sum_slot(counters *c, size_t slot) {
    uint64_t sum = 0;
    for (size_t shard = 0; shard < COUNTER_SHARDS; shard++)
        sum += c->shards[shard].slots[slot];
    return sum;
}

size_t counters_open_connections(counters *c) {
    uint64_t closed = sum_slot(c, COUNTER(connections_closed));
    return sum_slot(c, COUNTER(connections_opened)) - closed;
}

#include "tools/load/histogram.h"

#include <math.h>

static size_t bucket_of(uint64_t value) {
    if (value >> HISTOGRAM_BITS == 0)
        return value;
    int shift = 63 - __builtin_clzll(value) - HISTOGRAM_BITS;
    size_t bucket = ((size_t)shift << HISTOGRAM_BITS) + (value >> shift);
    return bucket < HISTOGRAM_BUCKETS ? bucket : HISTOGRAM_BUCKETS - 1;
}

// The longest duration that a bucket can hold.
static int64_t end_of(const histogram *h, size_t bucket) {
    size_t shift = bucket >> HISTOGRAM_BITS ? (bucket >> HISTOGRAM_BITS) - 1 : 0;
    int64_t end = (int64_t)((bucket - (shift << HISTOGRAM_BITS) + 1) << shift) - 1;
    return end < h->max && bucket + 1 < HISTOGRAM_BUCKETS ? end : h->max;
}

void histogram_add(histogram *h, int64_t nanoseconds) {
    h->buckets[bucket_of(nanoseconds > 0 ? (uint64_t)nanoseconds : 0)]++;
    h->count++;
    if (nanoseconds > h->max)
        h->max = nanoseconds;
}

void histogram_merge(histogram *into, const histogram *other) {
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++)
        into->buckets[i] += other->buckets[i];
    into->count += other->count;
    if (other->max > into->max)
        into->max = other->max;
}

int64_t histogram_quantile(const histogram *h, double share) {
    // The nudge keeps 0.07 * 100, which rounds to above 7, from becoming the eighth.
    uint64_t rank = (uint64_t)ceil(share * (double)h->count * (1 - 1e-15)), seen = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        seen += h->buckets[i];
        if (seen && seen >= rank)
            return end_of(h, i);
    }
    return h->max;
}

uint64_t histogram_count_within(const histogram *h, int64_t nanoseconds) {
    uint64_t count = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS && end_of(h, i) <= nanoseconds; i++)
        count += h->buckets[i];
    return count;
}

// Counts durations in buckets that widen with their size, as HdrHistogram does: each is known to within 1 part in 128.
#pragma once

#include <stddef.h>
#include <stdint.h>

// It reaches 2^44 ns, nearly five hours. Anything longer shares the last bucket.
enum { HISTOGRAM_BITS = 7, HISTOGRAM_BUCKETS = (44 - HISTOGRAM_BITS + 1) << HISTOGRAM_BITS };

// Zeroed, it is empty.
typedef struct {
    uint64_t count;
    int64_t max;
    uint64_t buckets[HISTOGRAM_BUCKETS];
} histogram;

void histogram_add(histogram *h, int64_t nanoseconds);
void histogram_merge(histogram *into, const histogram *other);
// The duration that this share of all did not exceed, rounded up to its bucket's end. 0 if there are none.
int64_t histogram_quantile(const histogram *h, double share);
// How many lie in buckets that end at or below a duration.
uint64_t histogram_count_within(const histogram *h, int64_t nanoseconds);

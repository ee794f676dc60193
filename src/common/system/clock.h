// Time that only goes forward, in nanoseconds.
#pragma once

#include <stdint.h>
#include <time.h>

#define CLOCK_MILLISECOND ((int64_t)1000000)
#define CLOCK_SECOND ((int64_t)1000000000)

static inline int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec;
}

// `seconds` is at most 1e9.
static inline int64_t clock_span(double seconds) {
    return (int64_t)(seconds * 1e9);
}

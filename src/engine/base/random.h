// A small seeded generator (SplitMix64), for tests, generated levels and load. Not for secrets.
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t state;
} rng;

// Scrambles all 64 bits, one to one.
static inline uint64_t mix64(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
    x = (x ^ x >> 27) * 0x94d049bb133111ebu;
    return x ^ x >> 31;
}

static inline uint64_t rng_next(rng *r) {
    return mix64(r->state += 0x9e3779b97f4a7c15u);
}

// From 0 to bound - 1.
static inline uint32_t rng_below(rng *r, uint32_t bound) {
    return (uint32_t)((rng_next(r) >> 32) * bound >> 32);
}

static inline double rng_between(rng *r, double low, double high) {
    return low + (high - low) * (double)(rng_next(r) >> 11) * 0x1p-53;
}

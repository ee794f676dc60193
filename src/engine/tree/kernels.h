// The walk's inner loops for each instruction set.
#pragma once

#include "engine/tree/walk.h"

extern const walk_kernel walk_kernel_baseline, walk_kernel_avx2, walk_kernel_avx512;

#define KERNEL_INLINE static inline __attribute__((always_inline))
// A loop in a function of its own has all the registers for its constants.
#define KERNEL_LOOP static __attribute__((noinline))

#define WALK_LENGTH(kind) (0xffull << 8 * (kind))
// Of `lengths`: the kinds that the walk steps through, and those that a walker stops at.
#define WALK_STEPPING ((1ull << 8 * CHILD_ITEM) - 1)
#define WALK_STOPPED ((1ull << 8 * CHILD_NONE) - 1 - WALK_STEPPING)

// The four bytes at this offset, whatever their type.
static inline float float_at(const void *object, size_t offset) {
    float value;
    memcpy(&value, (const char *)object + offset, sizeof value);
    return value;
}

// The sum of the bytes, which is no more than there are walkers.
static inline size_t walk_total(uint64_t lengths) {
    return (size_t)(lengths * 0x0101010101010101ull >> 56);
}

// The walk's inner loop, which tree/kernel.h compiles once for each instruction set.
#pragma once

#include "engine/tree/walk.h"

typedef struct {
    void (*of[2][2])(walk *); // By probe kind and dimension.
} walk_kernels;

extern const walk_kernels walk_kernels_baseline, walk_kernels_avx2;

#define KERNEL_INLINE static inline __attribute__((always_inline))

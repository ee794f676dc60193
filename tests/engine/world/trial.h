// A seeded run of random writes, commits, copies, undoing and failed allocations on a few worlds, each held against
// its model after every transaction. It needs no test framework, so that it also runs under an emulator.
#pragma once

#include "engine/world/compare.h"

typedef struct {
    const char *difference; // NULL if all agreed.
    int round;
    size_t undone;
    tally agreed;
} trial_result;

trial_result trial_run(uint64_t seed, int dim, simd_level simd, int rounds);

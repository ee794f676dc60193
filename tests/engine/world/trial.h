// A seeded run of random writes, commits, copies, undoing and failed allocations on a few worlds, each held against
// its model after every transaction, and validated after every write. It needs no test framework, so that it also runs
// under an emulator.
#pragma once

#include "engine/world/compare.h"

typedef struct {
    const char *difference; // NULL if all agreed.
    int round;
    size_t undone;
    size_t parent_checks[PARENT_CHAIN_TOO_LONG + 1]; // By outcome.
    tally agreed;
} trial_result;

trial_result trial_run(uint64_t seed, int dim, simd_level simd, int rounds);

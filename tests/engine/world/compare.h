// Holds a world against its model. Each returns what differs, or NULL.
#pragma once

#include "engine/world/dice.h"

typedef struct {
    size_t hits;
    uint64_t digest; // Of their bits, but for mode `any`.
} tally;

const char *compare_bodies(const world *w, const model *m, dice *d);
const char *compare_queries(const world *w, const model *m, dice *d, uint32_t bodies, query_scratch *scratch,
                            tally *agreed);

// One committed tick: the bodies that changed since the tick before, with a tree over the room that they swept.
// It is immutable.
#pragma once

#include "engine/world/tier.h"

typedef struct {
    // The state at the tick before. That commit or the retired set owns it, and it goes when that commit does.
    const body *before;
    uint32_t slot; // Where the body probably is in the top tier.
    bool holds;    // It was removed or teleported, so it keeps its earlier pose until this commit.
} change;

typedef struct {
    int64_t tick;
    uint32_t count;
    body *after; // For a change that holds: only the id.
    change *changes;
    uint32_t *index, index_mask; // A hash table from ids to changes, counted from 1.
    uint64_t seed;
    packed_tree tree; // Its items are changes. Without nodes if there are none.
} commit;

// Reads the bodies as they are now from `top`. NULL if memory ran out.
commit *commit_create(int64_t tick, const change *changes, uint32_t count, const tier *top);
void commit_destroy(commit *c);

// The number of the body's change, or ID_ABSENT.
uint32_t commit_find(const commit *c, uint64_t id);

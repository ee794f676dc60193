// What the files that change a tree share.
#pragma once

#include "engine/tree/tree.h"

// For `parent`, a node that is free; for `next_stale`, one that is not in the queue.
#define LINK_NONE UINT32_MAX

// Degradation is counted in nodes that have doubled in size. These are what other changes count for.
#define DEGRADATION_OF_SPLIT 0.25f
#define DEGRADATION_OF_REMOVAL 0.0625f

static inline float box32_size(box32 b) {
    float4 d = float4_max(b.high - b.low, float4_all(0));
    return d[0] + d[1] + d[2] + 1e-30f;
}

// Puts a child in a lane, and tells the child where it is.
static inline void tree_seat(tree *t, uint32_t place, uint32_t child, box32 box, uint32_t layers) {
    node_set_lane(t->nodes + place / TREE_WIDTH, place % TREE_WIDTH, child, box, layers);
    if (child & TREE_ITEM)
        t->places[child & ~TREE_ITEM] = place;
    else
        t->links[child].parent = place;
}

void tree_mark_stale(tree *t, uint32_t node);

// Makes sure that the next tree_insert has the nodes and the depth that it may need.
bool tree_prepare_insert(tree *t);
void tree_insert(tree *t, const tree_entry *entry);

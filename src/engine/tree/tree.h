// A tree that changes. Items are inserted as in an R-tree and move in place; the tree keeps count of how much that has
// spoilt it, so that its owner can rebuild it when that pays.
//
// Removing, updating and refitting never fail, so a change can always be taken back.
#pragma once

#include <assert.h>

#include "engine/tree/build.h"

typedef struct {
    uint32_t parent;     // As a place: node * TREE_WIDTH + lane.
    uint32_t next_stale; // The queue of nodes whose box in their parent may be wrong.
    float first_size;    // Its size when it was made,
    float growth;        // and how many times that it is now.
} node_link;

// All zeros, but for `dim`, is an empty tree.
typedef struct {
    int dim;
    uint32_t count, depth;
    tree_node *nodes;
    node_link *links;
    size_t node_capacity;
    uint32_t node_count, free_node, free_count; // Node 0 is never free or stale, so 0 ends these lists.
    uint32_t first_stale, last_stale;
    uint32_t *places; // By item.
    size_t place_capacity;
    float degradation;
} tree;

void tree_clear(tree *t);

static inline bool tree_has(const tree *t, uint32_t item) {
    return item < t->place_capacity && t->places[item] / TREE_WIDTH < t->node_count &&
           t->nodes[t->places[item] / TREE_WIDTH].child[t->places[item] % TREE_WIDTH] == (TREE_ITEM | item);
}

// Adds items one by one, or by a rebuild where that is cheaper. If memory runs out, it adds none and returns false.
bool tree_add(tree *t, const tree_entry *entries, size_t count, build_quality quality);
void tree_remove(tree *t, uint32_t item);
// With `reseat`, an item that has jumped far is inserted afresh, if there is memory for that.
void tree_update(tree *t, uint32_t item, box32 box, uint32_t layers, bool reseat);

// For moving much of the tree at once: tree_shift each item, then tree_shifted once.
static inline void tree_shift(tree *t, uint32_t item, box32 box) {
    assert(tree_has(t, item));
    uint32_t place = t->places[item];
    node_set_box(t->nodes + place / TREE_WIDTH, place % TREE_WIDTH, box);
}
void tree_shifted(tree *t);

// Makes the tree fit for a walk after any of the above.
void tree_refit(tree *t);
// Refits, and rebuilds if the tree has degraded and there is memory for it.
void tree_maintain(tree *t, build_quality quality);

// Whether so many more changes are likely to bring on a rebuild.
bool tree_rebuild_is_near(const tree *t, size_t changes);

// Writes every item's number.
void tree_items(const tree *t, uint32_t *out);

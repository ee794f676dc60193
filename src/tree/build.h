// Builds a tree over all its items at once.
#pragma once

#include "tree/node.h"

typedef enum {
    BUILD_BEST,  // Binned surface area heuristic: for what stays put.
    BUILD_QUICK, // Morton order, about ten times as fast: for what will soon have moved.
} build_quality;

// Parents come before their children. Free `nodes` with memory_free.
typedef struct {
    tree_node *nodes;
    uint32_t node_count, depth;
} packed_tree;

// Reorders the entries. No entries give an empty root. False if memory ran out.
bool tree_build(tree_entry *entries, size_t count, int dim, build_quality quality, packed_tree *out);

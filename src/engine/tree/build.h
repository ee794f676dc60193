// Builds a tree over all its items at once.
#pragma once

#include "engine/tree/grid.h"
#include "engine/tree/packet.h"

typedef enum {
    BUILD_BEST,  // Binned surface area heuristic: for what stays put.
    BUILD_QUICK, // Morton order, about ten times as fast: for what will soon have moved.
} build_quality;

// Parents come before their children. Free `nodes`, and with them the packets, and `grid` with memory_free.
typedef struct {
    tree_node *nodes;
    uint32_t node_count, depth;
    height_grid *grid; // For a heightfield.
} packed_tree;

// Reorders the entries. No entries give an empty root. False if memory ran out.
bool tree_build(tree_entry *entries, size_t count, int dim, build_quality quality, packed_tree *out);

// Writes the corners of the facet that is this item.
typedef void facet_reader(const void *mesh, uint32_t item, int dim, float corners[3][3]);

// The best tree over facets, which it keeps in packets with their item numbers as parts.
bool tree_build_packets(tree_entry *entries, size_t count, int dim, facet_reader *read, const void *mesh,
                        packed_tree *out);

// The tree over a heightfield's tiles. It borrows the heights. `cell` is a cell's size along x and along z.
bool tree_build_grid(const float *heights, uint32_t rows, uint32_t columns, const double cell[2], packed_tree *out);

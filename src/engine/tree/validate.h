// Checks a tree's invariants, for tests and debug builds. Nothing in a release build calls these, so they are not
// linked into it. Each validator returns NULL, or a sentence that says which invariant is broken.
#pragma once

#include "engine/tree/tree.h"

// Bounds and layers are checked only if no refit is pending. Do not call it between tree_shift and tree_shifted.
const char *tree_validate(const tree *t);

// For a tree that does not change. It counts the items, or the facets in its packets.
const char *packed_tree_validate(const packed_tree *t, size_t *item_count);

// Whether the tree has this item, with exactly these bounds and layers.
bool tree_holds(const tree *t, uint32_t item, box32 box, uint32_t layers);

// Ways to cut a run of entries in two. Each reorders the run and returns the size of the first part, which is never
// none or all of it.
#pragma once

#include "engine/tree/node.h"

size_t split_by_area(tree_entry *entries, size_t count, int dim);

// Sorts the entries along a Morton curve through their centres, and gives each one's code. False if memory ran out.
bool sort_by_code(tree_entry *entries, uint32_t *codes, size_t count, int dim);
// For a sorted run whose first and last codes differ.
size_t split_by_code(const uint32_t *codes, size_t count);

// States in which bodies rested over a commit or more, and which they have since left. They are ordered by when they
// ended, and have one tree between them, whose layer bits stand for spans of time.
#pragma once

#include "engine/tree/tree.h"
#include "engine/world/body.h"
#include "engine/world/id_map.h"

typedef struct retiree retiree;
struct retiree {
    body body;
    uint64_t since, until; // The first and last phase that it holds for.
    uint32_t item;
    retiree *previous, *next; // Among all.
    retiree *older, *newer;   // Of the same body.
};

typedef union {
    retiree *retiree;
    uint32_t next_free;
} retired_item;

typedef struct {
    uint64_t span; // The phases that one layer bit stands for.
    retiree *first, *last;
    retired_item *items;
    size_t capacity;
    uint32_t used, free_item, free_count;
    id_map newest; // To an item.
    tree tree;
} retired_set;

// Some `phases` are in use at a time.
void retired_init(retired_set *set, int dim, uint64_t phases, uint64_t seed);
void retired_clear(retired_set *set);

// Keeps a copy, which stays where it is until it is dropped. `until` never falls. NULL if memory ran out.
const body *retired_add(retired_set *set, const body *b, uint64_t since, uint64_t until);
// Either the first or the last.
void retired_drop(retired_set *set, retiree *r);

// NULL if the body was in no retired state then.
const body *retired_find(const retired_set *set, uint64_t id, uint64_t phase);

// The mask for walking the tree.
static inline uint32_t retired_mask(const retired_set *set, uint64_t phase) {
    return 1u << phase / set->span % 32;
}

// Many probes walk trees together. Each goes depth first, nearest child first, but they take turns node by node: one's
// next node is fetched while the others work, and no step has a branch to mispredict.
//
//     walk_start, and walker_begin for each probe
//     while (walk_advance(&w))
//         for each walker in walk_stopped_at(CHILD_ITEM), and likewise CHILD_FACET and CHILD_RETURN:
//             test walker_item; perhaps walker_clip or walker_descend; walk_resume, or stop
//
// Clipping, going on and stopping are the choices that Box2D gives a tree callback by its return value.
#pragma once

#include <assert.h>

#include "engine/tree/build.h"
#include "engine/tree/simd.h"

#define WALK_MAX_WALKERS 128
// Each level of two nested trees leaves at most 7 children waiting; a step writes 8 whatever it keeps.
#define WALK_STACK (2 * TREE_MAX_DEPTH * (TREE_WIDTH - 1) + 5 * TREE_WIDTH)

typedef struct {
    _Alignas(64) probe probe;
    const tree_node *nodes;
    const void *at; // The node or packet that `current` names.
    float clip;     // Nothing with a greater key is visited.
    uint32_t mask;
    uint32_t current, top;
    uint32_t number; // The caller's.
    // In a heightfield: its grid, and the tile that any patches and triangles on the stack belong to.
    const height_grid *grid;
    grid_place tile;
    facet_probe facet_probe; // For packets and patches.
    uint32_t children[WALK_STACK];
    int32_t keys[WALK_STACK]; // A float's bits, but for the lowest three.
} walker;

typedef struct {
    walker **walkers;
    size_t count;
} walker_list;

typedef struct walk walk;

// The inner loops, which tree/kernel.h compiles once for each instruction set.
typedef struct {
    void (*advance)(walk *w);
    void (*clip)(walker *k, float clip);
} walk_kernel;

struct walk {
    const walk_kernel *kernel;
    probe_kind kind;
    int dim;
    // Where the caller keeps its items, if in one array. The walk has one fetched as soon as a walker stops at it.
    const void *items;
    size_t item_size;
    size_t steps; // Nodes and leaves visited so far.
    // Walkers are filed in a list for each kind of child that they have come to. The lists' lengths share a word, a
    // byte each, so that filing a walker takes neither a branch nor a counter in memory.
    uint64_t lengths;
    walker *lists[CHILD_KINDS][WALK_MAX_WALKERS];
    // Those that are to take their next child off their stack.
    size_t waiting_count;
    walker *waiting[WALK_MAX_WALKERS];
};

_Static_assert(WALK_MAX_WALKERS <= UINT8_MAX && CHILD_KINDS <= sizeof(uint64_t), "each length is a byte of a word");

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd);

// Sends on a walker that has stopped at something. One that is not sent on has finished.
static inline void walk_resume(walk *w, walker *k) {
    assert(w->waiting_count < WALK_MAX_WALKERS && k->top > 0);
    // It has finished if nothing waits on its stack, or only the return to a tree in which nothing does.
    w->waiting[w->waiting_count] = k;
    w->waiting_count += k->top > 1u + (k->children[1] == child_of(CHILD_RETURN, 0));
}

static inline void walker_push(walker *k, uint32_t child) {
    assert(k->top < WALK_STACK);
    k->children[k->top] = child;
    k->keys[k->top++] = 0;
}

// Stands a walker at an item with nothing waiting, as if it had stopped there.
static inline void walker_begin_at(walker *k, uint32_t item) {
    k->current = child_of(CHILD_ITEM, item);
    k->children[0] = k->children[1] = TREE_NO_CHILD;
    k->top = 1;
}

// Sets off from the root of a tree. The caller has set `probe`, `clip` and `mask`.
static inline void walker_begin(walk *w, walker *k, const tree_node *nodes) {
    k->nodes = nodes;
    walker_begin_at(k, 0);
    walker_push(k, child_of(CHILD_NODE, 0));
    walk_resume(w, k);
}

// Walks until at least half the walkers have stopped at something. False when all have finished.
bool walk_advance(walk *w);

static inline size_t walk_length(uint64_t lengths, child_kind kind) {
    return (uint8_t)(lengths >> 8 * kind);
}

// Those that have stopped at an item, at a facet, or on their return from a nested tree. Valid until walk_advance.
static inline walker_list walk_stopped_at(walk *w, child_kind kind) {
    return (walker_list){w->lists[kind], walk_length(w->lengths, kind)};
}

// An item's number, a packet's facet as packet_of_item takes it, or a triangle of the walker's tile.
static inline uint32_t walker_item(const walker *k) {
    return child_number(k->current);
}

// From now on, and for what is waiting, nothing with a greater key is visited.
static inline void walker_clip(const walk *w, walker *k, float clip) {
    w->kernel->clip(k, clip);
}

// Goes through another tree, and then returns if anything is waiting. The caller sets `probe`, `facet_probe` and `mask`
// now, and puts `probe`, `mask` and `nodes` back on the return. Keys must mean the same in both trees.
static inline void walker_descend(walker *k, const packed_tree *inner) {
    k->nodes = inner->nodes;
    k->grid = inner->grid;
    uint32_t nothing_waits = k->top == 1;
    walker_push(k, child_of(CHILD_RETURN, 0));
    k->top -= nothing_waits;
    walker_push(k, child_of(CHILD_NODE, 0));
}

// Skips the rest of the tree that the walker has descended into.
static inline void walker_ascend(walker *k) {
    while (k->top > 1 && child_kind_of(k->children[k->top - 1]) != CHILD_RETURN)
        k->top--;
}

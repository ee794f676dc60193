// Many probes walk trees together. Each goes depth first, nearest child first, but they take turns node by node: one's
// next node is fetched while the others work, and no step has a branch to mispredict.
//
//     walk_start, and walker_begin for each probe
//     while ((count = walk_advance(&w, items)))
//         for each walker in items: test walker_item; perhaps walker_clip or walker_descend; walk_resume, or stop
//
// Clipping, going on and stopping are the choices that Box2D gives a tree callback by its return value.
#pragma once

#include "tree/build.h"
#include "tree/simd.h"

#define WALK_MAX_WALKERS 128
// Each level of two nested trees leaves at most 7 children waiting; a step writes 8 whatever it keeps.
#define WALK_STACK (2 * TREE_MAX_DEPTH * (TREE_WIDTH - 1) + 4 * TREE_WIDTH)

// These lie on the stack like items. The caller sees the second when a walker has done with a nested tree.
#define WALK_END TREE_NO_CHILD
#define WALK_RETURN (UINT32_MAX - 1)

typedef struct {
    _Alignas(64) probe probe;
    const tree_node *nodes;
    float clip;
    uint32_t mask;
    uint32_t current, top;
    uint32_t number; // The caller's.
    const tree_packet *packets;
    sieve sieve; // For packets.
    uint32_t children[WALK_STACK];
    int32_t keys[WALK_STACK]; // A float's bits, but for the lowest three.
} walker;

// The ends of a walk's three lists.
typedef struct {
    walker **at_node, **at_packet, **at_item;
} walk_lists;

typedef struct walk walk;
struct walk {
    void (*kernel)(walk *);
    size_t steps; // Nodes visited so far.
    walk_lists ends;
    walker *at_node[WALK_MAX_WALKERS + 1], *at_packet[WALK_MAX_WALKERS + 1], *at_item[WALK_MAX_WALKERS + 1];
};

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd);

// Sets off from the root of a tree. The caller has set `probe`, `clip` and `mask`.
static inline void walker_begin(walk *w, walker *k, const tree_node *nodes) {
    k->nodes = nodes;
    k->current = 0;
    k->children[0] = WALK_END;
    k->keys[0] = 0;
    k->top = 1;
    *w->ends.at_node++ = k;
}

// Walks until about half the walkers stand at an item, and hands those over. 0 when all have finished.
size_t walk_advance(walk *w, walker **items);

static inline bool walker_returned(const walker *k) {
    return k->current == WALK_RETURN;
}

static inline uint32_t walker_item(const walker *k) {
    return k->current & ~TREE_ITEM;
}

// Takes a walker's next child off its stack, and files the walker in one of the lists, or at its end in none.
static inline void walker_next(walker *k, int dim, walk_lists *ends) {
    uint32_t child = k->current = k->children[--k->top];
    size_t is_node = child < TREE_PACKET, is_packet = (int32_t)child >= (int32_t)TREE_PACKET;
    // Masks, since a compiler would turn a choice into a branch. An item has the root fetched, which is harmless.
    size_t in_packets = ((uintptr_t)k->packets - (uintptr_t)k->nodes) + (child - TREE_PACKET) * sizeof(tree_packet);
    const char *next = (const char *)k->nodes + ((child * sizeof(tree_node) & -is_node) | (in_packets & -is_packet));
    __builtin_prefetch(next);
    __builtin_prefetch(next + 64);
    __builtin_prefetch(next + 128);
    if (dim == 3) {
        __builtin_prefetch(next + 192);
        __builtin_prefetch(next + 256 * is_packet);
    }
    *ends->at_node = *ends->at_packet = *ends->at_item = k;
    ends->at_node += is_node;
    ends->at_packet += is_packet;
    ends->at_item += child_is_item(child);
}

// Sends on a walker that walk_advance handed over. One that is not sent on has stopped.
static inline void walk_resume(walk *w, walker *k) {
    walker_next(k, 3, &w->ends);
}

// From now on, and for what is waiting, nothing with a greater key is visited.
static inline void walker_clip(walker *k, float clip) {
    int32_t most;
    memcpy(&most, &clip, sizeof most);
    most |= TREE_WIDTH - 1;
    k->clip = clip;
    uint32_t kept = 1;
    for (uint32_t i = 1, top = k->top; i < top; i++) {
        int32_t key = k->keys[i];
        k->children[kept] = k->children[i];
        k->keys[kept] = key;
        kept += key <= most;
    }
    k->top = kept;
}

// Goes through another tree, and then returns if anything is waiting. The caller sets `probe`, `sieve` and `mask`
// now, and puts `probe`, `mask` and `nodes` back on the return. Keys must mean the same in both trees.
static inline void walker_descend(walker *k, const packed_tree *inner) {
    k->nodes = inner->nodes;
    k->packets = inner->packets;
    k->children[k->top] = WALK_RETURN;
    k->keys[k->top] = 0;
    k->top += k->top > 1;
    k->children[k->top] = 0;
    k->keys[k->top++] = 0;
}

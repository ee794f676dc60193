// Many probes walk trees together. Each goes depth first, nearest child first, but they take turns node by node: one's
// next node is fetched while the others work, and no step has a branch to mispredict.
//
//     walk_start, and walker_begin for each probe
//     while ((count = walk_advance(&w, items)))
//         for each walker in items: test walker_item; perhaps walker_clip or walker_descend; walk_resume, or stop
//
// Clipping, going on and stopping are the choices that Box2D gives a tree callback by its return value.
#pragma once

#include "engine/tree/build.h"
#include "engine/tree/simd.h"

#define WALK_MAX_WALKERS 128
// Each level of two nested trees leaves at most 7 children waiting; a step writes 8 whatever it keeps.
#define WALK_STACK (2 * TREE_MAX_DEPTH * (TREE_WIDTH - 1) + 4 * TREE_WIDTH)

// These lie on the stack like items. The caller sees the second when a walker has done with a nested tree.
#define WALK_END TREE_NO_CHILD
#define WALK_RETURN (TREE_ITEM + TREE_PACKET - 1)

typedef struct {
    _Alignas(64) probe probe;
    const tree_node *nodes;
    const void *at; // The node or packet that `current` names.
    float clip;
    uint32_t mask;
    uint32_t current, top;
    uint32_t number; // The caller's.
    sieve sieve;     // For packets.
    uint32_t children[WALK_STACK];
    int32_t keys[WALK_STACK]; // A float's bits, but for the lowest three.
} walker;

// Walkers are filed in a list for each kind of child that they have come to. The lists share an array, and their ends
// share a word, 16 bits each, so that filing a walker takes neither a branch nor a counter in memory.
typedef uint64_t list_ends;
#define WALK_EMPTY_LISTS (WALK_MAX_WALKERS * 0x0003000200010000ull)

typedef struct walk walk;
struct walk {
    void (*kernel)(walk *);
    size_t steps; // Nodes and packets visited so far.
    list_ends ends;
    walker *lists[(CHILD_NONE + 1) * WALK_MAX_WALKERS];
};

static inline walker **walk_list(walk *w, child_kind kind) {
    return w->lists + kind * WALK_MAX_WALKERS;
}

static inline size_t list_length(list_ends ends, child_kind kind) {
    return (uint16_t)((ends - WALK_EMPTY_LISTS) >> 16 * kind);
}

static inline list_ends list_emptied(list_ends ends, child_kind kind) {
    return ends - ((list_ends)list_length(ends, kind) << 16 * kind);
}

static inline list_ends walk_file(walk *w, list_ends ends, walker *k, uint32_t kind) {
    w->lists[(uint16_t)(ends >> 16 * kind)] = k;
    return ends + (1ull << 16 * kind);
}

void walk_start(walk *w, probe_kind kind, int dim, simd_level simd);

// Stands a walker at an item with nothing waiting, as if walk_advance had handed it over.
static inline void walker_begin_at(walker *k, uint32_t item) {
    k->current = TREE_ITEM | item;
    k->children[0] = WALK_END;
    k->keys[0] = 0;
    k->top = 1;
}

// Sets off from the root of a tree. The caller has set `probe`, `clip` and `mask`.
static inline void walker_begin(walk *w, walker *k, const tree_node *nodes) {
    walker_begin_at(k, 0);
    k->at = k->nodes = nodes;
    w->ends = walk_file(w, w->ends, k, CHILD_NODE);
}

// Walks until about half the walkers stand at an item, and hands those over. 0 when all have finished.
size_t walk_advance(walk *w, walker **items);

static inline bool walker_returned(const walker *k) {
    return k->current == WALK_RETURN;
}

static inline uint32_t walker_item(const walker *k) {
    return k->current & ~TREE_ITEM;
}

// Takes a walker's next child off its stack, has it fetched, and files the walker.
static inline list_ends walker_next(walk *w, list_ends ends, walker *k, int dim) {
    // For an item the root is fetched, which is harmless.
    static const size_t unit[CHILD_NONE + 1] = {sizeof(tree_node), PACKET_UNIT}, fifth_line[CHILD_NONE + 1] = {0, 256};
    uint32_t child = k->children[--k->top], kind = child >> CHILD_BITS;
    const char *at = k->at = (const char *)k->nodes + child % TREE_PACKET * unit[kind];
    k->current = child;
    __builtin_prefetch(at);
    __builtin_prefetch(at + 64);
    __builtin_prefetch(at + 128);
    if (dim == 3) {
        __builtin_prefetch(at + 192);
        __builtin_prefetch(at + fifth_line[kind]);
    }
    return walk_file(w, ends, k, kind);
}

// Sends on a walker that walk_advance handed over. One that is not sent on has stopped.
static inline void walk_resume(walk *w, walker *k) {
    w->ends = walker_next(w, w->ends, k, 3);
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
    k->children[k->top] = WALK_RETURN;
    k->keys[k->top] = 0;
    k->top += k->top > 1;
    k->children[k->top] = 0;
    k->keys[k->top++] = 0;
}

// The walk's inner loop, compiled once for each instruction set.
#pragma once

#include "tree/walk.h"

typedef struct {
    void (*of[2][2])(walk *); // By probe kind and dimension.
} walk_kernels;

extern const walk_kernels walk_kernels_baseline, walk_kernels_avx2;

// Tests the walker's probe against a node's children and stacks those that it meets, the nearest last.
// Returns the new top of the stack.
typedef uint32_t walk_step(walker *k, const tree_node *node, probe_kind kind, int dim);

static inline __attribute__((always_inline)) void walk_rounds(walk *w, walk_step *step, probe_kind kind, int dim) {
    walker **nodes_end = w->at_node + w->at_node_count, **items_end = w->at_item + w->at_item_count;
    while (nodes_end - w->at_node > items_end - w->at_item) {
        walker **turn = w->at_node, **last = nodes_end;
        w->steps += (size_t)(last - turn);
        for (nodes_end = w->at_node; turn < last; turn++) {
            walker *k = *turn;
            walker_next(k, step(k, k->nodes + k->current, kind, dim), dim, &nodes_end, &items_end);
        }
    }
    w->at_node_count = (size_t)(nodes_end - w->at_node);
    w->at_item_count = (size_t)(items_end - w->at_item);
}

static inline const float *node_planes(const tree_node *node, int32_t offset) {
    return (const float *)((const char *)node + (uint32_t)offset);
}

#define WALK_KERNELS(name, step)                                                                                       \
    static void path_2d(walk *w) {                                                                                     \
        walk_rounds(w, step, PROBE_PATH, 2);                                                                           \
    }                                                                                                                  \
    static void path_3d(walk *w) {                                                                                     \
        walk_rounds(w, step, PROBE_PATH, 3);                                                                           \
    }                                                                                                                  \
    static void distance_2d(walk *w) {                                                                                 \
        walk_rounds(w, step, PROBE_DISTANCE, 2);                                                                       \
    }                                                                                                                  \
    static void distance_3d(walk *w) {                                                                                 \
        walk_rounds(w, step, PROBE_DISTANCE, 3);                                                                       \
    }                                                                                                                  \
    const walk_kernels name = {{{path_2d, path_3d}, {distance_2d, distance_3d}}}

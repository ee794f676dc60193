// The walk's inner loop, written for vectors of any width. The file that includes it first defines:
//
//     WIDE                        how many floats the type `wide`, and how many integers `wide_mask`, holds
//     wide_all, wide_sqrt
//     wide_min, wide_max          which give their second argument if the first is NaN
//     stack_children              to push the children that were not missed, the least key last
#pragma once

#include "engine/tree/sift.h"

KERNEL_INLINE void step_node(walker *k, probe_kind kind, int dim) {
    const char *node = k->at;
    wide keys[TREE_WIDTH / WIDE];
    wide_mask missed[TREE_WIDTH / WIDE];
#pragma GCC unroll 2
    for (int part = 0; part < TREE_WIDTH / WIDE; part++) {
        wide first[3], last[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            uint32_t side = (uint32_t)k->probe.side[axis];
            first[axis] = wide_load(node + side, part);
            last[axis] = wide_load(node + (side ^ PROBE_OTHER_SIDE), part);
        }
        wide_mask layers = (wide_mask)wide_load(node + offsetof(tree_node, layers), part);
        missed[part] = miss_boxes(k, first, last, kind, dim, keys + part) | ((layers & (int32_t)k->mask) == 0);
    }
    stack_children(k, keys, missed, ((const tree_node *)node)->child);
}

KERNEL_INLINE void step_packet(walker *k, probe_kind kind, int dim) {
    typedef uint32_t lanes __attribute__((vector_size(4 * TREE_WIDTH)));
    const tree_packet *packet = k->at;
    wide keys[TREE_WIDTH / WIDE];
    wide_mask missed[TREE_WIDTH / WIDE];
#pragma GCC unroll 2
    for (int part = 0; part < TREE_WIDTH / WIDE; part++)
        missed[part] = miss_facets(k, packet, part, kind, dim, keys + part) |
                       ((wide_mask)wide_load(packet->part, part) == (int32_t)PACKET_NO_PART);
    lanes items = (lanes){0, 1, 2, 3, 4, 5, 6, 7} + (TREE_ITEM + (k->current - TREE_PACKET) * TREE_WIDTH);
    stack_children(k, keys, missed, (const uint32_t *)&items);
}

// Short loops overlap better than one whose every turn is a long chain.
KERNEL_INLINE void walk_rounds(walk *w, probe_kind kind, int dim) {
    list_ends ends = w->ends;
    for (;;) {
        size_t nodes = list_length(ends, CHILD_NODE), count = nodes + list_length(ends, CHILD_PACKET);
        if (count <= list_length(ends, CHILD_ITEM))
            break;
        walker *stepped[WALK_MAX_WALKERS];
        for (size_t i = 0; i < nodes; i++)
            step_node(stepped[i] = walk_list(w, CHILD_NODE)[i], kind, dim);
        for (size_t i = nodes; i < count; i++)
            step_packet(stepped[i] = walk_list(w, CHILD_PACKET)[i - nodes], kind, dim);
        ends = list_emptied(list_emptied(ends, CHILD_NODE), CHILD_PACKET);
        for (size_t i = 0; i < count; i++)
            ends = walker_next(w, ends, stepped[i], dim);
        w->steps += count;
    }
    w->ends = ends;
}

static void path_2d(walk *w) {
    walk_rounds(w, PROBE_PATH, 2);
}

static void path_3d(walk *w) {
    walk_rounds(w, PROBE_PATH, 3);
}

static void distance_2d(walk *w) {
    walk_rounds(w, PROBE_DISTANCE, 2);
}

static void distance_3d(walk *w) {
    walk_rounds(w, PROBE_DISTANCE, 3);
}

#define WALK_KERNELS                                                                                                   \
    {                                                                                                                  \
        {                                                                                                              \
            {path_2d, path_3d}, {                                                                                      \
                distance_2d, distance_3d                                                                               \
            }                                                                                                          \
        }                                                                                                              \
    }

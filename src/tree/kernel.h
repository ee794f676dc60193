// The walk's inner loop, written for vectors of any width. The file that includes it first defines:
//
//     WIDE                        how many floats the type `wide`, and how many integers `wide_mask`, holds
//     wide_all, wide_sqrt
//     wide_min, wide_max          which give their second argument if the first is NaN
//     stack_children              to push the children that were not missed, the least key last
#pragma once

#include "tree/sift.h"

KERNEL_INLINE void step_node(walker *k, probe_kind kind, int dim) {
    const char *node = (const char *)(k->nodes + k->current);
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
    uint32_t number = k->current & ~TREE_PACKET, items[TREE_WIDTH];
    const tree_packet *packet = k->packets + number;
    wide keys[TREE_WIDTH / WIDE];
    wide_mask missed[TREE_WIDTH / WIDE];
#pragma GCC unroll 2
    for (int part = 0; part < TREE_WIDTH / WIDE; part++)
        missed[part] = miss_facets(k, packet, part, kind, dim, keys + part) |
                       ((wide_mask)wide_load(packet->part, part) == (int32_t)PACKET_NO_PART);
    for (uint32_t lane = 0; lane < TREE_WIDTH; lane++)
        items[lane] = TREE_ITEM + number * TREE_WIDTH + lane;
    stack_children(k, keys, missed, items);
}

// Short loops overlap better than one whose every turn is a long chain.
KERNEL_INLINE void walk_rounds(walk *w, probe_kind kind, int dim) {
    walk_lists ends = w->ends;
    while ((ends.at_node - w->at_node) + (ends.at_packet - w->at_packet) > ends.at_item - w->at_item) {
        walker *stepped[WALK_MAX_WALKERS], **last = stepped;
        for (walker **k = w->at_node; k < ends.at_node; k++)
            step_node(*last++ = *k, kind, dim);
        for (walker **k = w->at_packet; k < ends.at_packet; k++)
            step_packet(*last++ = *k, kind, dim);
        ends.at_node = w->at_node;
        ends.at_packet = w->at_packet;
        for (walker **k = stepped; k < last; k++)
            walker_next(*k, dim, &ends);
        w->steps += (size_t)(last - stepped);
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

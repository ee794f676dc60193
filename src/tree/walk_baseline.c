// A step in SSE2 or NEON: four children at a time, and an insertion sort of the few that are met.
#include "tree/kernels.h"

static inline __attribute__((always_inline)) uint32_t step(walker *k, const tree_node *node, probe_kind kind, int dim) {
    const probe *p = &k->probe;
    int32_t keys[TREE_WIDTH];
    unsigned met = 0;
#pragma GCC unroll 2
    for (int lane = 0; lane < TREE_WIDTH; lane += 4) {
        float4 key = float4_all(0), most = float4_all(k->clip);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            float4 first = float4_load(node_planes(node, p->side[axis]) + lane);
            float4 last = float4_load(node_planes(node, p->side[axis] ^ PROBE_OTHER_SIDE) + lane);
            if (kind == PROBE_PATH) {
                key = float4_max(first * p->scale[axis] + p->enter[axis], key);
                most = float4_min(last * p->scale[axis] + p->leave[axis], most);
            } else {
                float4 gap = float4_max(float4_max(first - p->leave[axis], p->enter[axis] - last), float4_all(0));
                gap *= p->scale[axis];
                key += gap * gap;
            }
        }
        int4 seen = ((int4)float4_load(node->layers + lane) & (int32_t)k->mask) != 0;
        met |= int4_bits(seen & (key <= most)) << lane;
        memcpy(keys + lane, &key, sizeof key);
    }
    uint32_t bottom = k->top, top = bottom;
    for (; met; met &= met - 1) {
        int lane = __builtin_ctz(met);
        uint32_t at = top++;
        for (; at > bottom && k->keys[at - 1] < keys[lane]; at--) {
            k->keys[at] = k->keys[at - 1];
            k->children[at] = k->children[at - 1];
        }
        k->keys[at] = keys[lane];
        k->children[at] = node->child[lane];
    }
    return top;
}

WALK_KERNELS(walk_kernels_baseline, step);

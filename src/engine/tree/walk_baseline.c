// The walk in SSE2 or NEON: four children at a time, and an insertion sort of the few that are met.
#include "engine/tree/kernels.h"

#define WIDE 4
typedef float4 wide;
typedef int4 wide_mask;

#define wide_all float4_all
#define wide_min float4_min
#define wide_max float4_max
#define wide_sqrt float4_sqrt

KERNEL_INLINE void stack_children(walker *k, const wide *wide_keys, const wide_mask *missed, const uint32_t *children) {
    int32_t keys[TREE_WIDTH];
    memcpy(keys, wide_keys, sizeof keys);
    uint32_t bottom = k->top, top = bottom;
    for (unsigned met = 255 ^ (int4_bits(missed[0]) | int4_bits(missed[1]) << WIDE); met; met &= met - 1) {
        int lane = __builtin_ctz(met);
        uint32_t at = top++;
        for (; at > bottom && k->keys[at - 1] < keys[lane]; at--) {
            k->keys[at] = k->keys[at - 1];
            k->children[at] = k->children[at - 1];
        }
        k->keys[at] = keys[lane];
        k->children[at] = children[lane];
    }
    k->top = top;
}

#include "engine/tree/kernel.h"

const walk_kernels walk_kernels_baseline = WALK_KERNELS;

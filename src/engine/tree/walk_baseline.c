// The walk in SSE2, NEON or WebAssembly's SIMD: four children at a time.
#include "engine/tree/kernels.h"

#define WIDE 4
typedef float4 wide;
typedef int4 wide_mask;

#define wide_all float4_all
#define wide_min float4_min
#define wide_max float4_max
#define wide_sqrt float4_sqrt
#define wide_select float4_select
#define wide_shuffle float4_shuffle
#define wide_interleave_low(a, b) FLOAT4_PICK(a, b, 0, 4, 1, 5)
#define wide_interleave_high(a, b) FLOAT4_PICK(a, b, 2, 6, 3, 7)
#define wide_of_quads(first, second) (first)
#define wide_regroup(v) (void)(v)

// A table, as SSE2 cannot count bits.
static inline size_t wide_count_negative(float4 v) {
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[int4_bits((int4)v < 0)];
}

KERNEL_INLINE void push_children(walker *k, size_t top, size_t met, const wide *keys) {
    (void)keys;
    const uint32_t *children = ((const tree_node *)k->at)->child;
    // Seldom are more than four met.
#pragma GCC unroll 4
    for (size_t i = top; i < top + WIDE; i++)
        k->children[i] = children[k->keys[i] & (TREE_WIDTH - 1)];
    for (size_t i = top + WIDE; i < top + met; i++)
        k->children[i] = children[k->keys[i] & (TREE_WIDTH - 1)];
}

KERNEL_INLINE void drop_beyond(walker *k, int32_t most) {
    uint32_t kept = 1;
    for (uint32_t i = 1, top = k->top; i < top; i++) {
        int32_t key = k->keys[i];
        k->children[kept] = k->children[i];
        k->keys[kept] = key;
        kept += key <= most;
    }
    k->top = kept;
}

#include "engine/tree/kernel.h"

const walk_kernel walk_kernel_baseline = {advance, clip};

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
#define wide_above(a, b) ((a) > (b))
#define wide_negative(v) ((int4)(v) < 0)
#define wide_disjoint(a, b) (((int4)(a) & (int4)(b)) == 0)
#define wide_join(first, second) (first)
#define wide_broadcast(first, second, offset) float4_all(float_at(first, offset))
#define narrow_of_quads(first, second) (first)
#define wide_to_quads(v) (void)(v)
#define wide_to_steps(v) (void)(v)
#define wide_negative_bits(v) int4_bits(wide_negative(v))

// Of a byte. A table, as SSE2 cannot count bits.
static inline size_t count_bits(uint32_t bits) {
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return (size_t)counts[bits & 15] + counts[bits >> 4];
}

KERNEL_INLINE wide four_children(const uint32_t *children, wide keys) {
    int4 lane = (int4)keys & (TREE_WIDTH - 1);
    const int32_t *c = (const int32_t *)children;
    return (wide)(int4){c[lane[0]], c[lane[1]], c[lane[2]], c[lane[3]]};
}

KERNEL_INLINE void children_in_order(const uint32_t *children, const wide keys[2], wide out[2]) {
    out[0] = four_children(children, keys[0]);
    // Seldom are more than four met.
    out[1] = keys[1][0] < 0 ? keys[1] : four_children(children, keys[1]);
}

KERNEL_INLINE void store_step(void *to, const wide v[2], size_t step) {
    (void)step;
    memcpy(to, v, sizeof *v);
    memcpy((char *)to + sizeof *v, v + 1, sizeof *v);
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

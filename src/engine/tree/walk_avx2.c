// The walk in AVX2: all eight children at once. It may fuse multiply-adds, since it only rules out.
#include "engine/tree/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define WIDE 8
typedef float wide __attribute__((vector_size(32)));
typedef int32_t wide_mask __attribute__((vector_size(32)));

#define wide_all _mm256_set1_ps
#define wide_min _mm256_min_ps
#define wide_max _mm256_max_ps
#define wide_sqrt _mm256_sqrt_ps
#define wide_select(condition, yes, no) _mm256_blendv_ps(no, yes, (__m256)(condition))
#define wide_shuffle(a, b, i, j, k, l) _mm256_shuffle_ps(a, b, _MM_SHUFFLE(l, k, j, i))
#define wide_interleave_low _mm256_unpacklo_ps
#define wide_interleave_high _mm256_unpackhi_ps
#define wide_above(a, b) ((a) > (b))
#define wide_negative(v) ((wide_mask)(v) < 0)
#define wide_disjoint(a, b) (((wide_mask)(a) & (wide_mask)(b)) == 0)
#define wide_join(first, second) (first)
#define wide_broadcast(first, second, offset) _mm256_set1_ps(float_at(first, offset))
#define narrow_of_quads _mm256_setr_m128
#define wide_to_steps wide_to_quads
#define wide_negative_bits(v) (uint32_t) _mm256_movemask_ps(v)
#define count_bits (size_t) __builtin_popcount

static inline __m256i load(const void *from) {
    return _mm256_loadu_si256(from);
}

KERNEL_INLINE void wide_to_quads(wide v[2]) {
    wide firsts = _mm256_insertf128_ps(v[0], _mm256_castps256_ps128(v[1]), 1);
    v[1] = _mm256_permute2f128_ps(v[0], v[1], 0x31);
    v[0] = firsts;
}

KERNEL_INLINE void children_in_order(const uint32_t *children, const wide keys[2], wide out[2]) {
    out[0] = (wide)_mm256_permutevar8x32_epi32(load(children), (__m256i)keys[0]);
    out[1] = (wide)_mm256_permutevar8x32_epi32(load(children + WIDE), (__m256i)keys[1]);
}

KERNEL_INLINE void store_step(void *to, const wide v[2], size_t step) {
    _mm256_storeu_ps(to, v[step]);
}

// For each set of four lanes, those lanes in order, a byte each.
static const uint32_t lanes_in[16] = {0, 0,      1,      0x0100,   2,      0x0200,   0x0201,   0x020100,
                                      3, 0x0300, 0x0301, 0x030100, 0x0302, 0x030200, 0x030201, 0x03020100};

KERNEL_INLINE void drop_beyond(walker *k, int32_t most) {
    size_t kept = 1, top = k->top, from = 1;
    do {
        __m256i keys = load(k->keys + from), children = load(k->children + from);
        unsigned beyond = (unsigned)_mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(keys, _mm256_set1_epi32(most)));
        unsigned keep = _bzhi_u32(beyond ^ 255, (unsigned)(top - from < TREE_WIDTH ? top - from : TREE_WIDTH));
        uint64_t upper = lanes_in[keep >> 4] + 0x04040404u;
        uint64_t lanes = lanes_in[keep & 15] | upper << 8 * __builtin_popcount(keep & 15);
        __m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)lanes));
        _mm256_storeu_si256((__m256i *)(k->keys + kept), _mm256_permutevar8x32_epi32(keys, order));
        _mm256_storeu_si256((__m256i *)(k->children + kept), _mm256_permutevar8x32_epi32(children, order));
        kept += (size_t)__builtin_popcount(keep);
    } while ((from += TREE_WIDTH) < top);
    k->top = (uint32_t)kept;
}

#include "engine/tree/kernel.h"

const walk_kernel walk_kernel_avx2 = {advance, clip};

#endif

// The walk in AVX-512: the children of two walkers at once. It may fuse multiply-adds, since it only rules out.
#include "engine/tree/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define WIDE 16
typedef float wide __attribute__((vector_size(64)));
typedef __mmask16 wide_mask;

#define wide_all _mm512_set1_ps
#define wide_min _mm512_min_ps
#define wide_max _mm512_max_ps
#define wide_sqrt _mm512_sqrt_ps
#define wide_select(condition, yes, no) _mm512_mask_blend_ps(condition, no, yes)
#define wide_shuffle(a, b, i, j, k, l) _mm512_shuffle_ps(a, b, _MM_SHUFFLE(l, k, j, i))
#define wide_interleave_low _mm512_unpacklo_ps
#define wide_interleave_high _mm512_unpackhi_ps
#define wide_above(a, b) _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ)
#define wide_negative(v) _mm512_movepi32_mask((__m512i)(v))
#define wide_disjoint(a, b) _mm512_testn_epi32_mask((__m512i)(a), (__m512i)(b))
#define wide_join(first, second) _mm512_insertf32x8(_mm512_castps256_ps512(first), second, 1)
#define narrow_of_quads _mm256_setr_m128
#define wide_negative_bits(v) (uint32_t) wide_negative(v)
#define count_bits (size_t) __builtin_popcount

// What lane 0 of each walker is in the register.
#define STEP_STARTS _mm512_setr_epi32(0, 0, 0, 0, 0, 0, 0, 0, 8, 8, 8, 8, 8, 8, 8, 8)

// It loads the eight words about the one wanted, so that neighbouring members share the loads.
KERNEL_INLINE wide wide_broadcast(const void *first, const void *second, size_t offset) {
    size_t word = offset / sizeof(float), start = word - word % TREE_WIDTH;
    wide words =
        wide_join(_mm256_loadu_ps((const float *)first + start), _mm256_loadu_ps((const float *)second + start));
    return _mm512_permutexvar_ps(_mm512_add_epi32(STEP_STARTS, _mm512_set1_epi32((int)(word - start))), words);
}

KERNEL_INLINE void wide_to_quads(wide v[2]) {
    wide firsts = _mm512_shuffle_f32x4(v[0], v[1], _MM_SHUFFLE(2, 0, 2, 0));
    v[1] = _mm512_shuffle_f32x4(v[0], v[1], _MM_SHUFFLE(3, 1, 3, 1));
    v[0] = firsts;
}

KERNEL_INLINE void wide_to_steps(wide v[2]) {
    __m512d firsts = (__m512d)v[0], seconds = (__m512d)v[1];
    v[0] = (wide)_mm512_permutex2var_pd(firsts, _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), seconds);
    v[1] = (wide)_mm512_permutex2var_pd(firsts, _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15), seconds);
}

KERNEL_INLINE void children_in_order(const uint32_t *children, const wide keys[2], wide out[2]) {
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        __m512i lanes = ((__m512i)keys[i] & _mm512_set1_epi32(TREE_WIDTH - 1)) | STEP_STARTS;
        out[i] = _mm512_permutexvar_ps(lanes, _mm512_loadu_ps(children + i * WIDE));
    }
}

KERNEL_INLINE void store_step(void *to, const wide v[2], size_t step) {
    _mm256_storeu_ps(to, step % 2 ? _mm512_extractf32x8_ps(v[step / 2], 1) : _mm512_castps512_ps256(v[step / 2]));
}

KERNEL_INLINE void drop_beyond(walker *k, int32_t most) {
    size_t kept = 1, top = k->top, from = 1;
    do {
        __m512i keys = _mm512_loadu_si512(k->keys + from), children = _mm512_loadu_si512(k->children + from);
        wide_mask waiting = (wide_mask)_bzhi_u32(UINT16_MAX, (unsigned)(top - from < WIDE ? top - from : WIDE));
        wide_mask keep = _mm512_mask_cmple_epi32_mask(waiting, keys, _mm512_set1_epi32(most));
        _mm512_storeu_si512(k->keys + kept, _mm512_maskz_compress_epi32(keep, keys));
        _mm512_storeu_si512(k->children + kept, _mm512_maskz_compress_epi32(keep, children));
        kept += count_bits(keep);
    } while ((from += WIDE) < top);
    k->top = (uint32_t)kept;
}

#include "engine/tree/kernel.h"

const walk_kernel walk_kernel_avx512 = {advance, clip};

#endif

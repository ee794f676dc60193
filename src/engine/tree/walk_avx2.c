// The walk in AVX2: all eight children at once, sorted by a network, without a branch. It may fuse multiply-adds, since
// it only rules out.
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

// One stage of the network: the lanes in `lower` take the lesser of themselves and their partner.
#define EXCHANGE(keys, partners, lower)                                                                                \
    _mm256_blend_epi32(_mm256_max_epi32(keys, partners), _mm256_min_epi32(keys, partners), lower)

static inline __m256i sort_descending(__m256i keys) {
    keys = EXCHANGE(keys, _mm256_shuffle_epi32(keys, 0xb1), 0x5a);
    keys = EXCHANGE(keys, _mm256_shuffle_epi32(keys, 0x1b), 0x3c);
    keys = EXCHANGE(keys, _mm256_shuffle_epi32(keys, 0xb1), 0x5a);
    // The halves now run towards each other, so one exchange across them parts the greater four from the lesser.
    keys = EXCHANGE(keys, _mm256_permute2x128_si256(keys, keys, 1), 0xf0);
    keys = EXCHANGE(keys, _mm256_shuffle_epi32(keys, 0x4e), 0xcc);
    return EXCHANGE(keys, _mm256_shuffle_epi32(keys, 0xb1), 0xaa);
}

KERNEL_INLINE void stack_children(walker *k, const wide *keys, const wide_mask *missed, const uint32_t *children) {
    // Floats from 0 up are in order as integers. A key carries its lane in its lowest bits, and a miss becomes -1.
    wide_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    __m256i sorted = sort_descending((__m256i)(((wide_mask)*keys & -TREE_WIDTH) | lanes | *missed));
    uint32_t top = k->top;
    _mm256_storeu_si256((__m256i *)(k->keys + top), sorted);
    _mm256_storeu_si256((__m256i *)(k->children + top),
                        _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)children), sorted));
    k->top = top + TREE_WIDTH - (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)*missed));
}

#include "engine/tree/kernel.h"

const walk_kernels walk_kernels_avx2 = WALK_KERNELS;

#endif

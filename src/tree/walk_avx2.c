// A step in AVX2: all eight children at once, sorted by a network, without a branch. It may fuse multiply-adds, since
// it only rules out.
#include "tree/kernels.h"

#if defined(__x86_64__)

#include <immintrin.h>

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

static inline __m256i load_lanes(const uint32_t *lanes) {
    return _mm256_load_si256((const __m256i *)lanes);
}

static inline __m256 spread(const float4 *v, int axis) {
    return _mm256_broadcast_ss((const float *)v + axis);
}

static inline __attribute__((always_inline)) uint32_t step(walker *k, const tree_node *node, probe_kind kind, int dim) {
    const probe *p = &k->probe;
    const __m256i zero = _mm256_setzero_si256();
    // Floats are compared as integers, which orders those from 0 up and puts all others before them.
    __m256i key = zero, most = (__m256i)_mm256_broadcast_ss(&k->clip);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        __m256 first = _mm256_load_ps(node_planes(node, p->side[axis]));
        __m256 last = _mm256_load_ps(node_planes(node, p->side[axis] ^ PROBE_OTHER_SIDE));
        __m256 scale = spread(&p->scale, axis), enter = spread(&p->enter, axis), leave = spread(&p->leave, axis);
        if (kind == PROBE_PATH) {
            key = _mm256_max_epi32(key, (__m256i)_mm256_fmadd_ps(first, scale, enter));
            most = _mm256_min_epi32(most, (__m256i)_mm256_fmadd_ps(last, scale, leave));
        } else {
            __m256 gap = _mm256_max_ps(_mm256_max_ps(first - leave, enter - last), (__m256)zero) * scale;
            key = (__m256i)_mm256_fmadd_ps(gap, gap, (__m256)key);
        }
    }
    __m256i seen = load_lanes(node->layers) & _mm256_set1_epi32((int)k->mask);
    __m256i missed = _mm256_cmpgt_epi32(key, most) | _mm256_cmpeq_epi32(seen, zero);
    // A key carries its lane in its lowest bits, and a miss becomes -1, which sorts last.
    key = (key & _mm256_set1_epi32(-TREE_WIDTH)) | _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7) | missed;
    key = sort_descending(key);
    uint32_t top = k->top;
    _mm256_storeu_si256((__m256i *)(k->keys + top), key);
    _mm256_storeu_si256((__m256i *)(k->children + top), _mm256_permutevar8x32_epi32(load_lanes(node->child), key));
    return top + TREE_WIDTH - (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)missed));
}

WALK_KERNELS(walk_kernels_avx2, step);

#endif

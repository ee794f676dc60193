// Eight rays or sweeps at a time, in AVX-512. Like the rest of this folder, it fuses no multiply-add.
#include "engine/geom/ray_group.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define WIDE 8
typedef double wide __attribute__((vector_size(64)));
typedef int64_t wide_mask __attribute__((vector_size(64)));

#define wide_min _mm512_min_pd
#define wide_max _mm512_max_pd
#define wide_sqrt _mm512_sqrt_pd
// 0xca is the truth table of a ? b : c.
#define wide_select(condition, yes, no)                                                                                \
    (wide) _mm512_ternarylogic_epi64((__m512i)(condition), (__m512i)(yes), (__m512i)(no), 0xca)

#include "engine/geom/ray_group_kernel.h"
#include "engine/geom/sweep_group_kernel.h"

const ray_group_tests ray_group_avx512 = {test_triangles, test_boxes, test_capsules};
const sweep_group_tests sweep_group_avx512 = {sweep_triangles, sweep_boxes};

#endif

// Four rays or sweeps at a time, in AVX2. Like the rest of this folder, it fuses no multiply-add.
#include "engine/geom/ray_group.h"

#if defined(__x86_64__)

#include <immintrin.h>

#define WIDE 4
typedef double wide __attribute__((vector_size(32)));
typedef int64_t wide_mask __attribute__((vector_size(32)));

#define wide_min _mm256_min_pd
#define wide_max _mm256_max_pd
#define wide_sqrt _mm256_sqrt_pd
#define wide_select(condition, yes, no) _mm256_blendv_pd(no, yes, (__m256d)(condition))

#include "engine/geom/ray_group_kernel.h"
#include "engine/geom/sweep_group_kernel.h"

const ray_group_tests ray_group_avx2 = {test_triangles, test_boxes, test_capsules};
const sweep_group_tests sweep_group_avx2 = {sweep_triangles, sweep_boxes};

#endif

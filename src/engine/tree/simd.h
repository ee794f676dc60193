// The instruction sets that the tree walk is compiled for. All give the same answers.
#pragma once

#include <stdbool.h>

typedef enum { SIMD_BASELINE, SIMD_AVX2, SIMD_AVX512 } simd_level;
#define SIMD_LEVELS (SIMD_AVX512 + 1)

bool simd_supported(simd_level level);
simd_level simd_best(void);
// "baseline", "avx2" or "avx512".
const char *simd_name(simd_level level);

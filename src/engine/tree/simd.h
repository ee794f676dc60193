// The instruction sets that the tree walk is compiled for. All give the same answers.
#pragma once

#include <stdbool.h>

typedef enum { SIMD_BASELINE, SIMD_AVX2 } simd_level;

bool simd_supported(simd_level level);
simd_level simd_best(void);
// "baseline" or "avx2".
const char *simd_name(simd_level level);

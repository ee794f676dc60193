#include "engine/tree/simd.h"

bool simd_supported(simd_level level) {
#if defined(__x86_64__)
    if (level == SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("popcnt") &&
               __builtin_cpu_supports("bmi2");
    if (level == SIMD_AVX512)
        return simd_supported(SIMD_AVX2) && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
#endif
    return level == SIMD_BASELINE;
}

simd_level simd_best(void) {
#if defined(__x86_64__)
    // Processors from before VBMI2, such as Skylake, lower their clock for AVX-512, which would slow the game too.
    if (simd_supported(SIMD_AVX512) && __builtin_cpu_supports("avx512vbmi2"))
        return SIMD_AVX512;
#endif
    return simd_supported(SIMD_AVX2) ? SIMD_AVX2 : SIMD_BASELINE;
}

const char *simd_name(simd_level level) {
    return level == SIMD_AVX512 ? "avx512" : level == SIMD_AVX2 ? "avx2" : "baseline";
}

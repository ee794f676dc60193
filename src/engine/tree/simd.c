#include "engine/tree/simd.h"

bool simd_supported(simd_level level) {
#if defined(__x86_64__)
    if (level == SIMD_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("popcnt") &&
               __builtin_cpu_supports("bmi2");
#endif
    return level == SIMD_BASELINE;
}

simd_level simd_best(void) {
    return simd_supported(SIMD_AVX2) ? SIMD_AVX2 : SIMD_BASELINE;
}

const char *simd_name(simd_level level) {
    return level == SIMD_AVX2 ? "avx2" : "baseline";
}

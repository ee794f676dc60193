// Four floats in a register: SSE2, NEON, or on any other target whatever the compiler makes of its vector types.
#pragma once

#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

static inline float4 float4_all(float x) {
    return (float4){x, x, x, x};
}

static inline float4 float4_load(const void *from) {
    float4 v;
    memcpy(&v, from, sizeof v);
    return v;
}

static inline float4 float4_abs(float4 v) {
    return (float4)((int4)v & INT32_MAX);
}

// Of the first three elements.
static inline float float4_sum3(float4 v) {
    return v[0] + v[1] + v[2];
}

// From `yes` where a comparison was true, else from `no`.
static inline float4 float4_select(int4 condition, float4 yes, float4 no) {
    return (float4)((condition & (int4)yes) | (~condition & (int4)no));
}

// Four of the eight elements of `a` and `b`, by constant numbers.
#if defined(__clang__)
#define FLOAT4_PICK(a, b, i, j, k, l) __builtin_shufflevector(a, b, i, j, k, l)
#else
#define FLOAT4_PICK(a, b, i, j, k, l) __builtin_shuffle(a, b, (int4){i, j, k, l})
#endif

// Two elements of `a`, then two of `b`.
#define float4_shuffle(a, b, i, j, k, l) FLOAT4_PICK(a, b, i, j, 4 + (k), 4 + (l))

#if defined(__x86_64__)

static inline float4 float4_min(float4 a, float4 b) {
    return _mm_min_ps(a, b);
}

static inline float4 float4_max(float4 a, float4 b) {
    return _mm_max_ps(a, b);
}

static inline float4 float4_sqrt(float4 v) {
    return _mm_sqrt_ps(v);
}

// The fourth element is 0.
static inline float4 float4_from(const double v[3]) {
    return _mm_movelh_ps(_mm_cvtpd_ps(_mm_set_pd(v[1], v[0])), _mm_cvtpd_ps(_mm_set_sd(v[2])));
}

// One bit for each true element of a comparison.
static inline unsigned int4_bits(int4 condition) {
    return (unsigned)_mm_movemask_ps((float4)condition);
}

#elif defined(__aarch64__)

static inline float4 float4_min(float4 a, float4 b) {
    return vminnmq_f32(a, b);
}

static inline float4 float4_max(float4 a, float4 b) {
    return vmaxnmq_f32(a, b);
}

static inline float4 float4_sqrt(float4 v) {
    return vsqrtq_f32(v);
}

static inline float4 float4_from(const double v[3]) {
    return (float4){(float)v[0], (float)v[1], (float)v[2], 0};
}

static inline unsigned int4_bits(int4 condition) {
    return (unsigned)vaddvq_s32(condition & (int4){1, 2, 4, 8});
}

#else

static inline float4 float4_min(float4 a, float4 b) {
    return float4_select(a < b, a, b);
}

static inline float4 float4_max(float4 a, float4 b) {
    return float4_select(a > b, a, b);
}

static inline float4 float4_sqrt(float4 v) {
    return (float4){__builtin_sqrtf(v[0]), __builtin_sqrtf(v[1]), __builtin_sqrtf(v[2]), __builtin_sqrtf(v[3])};
}

static inline float4 float4_from(const double v[3]) {
    return (float4){(float)v[0], (float)v[1], (float)v[2], 0};
}

static inline unsigned int4_bits(int4 condition) {
    int4 bits = condition & (int4){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

#endif

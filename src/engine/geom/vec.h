// Vectors and bounds. 2D and 3D share them: in 2D, z is 0.
#pragma once

#include <float.h>
#include <math.h>
#include <stdbool.h>

// Builds that would give other answers. Contraction cannot be seen from here: build with -ffp-contract=off.
#if defined(__FAST_MATH__) || FLT_EVAL_METHOD == 1 || FLT_EVAL_METHOD == 2
#error "the engine needs strict IEEE 754 arithmetic: no -ffast-math, and -msse2 -mfpmath=sse on 32-bit x86"
#endif
// `z = *p; *p = z + 1; return lanes * z;` is enough to show this one.
#if defined(__wasm_simd128__) && __clang_major__ < 16
#error "before version 16, clang moves v128.load64_splat past a store to the same address: drop -msimd128"
#endif

typedef union {
    struct {
        double x, y, z;
    };
    double axis[3];
} vec;

typedef struct {
    vec from, to;
} segment;

typedef struct {
    vec low, high;
} bounds;

// Hides a value from the optimiser. Given a constant, clang turns the comparisons below into the minimum or maximum
// instruction of Arm or WebAssembly, which picks the other one of 0 and -0.
static inline double opaque(double value) {
#if defined(__clang__) && defined(__wasm__)
    __asm__("" : "+r"(value));
#elif defined(__clang__) && defined(__aarch64__)
    __asm__("" : "+w"(value));
#endif
    return value;
}

// Unlike fmin and fmax, these need no call. The instruction is spelled out for SSE2, where gcc would often branch.
static inline double lesser(double a, double b) {
#if defined(__SSE2_MATH__) && !defined(__AVX__) && !defined(__clang__)
    __asm__("minsd %1, %0" : "+x"(a) : "xm"(b));
    return a;
#else
    return opaque(a) < opaque(b) ? a : b;
#endif
}

static inline double greater(double a, double b) {
#if defined(__SSE2_MATH__) && !defined(__AVX__) && !defined(__clang__)
    __asm__("maxsd %1, %0" : "+x"(a) : "xm"(b));
    return a;
#else
    return opaque(a) > opaque(b) ? a : b;
#endif
}

static inline vec vec_of(double x, double y, double z) {
    return (vec){{x, y, z}};
}

static inline vec vec_add(vec a, vec b) {
    return vec_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline vec vec_sub(vec a, vec b) {
    return vec_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline vec vec_scale(vec a, double s) {
    return vec_of(a.x * s, a.y * s, a.z * s);
}

// a + b * s
static inline vec vec_step(vec a, vec b, double s) {
    return vec_add(a, vec_scale(b, s));
}

static inline vec vec_lerp(vec a, vec b, double t) {
    return vec_step(a, vec_sub(b, a), t);
}

static inline vec vec_min(vec a, vec b) {
    return vec_of(lesser(a.x, b.x), lesser(a.y, b.y), lesser(a.z, b.z));
}

static inline vec vec_max(vec a, vec b) {
    return vec_of(greater(a.x, b.x), greater(a.y, b.y), greater(a.z, b.z));
}

static inline vec vec_abs(vec a) {
    return vec_of(fabs(a.x), fabs(a.y), fabs(a.z));
}

static inline double vec_dot(vec a, vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec vec_cross(vec a, vec b) {
    return vec_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline double vec_length(vec a) {
    return sqrt(vec_dot(a, a));
}

// The largest component, by magnitude.
static inline double vec_reach(vec a) {
    return greater(fabs(a.x), greater(fabs(a.y), fabs(a.z)));
}

static inline bool vec_equal(vec a, vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline bounds bounds_union(bounds a, bounds b) {
    return (bounds){vec_min(a.low, b.low), vec_max(a.high, b.high)};
}

static inline vec vec_negate(vec a) {
    return vec_sub(vec_of(0, 0, 0), a); // Unlike -a, this gives no negative zero.
}

static inline vec vec_divide(vec a, double s) {
    return vec_of(a.x / s, a.y / s, a.z / s);
}

// Of length 1, however short or long `a` is. Zero stays zero.
static inline vec vec_unit(vec a) {
    double square = vec_dot(a, a);
    if (square > 1e-200 && square < 1e200)
        return vec_divide(a, sqrt(square));
    double reach = vec_reach(a);
    if (reach == 0)
        return a;
    a = vec_divide(a, reach);
    return vec_divide(a, vec_length(a));
}

static inline vec vec_along(int axis, double length) {
    return vec_of(axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0);
}

// The axis of the largest component by magnitude, the lowest among equals.
static inline int vec_major_axis(vec a) {
    a = vec_abs(a);
    return (a.x < greater(a.y, a.z)) * (1 + (a.y < a.z));
}

// In 2D: turned a quarter clockwise, which takes a segment's direction to its front.
static inline vec vec_right(vec a) {
    return vec_of(a.y, 0 - a.x, 0);
}

static inline double clamped(double value, double low, double high) {
    return lesser(greater(value, low), high);
}

// For the few functions that must be compiled once for each constant `dim`.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

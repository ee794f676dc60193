// The arithmetic of geom/vec.h on several doubles side by side, operation for operation, so that each lane rounds as
// it does there. The file that includes it first defines:
//
//     WIDE                            how many doubles the type `wide`, and how many int64 `wide_mask`, holds
//     wide_min, wide_max, wide_sqrt   as lesser, greater and sqrt
//     wide_select                     from its second argument where a comparison was true, else from its third
#pragma once

#include <string.h>

#include "engine/geom/ray_group.h"

typedef struct {
    wide x, y, z;
} wide3;

#define WIDE_ZERO ((wide){0})

ALWAYS_INLINE wide wide_all(double value) {
    return value - WIDE_ZERO;
}

ALWAYS_INLINE wide wide_load(const double *from) {
    wide v;
    memcpy(&v, from, sizeof v);
    return v;
}

ALWAYS_INLINE void wide_store(void *to, wide v) {
    memcpy(to, &v, sizeof v);
}

ALWAYS_INLINE wide wide_abs(wide v) {
    return (wide)((wide_mask)v & INT64_MAX);
}

// `v`, negated where `sign` is negative.
ALWAYS_INLINE wide wide_flip(wide v, wide sign) {
    return (wide)((wide_mask)v ^ ((wide_mask)sign & INT64_MIN));
}

// `v` where a comparison was true, else 0.
ALWAYS_INLINE wide wide_where(wide_mask condition, wide v) {
    return (wide)(condition & (wide_mask)v);
}

// As clamped.
ALWAYS_INLINE wide wide_clamped(wide v, wide low, wide high) {
    return wide_min(wide_max(v, low), high);
}

ALWAYS_INLINE bool wide_any(wide_mask condition) {
    int64_t any = 0;
    for (int lane = 0; lane < WIDE; lane++)
        any |= condition[lane];
    return any;
}

ALWAYS_INLINE wide3 wide3_load(const vec_column *c, size_t row) {
    return (wide3){wide_load(c->x + row), wide_load(c->y + row), wide_load(c->z + row)};
}

ALWAYS_INLINE void wide3_store(vec_column *c, size_t row, wide3 v) {
    wide_store(c->x + row, v.x);
    wide_store(c->y + row, v.y);
    wide_store(c->z + row, v.z);
}

ALWAYS_INLINE wide3 wide3_select(wide_mask condition, wide3 yes, wide3 no) {
    return (wide3){wide_select(condition, yes.x, no.x), wide_select(condition, yes.y, no.y),
                   wide_select(condition, yes.z, no.z)};
}

ALWAYS_INLINE wide3 wide3_where(wide_mask condition, wide3 v) {
    return (wide3){wide_where(condition, v.x), wide_where(condition, v.y), wide_where(condition, v.z)};
}

ALWAYS_INLINE wide3 wide3_abs(wide3 a) {
    return (wide3){wide_abs(a.x), wide_abs(a.y), wide_abs(a.z)};
}

ALWAYS_INLINE wide3 wide3_scale(wide3 a, wide s) {
    return (wide3){a.x * s, a.y * s, a.z * s};
}

ALWAYS_INLINE wide3 wide3_divide(wide3 a, wide s) {
    return (wide3){a.x / s, a.y / s, a.z / s};
}

ALWAYS_INLINE wide3 wide3_add(wide3 a, wide3 b) {
    return (wide3){a.x + b.x, a.y + b.y, a.z + b.z};
}

ALWAYS_INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

ALWAYS_INLINE wide3 wide3_step(wide3 a, wide3 b, wide s) {
    return (wide3){a.x + b.x * s, a.y + b.y * s, a.z + b.z * s};
}

ALWAYS_INLINE wide wide3_dot(wide3 a, wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

ALWAYS_INLINE wide3 wide3_cross(wide3 a, wide3 b) {
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

ALWAYS_INLINE wide wide3_reach(wide3 a) {
    return wide_max(wide_abs(a.x), wide_max(wide_abs(a.y), wide_abs(a.z)));
}

// As vec_unit, in the lanes where that needs no rescaling. It takes the others out of `valid`.
ALWAYS_INLINE wide3 wide3_unit(wide3 a, wide_mask *valid) {
    wide square = wide3_dot(a, a), length = wide_sqrt(square);
    *valid &= (square > 1e-200) & (square < 1e200);
    return (wide3){a.x / length, a.y / length, a.z / length};
}

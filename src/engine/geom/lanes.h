// Two doubles side by side, which every 64-bit processor can work on at once. Each lane rounds as a double does, so
// results are the same everywhere. Used where a branch for each element would be mispredicted.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/geom/vec.h"

typedef double lanes __attribute__((vector_size(16), aligned(8)));
typedef int64_t lane_mask __attribute__((vector_size(16), aligned(8)));

// Two vectors.
typedef struct {
    lanes x, y, z;
} vec_lanes;

static inline lanes lanes_of(double value) {
    return (lanes){value, value};
}

static inline lanes lanes_select(lane_mask mask, lanes yes, lanes no) {
    return (lanes)(((lane_mask)yes & mask) | ((lane_mask)no & ~mask));
}

static inline lanes lanes_min(lanes a, lanes b) {
#ifdef __SSE2__
    return __builtin_ia32_minpd(a, b);
#else
    return lanes_select(a < b, a, b);
#endif
}

static inline lanes lanes_max(lanes a, lanes b) {
#ifdef __SSE2__
    return __builtin_ia32_maxpd(a, b);
#else
    return lanes_select(a > b, a, b);
#endif
}

static inline lanes lanes_abs(lanes a) {
    return (lanes)((lane_mask)a & INT64_MAX);
}

static inline lanes lanes_sqrt(lanes a) {
#ifdef __SSE2__
    return __builtin_ia32_sqrtpd(a);
#else
    return (lanes){sqrt(a[0]), sqrt(a[1])};
#endif
}

static inline double lanes_least(lanes a) {
    return lesser(a[0], a[1]);
}

static inline double lanes_greatest(lanes a) {
    return greater(a[0], a[1]);
}

static inline vec_lanes side_by_side(vec a, vec b) {
    return (vec_lanes){{a.x, b.x}, {a.y, b.y}, {a.z, b.z}};
}

static inline vec_lanes lanes_scale(vec_lanes a, lanes s) {
    return (vec_lanes){a.x * s, a.y * s, a.z * s};
}

static inline lanes lanes_dot(const vec_lanes *a, vec b) {
    return a->x * b.x + a->y * b.y + a->z * b.z;
}

static inline lanes lanes_inner(vec_lanes a, vec_lanes b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec_lanes lanes_cross(vec_lanes a, vec b) {
    return (vec_lanes){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// a + b * s
static inline vec_lanes lanes_step(vec_lanes a, vec b, lanes s) {
    return (vec_lanes){a.x + s * b.x, a.y + s * b.y, a.z + s * b.z};
}

static inline vec lanes_vec(const vec_lanes *a, size_t lane) {
    const double *parts = (const double *)a + lane;
    return vec_of(parts[0], parts[2], parts[4]);
}

// The greatest of a run of values that come two at a time, and its place.
typedef struct {
    lanes value, place, next_place;
} ranking;

static inline ranking ranking_start(void) {
    return (ranking){lanes_of(-INFINITY), lanes_of(0), {0, 1}};
}

static inline void ranking_add(ranking *r, lanes values) {
    r->place = lanes_max(r->place, (lanes)((lane_mask)r->next_place & (values > r->value)));
    r->value = lanes_max(values, r->value);
    r->next_place += 2;
}

static inline double ranking_value(const ranking *r) {
    return lanes_greatest(r->value);
}

static inline size_t ranking_place(const ranking *r) {
    lanes swapped = {r->value[1], r->value[0]}, other = {r->place[1], r->place[0]};
    return (size_t)(int64_t)lanes_select(swapped > r->value, other, r->place)[0];
}

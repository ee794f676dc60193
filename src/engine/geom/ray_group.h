// Many rays at once, each against a triangle, box or capsule of its own, in vector registers and without a branch.
//
// These answer only the plain cases: a clean miss, or a clean entry from outside. They then give the very bits that
// geom/pair.h gives. Whatever turns on a rule (an edge, a graze, a start inside or near the surface) they leave to it.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/geom/vec.h"

#define RAY_GROUP 32

typedef struct {
    _Alignas(64) double x[RAY_GROUP];
    double y[RAY_GROUP], z[RAY_GROUP];
} vec_column;

typedef enum { RAY_UNDECIDED = 0, RAY_MISSES = 1, RAY_HITS = 2, RAY_HITS_BACK = 6 } ray_outcome;

// Rows past the count are computed and ignored, so they must hold some numbers: zero the group before its first use.
typedef struct {
    vec_column from, to;
    vec_column corner[3]; // A triangle's corners, a box's centre and half sizes, or a capsule's two ends.
    union {
        double tolerance[RAY_GROUP]; // For a triangle.
        double radius[RAY_GROUP];    // For a capsule.
    };

    int64_t outcome[RAY_GROUP]; // A ray_outcome. The rest are set for a hit.
    double t[RAY_GROUP], exit[RAY_GROUP];
    vec_column point, normal, exit_normal;
} ray_group;

typedef void ray_group_test(ray_group *g, size_t count);

typedef struct {
    ray_group_test *triangles, *boxes, *capsules;
} ray_group_tests;

// All but the first exist only on x86-64.
extern const ray_group_tests ray_group_baseline, ray_group_avx2, ray_group_avx512;

static inline void vec_column_set(vec_column *c, size_t row, vec v) {
    c->x[row] = v.x;
    c->y[row] = v.y;
    c->z[row] = v.z;
}

static inline vec vec_column_get(const vec_column *c, size_t row) {
    return vec_of(c->x[row], c->y[row], c->z[row]);
}

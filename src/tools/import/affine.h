// A linear map and a shift: a node's place in a scene, or a tile's in a map.
#pragma once

#include "engine/geom/vec.h"

typedef struct {
    vec axis[3]; // The images of the three axes.
    vec origin;
} affine;

static inline affine affine_scaling(double x, double y, double z) {
    return (affine){.axis = {vec_of(x, 0, 0), vec_of(0, y, 0), vec_of(0, 0, z)}};
}

static inline affine affine_shift(vec by) {
    affine shift = affine_scaling(1, 1, 1);
    shift.origin = by;
    return shift;
}

static inline vec affine_direction(const affine *a, vec v) {
    return vec_step(vec_step(vec_scale(a->axis[0], v.x), a->axis[1], v.y), a->axis[2], v.z);
}

static inline vec affine_point(const affine *a, vec v) {
    return vec_add(affine_direction(a, v), a->origin);
}

// First `inner`, then `outer`.
static inline affine affine_compose(affine outer, affine inner) {
    affine both = {.origin = affine_point(&outer, inner.origin)};
    for (int i = 0; i < 3; i++)
        both.axis[i] = affine_direction(&outer, inner.axis[i]);
    return both;
}

// Negative for a mirror image.
static inline double affine_determinant(const affine *a) {
    return vec_dot(vec_cross(a->axis[0], a->axis[1]), a->axis[2]);
}

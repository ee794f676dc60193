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

// The turn of a quaternion (x, y, z, w), which need not be of unit length. One of length 0 is no turn.
static inline affine affine_quaternion(const double q[4]) {
    vec axis = vec_of(q[0], q[1], q[2]);
    double norm = vec_dot(axis, axis) + q[3] * q[3];
    affine turn = affine_scaling(1, 1, 1);
    for (int i = 0; norm > 0 && i < 3; i++) {
        vec across = vec_scale(vec_cross(axis, turn.axis[i]), 2 / norm);
        turn.axis[i] = vec_add(vec_step(turn.axis[i], across, q[3]), vec_cross(axis, across));
    }
    return turn;
}

// From a 4 x 4 matrix, column by column.
static inline affine affine_columns(const double m[16]) {
    return (affine){{vec_of(m[0], m[1], m[2]), vec_of(m[4], m[5], m[6]), vec_of(m[8], m[9], m[10])},
                    vec_of(m[12], m[13], m[14])};
}

// A turn in the xy plane, from +x towards +y.
static inline affine affine_turn(double degrees) {
    degrees = fmod(degrees, 360);
    double c = cos(degrees * M_PI / 180), s = sin(degrees * M_PI / 180);
    if (fmod(degrees, 90) == 0) { // Exact, so that turned boxes stay flush.
        c = round(c);
        s = round(s);
    }
    return (affine){.axis = {vec_of(c, s, 0), vec_of(-s, c, 0), vec_of(0, 0, 1)}};
}

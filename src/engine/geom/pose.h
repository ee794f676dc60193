// Where a shape stands: scaled, then turned, then moved.
#pragma once

#include "engine/geom/vec.h"

// 3D: a unit quaternion. 2D: w is the cosine, z the sine and x the angle as it was given.
typedef struct {
    double x, y, z, w;
} rotation;

#define ROTATION_NONE ((rotation){0, 0, 0, 1})

// The images of the three axes under a rotation.
typedef struct {
    vec axis[3];
} basis;

typedef struct {
    vec position;
    rotation rotation;
    double scale; // Above 0.
} pose;

// The same bits on every processor, which the C library's sin and cos do not give.
rotation rotation_from_angle(double radians);
// False for a quaternion of length 0. The result, given again, comes back with the same bits.
bool rotation_from_quaternion(double x, double y, double z, double w, rotation *out);
// From a at t = 0 towards b by the shorter arc: linear in the angle in 2D, where a half turn goes the positive way,
// and normalised linear in 3D.
rotation rotation_between(rotation a, rotation b, double t, int dim);
basis rotation_basis(rotation r, int dim);

static inline bool rotation_turns(rotation r) {
    return r.x != 0 || r.y != 0 || r.z != 0;
}

static inline bool rotation_equal(rotation a, rotation b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}

// In 2D, this negates both the angle and its sine.
static inline rotation rotation_inverse(rotation r) {
    return (rotation){0 - r.x, 0 - r.y, 0 - r.z, r.w};
}

// The rotation `inner`, then `outer`.
static inline rotation rotation_compose(rotation outer, rotation inner, int dim) {
    if (!rotation_turns(inner))
        return outer;
    if (!rotation_turns(outer))
        return inner;
    if (dim == 2)
        return rotation_from_angle(outer.x + inner.x);
    rotation a = outer, b = inner, both = outer;
    rotation_from_quaternion(a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y, //
                             a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z, //
                             a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x, //
                             a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z, &both);
    return both;
}

static inline vec basis_apply(const basis *b, vec v) {
    return vec_step(vec_step(vec_scale(b->axis[0], v.x), b->axis[1], v.y), b->axis[2], v.z);
}

static inline vec basis_unapply(const basis *b, vec v) {
    return vec_of(vec_dot(b->axis[0], v), vec_dot(b->axis[1], v), vec_dot(b->axis[2], v));
}

// A pose made ready to transform many points. Without turn or scale it only adds the position, so it is exact.
typedef struct {
    vec position;
    double scale;
    bool turned;
    basis axes; // Set only if turned.
} frame;

static inline void frame_init(frame *f, const pose *p, int dim) {
    f->position = p->position;
    // With less, products of the coordinates that a far point has in the frame would overflow.
    f->scale = greater(p->scale, 1e-50);
    f->turned = rotation_turns(p->rotation);
    if (f->turned)
        f->axes = rotation_basis(p->rotation, dim);
}

static inline vec frame_turn(const frame *f, vec direction) {
    return f->turned ? basis_apply(&f->axes, direction) : direction;
}

static inline vec frame_unturn(const frame *f, vec direction) {
    return f->turned ? basis_unapply(&f->axes, direction) : direction;
}

static inline vec frame_to_world(const frame *f, vec point) {
    return vec_add(f->position, frame_turn(f, vec_scale(point, f->scale)));
}

static inline vec frame_to_local(const frame *f, vec point) {
    vec v = frame_unturn(f, vec_sub(point, f->position));
    return f->scale == 1 ? v : vec_of(v.x / f->scale, v.y / f->scale, v.z / f->scale);
}

// The frame of a part that has the frame `inner` within `outer`.
void frame_compose(frame *out, const frame *outer, const frame *inner);
// World bounds that hold the local bounds.
bounds frame_bounds(const frame *f, bounds local);

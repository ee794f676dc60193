// One convex piece, standing in the world: what the pair queries in geom/pair.h work on.
#pragma once

#include <stddef.h>

#include "engine/base/stop_signal.h"
#include "engine/geom/pose.h"

// The convex hull of some points. Immutable.
typedef struct hull hull;

// Takes one point or more; repeated, inner, collinear and coplanar ones are fine. NULL if memory ran out.
hull *hull_create(const vec *points, size_t count, int dim);
// The same, and NULL too if it is interrupted.
hull *hull_create_until(const vec *points, size_t count, int dim, const stop_signal *stop);
void hull_destroy(hull *h);

typedef enum { CONVEX_BOX, CONVEX_SPHERE, CONVEX_CAPSULE, CONVEX_HULL, CONVEX_FACET } convex_kind;

typedef struct {
    convex_kind kind;
    double radius;    // Sphere and capsule, scaled; else 0.
    vec half;         // Box, scaled.
    vec corner[3];    // In the world: a sphere's centre, a capsule's two ends, a facet's `dim` corners.
    const hull *hull; // Hull.
    frame frame;      // Box and hull.
} convex;

static inline void convex_box(convex *out, vec half, const frame *f) {
    out->kind = CONVEX_BOX;
    out->radius = 0;
    out->half = vec_scale(half, f->scale);
    out->frame = *f;
}

// Radius 0 is a point.
static inline void convex_sphere(convex *out, double radius, const frame *f) {
    out->kind = CONVEX_SPHERE;
    out->radius = radius * f->scale;
    out->corner[0] = f->position;
}

static inline void convex_capsule(convex *out, vec a, vec b, double radius, const frame *f) {
    out->kind = CONVEX_CAPSULE;
    out->radius = radius * f->scale;
    out->corner[0] = frame_to_world(f, a);
    out->corner[1] = frame_to_world(f, b);
}

static inline void convex_hull(convex *out, const hull *h, const frame *f) {
    out->kind = CONVEX_HULL;
    out->radius = 0;
    out->hull = h;
    out->frame = *f;
}

// A piece of a surface: a triangle in 3D, a segment in 2D. `corners` are `dim` points in the frame.
static inline void convex_facet(convex *out, const vec *corners, const frame *f, int dim) {
    out->kind = CONVEX_FACET;
    out->radius = 0;
    for (int i = 0; i < dim; i++)
        out->corner[i] = frame_to_world(f, corners[i]);
}

// How many of `corner` are set.
static inline int convex_corner_count(const convex *c, int dim) {
    return c->kind == CONVEX_SPHERE ? 1 : c->kind == CONVEX_CAPSULE ? 2 : c->kind == CONVEX_FACET ? dim : 0;
}

// Tight, but for float64 rounding.
bounds convex_bounds(const convex *c, int dim);
// The same, but in a short time whatever the piece: those of a turned hull of very many corners are loose.
bounds convex_quick_bounds(const convex *c, int dim);

size_t hull_corner_count(const hull *h);
// The radius of the largest ball that a hull holds about the mean of its corners, which `centre` is set to.
double hull_inner_ball(const hull *h, vec *centre);

// What a piece adds to the time of a test, in corners: a hull's are all looked at, many times over.
static inline size_t convex_weight(const convex *c) {
    return c->kind == CONVEX_HULL ? hull_corner_count(c->hull) : 0;
}

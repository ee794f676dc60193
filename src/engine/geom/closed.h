// Closed forms for the common pairs. Each answers the plain cases, and leaves those that turn on the tolerance, a seam
// or a degenerate shape to the general routine, so that those rules are written once.
#pragma once

#include "engine/geom/general.h"
#include "engine/geom/round.h"

// The closed forms multiply squares of lengths, which must not underflow.
#define LEAST_RADIUS 1e-20

typedef enum { SWEEP_MISS, SWEEP_HIT, SWEEP_UNSURE } verdict;

// The arguments are those of sweep_convex. A round shape is a sphere or capsule, and a round target may also be a
// facet in 2D. For all but the last, the two radii add up to more than twice the tolerance.
verdict sweep_round_box(const convex *shape, const segment *path, const convex *box, double tolerance, double limit,
                        int dim, head_start *lead, contact *out);
verdict sweep_round_hull(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                         head_start *lead, contact *out);
verdict sweep_round_round(const convex *shape, const segment *path, const convex *target, double tolerance,
                          double limit, int dim, contact *out);
verdict sweep_round_triangle(const convex *shape, const segment *path, const convex *triangle, double tolerance,
                             double limit, contact *out);
// A box against a box or facet.
verdict sweep_box(const convex *box, const segment *path, const convex *target, double tolerance, double limit, int dim,
                  contact *out);

// As separation_convex, but NAN where unsure. If the gap is above `enough`, any number above that may be returned.
double separation_closed(const convex *shape, vec position, const convex *target, double enough, int dim, contact *out);

// From the first end of a sphere, capsule or 2D facet to its second.
static inline vec round_axis(const convex *c) {
    return vec_sub(c->corner[c->kind != CONVEX_SPHERE], c->corner[0]);
}

// Whether a touch at t, `offset` from the nearest point of the cores' difference, goes on to sink in.
static inline verdict judge_touch(vec offset, vec motion, double t, double radius, double tolerance) {
    if (vec_dot(offset, motion) >= 0)
        return t == 0 ? SWEEP_MISS : SWEEP_UNSURE;
    return passes_within(offset, motion, 1 - t, radius - tolerance) ? SWEEP_HIT : SWEEP_UNSURE;
}

// A sphere or capsule against one triangle, sphere or capsule, many times over.
//
// A move tests the same few pairs again and again, mostly while they touch. The closed forms of geom/pair.h start
// afresh each time, and hand touching pairs to the general routine. Here a pair is prepared once, and a sweep is
// Newton's method on the gap. The gap is a convex function of time, so no step overshoots, and a face takes one step.
#pragma once

#include "engine/geom/closed.h"

typedef enum { PAIR_OTHER, PAIR_TRIANGLE, PAIR_SEGMENT } round_pair_kind;

// The shape's axis against the target's core. Positions are measured from the target's first corner.
typedef struct {
    round_pair_kind kind; // The rest is not set for PAIR_OTHER, which is left to geom/pair.h.
    double radius;        // Of the two together.
    double target_radius;
    vec origin, first_end, axis; // The target's first corner, and the shape's axis as it stands at the origin.
    vec corner[3];               // The first is zero. A segment has two.
    vec normal;                  // A triangle's, of unit length.
    vec beyond[3];               // In its plane, pointing out of the edge that starts at each corner.
} round_pair;

void round_pair_init(round_pair *pair, const convex *shape, const convex *target, double tolerance, int dim);

// As separation_convex, but NAN where the axis is in or next to the target's core, which leaves no normal.
double round_pair_gap(const round_pair *pair, vec position, contact *out);
// As sweep_convex. `start` and `gap` are the separation at the start of the path.
verdict round_pair_sweep(const round_pair *pair, const segment *path, const contact *start, double gap,
                         double tolerance, double limit, contact *out);

// The pair queries by the general routine alone. The closed forms fall back on these, and are tested against them.
#pragma once

#include "engine/geom/pair.h"

// Two routines may put one touch at slightly different times, and which of them answers must not depend on the limit.
#define LIMIT_PADDING 1e-3

static inline double padded_limit(double limit) {
    return lesser(limit + LIMIT_PADDING, 1);
}

// What a closed form has found out before giving up: that there is no touch before t, and roughly which way, in the
// target's frame, its normal points. All zero for nothing.
typedef struct {
    double t;
    vec direction;
} head_start;

bool sweep_general_from(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                        int dim, const head_start *lead, contact *out);
bool sweep_general(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                   int dim, contact *out);
double separation_general(const convex *shape, vec position, const convex *target, int dim, contact *out);

// The pair queries by the general routine alone. The closed forms fall back on these, and are tested against them.
#pragma once

#include "geom/pair.h"

// Two routines may put one touch at slightly different times, and which of them answers must not depend on the limit.
static inline double padded_limit(double limit) {
    return lesser(limit + 1e-3, 1);
}

bool sweep_general(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                   int dim, contact *out);
double separation_general(const convex *shape, vec position, const convex *target, int dim, contact *out);

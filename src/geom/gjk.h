// The general routine, for any pair: Gilbert-Johnson-Keerthi outside the difference, an expanding polytope inside.
#pragma once

#include "geom/minkowski.h"

typedef struct {
    int count;
    vertex corner[4];
    double weight[4]; // Of the nearest point.
} simplex;

// Carries a point from `start` along `motion` until it is within `reach` of the difference, for t up to `limit`.
// Leaves the simplex at the feature met. With no motion and an infinite reach it measures the distance.
cast_result gjk_cast(const difference *d, vec start, vec motion, double reach, double limit, simplex *s, touch *out);

// The depth of a point that gjk_cast left inside the simplex or on it, with the way out. Given a `threshold` that is
// not NAN, it stops once it knows which side of that the depth is on.
double epa_depth(const difference *d, vec point, const simplex *s, double threshold, vec *normal);

// The signed distance from a point to the difference.
void gjk_separation(const difference *d, vec point, touch *out);

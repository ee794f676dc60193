// The general routine, for any pair: Gilbert-Johnson-Keerthi outside the difference, an expanding polytope inside.
#pragma once

#include "engine/geom/minkowski.h"

typedef struct {
    int count;
    vertex corner[4];
    double weight[4]; // Of the nearest point.
} simplex;

// Starts a search at the corner that lies farthest in a direction.
static inline void simplex_init(simplex *s, const difference *d, vec direction) {
    s->count = 1;
    for (int i = 0; i < 4; i++)
        s->weight[i] = i == 0;
    s->corner[0] = difference_support(d, direction);
}

// Carries a point from `start` along `motion` until it is within `reach` of the difference, for t up to `limit`.
// Takes the simplex from where it is to the feature met.
cast_result gjk_cast(const difference *d, vec start, vec motion, double reach, double limit, simplex *s, touch *out);

// The distance from a point to the difference; 0 inside. The touch is set as by a cast that starts within reach.
static inline void gjk_distance(const difference *d, vec point, simplex *s, touch *out) {
    simplex_init(s, d, point);
    gjk_cast(d, point, vec_of(0, 0, 0), INFINITY, 0, s, out);
}

// The depth of a point that gjk_distance left inside the simplex or on it, with the way out. Given a `threshold` that
// is not NAN, it stops once it knows which side of that the depth is on.
double epa_depth(const difference *d, vec point, const simplex *s, double threshold, vec *normal);

// The signed distance from a point to the difference.
void gjk_separation(const difference *d, vec point, touch *out);

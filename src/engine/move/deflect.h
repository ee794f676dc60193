// What becomes of a motion at the surfaces that a mover touches. Vectors only: nothing here knows of a world.
#pragma once

#include "engine/geom/vec.h"

// The points x with normal . x >= offset. The normal is a unit vector.
typedef struct {
    vec normal;
    double offset;
} halfspace;

// The point nearest to `wanted` that lies in every halfspace. Gives the number of planes that hold it there, or -1 if
// there is no such point.
int nearest_within(vec wanted, const halfspace *spaces, int count, vec *out);

typedef enum {
    SURFACE_WALL,   // Anything that cannot be stood on. Without an up, everything.
    SURFACE_GROUND, // A gentle slope.
    SURFACE_RISER   // A short steep face, or its edge under a round foot. It carries the mover, but only a step climbs
                    // it.
} surface_kind;

// Three surfaces hold a mover fast. The rest are room for those that it only brushes.
#define MAX_SURFACES 8

typedef struct {
    vec normal[MAX_SURFACES];
    surface_kind kind[MAX_SURFACES];
    int count;
} surfaces;

// Replaces a surface that faces the same way. With no room left, the oldest goes.
void surfaces_add(surfaces *touched, vec normal, surface_kind kind);

// The nearest motion that enters no surface. `holding` is the number of surfaces that it presses on.
vec deflect(vec motion, const surfaces *touched, int *holding);
// The same for a character: ground carries it without changing its course as seen from above, and nothing else lifts
// it.
vec deflect_upright(vec motion, const surfaces *touched, vec up);

// What is left of a vector without its part along a unit vector.
static inline vec vec_across(vec v, vec unit) {
    return vec_step(v, unit, -vec_dot(v, unit));
}

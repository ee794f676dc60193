// The inside of a hull, for this folder alone.
#pragma once

#include <stdint.h>

#include "geom/convex.h"

// The solid lies where normal . point <= offset.
typedef struct {
    vec normal;
    double offset;
} plane;

struct hull {
    size_t point_count, plane_count; // A point or a segment has no planes.
    const vec *points;
    const plane *planes;
    bounds extent;
    bool flat; // A polygon in 3D: planes 0 and 1 are its two sides, and the rest its rim.
};

// One block that holds copies of both arrays. NULL if memory ran out.
hull *hull_assemble(const vec *points, size_t point_count, const plane *planes, size_t plane_count);
// The hull of points in 3D, four of which, named by `seed`, are not in one plane. NULL if memory ran out.
hull *quickhull(const vec *points, size_t count, const size_t seed[4]);

// Shapes that are too thin for the tolerance. One that lies in the seam of two flush solids is no deeper than the
// tolerance in either, so no test of a pair can tell that it is inside the wall which they form.
#pragma once

#include "engine/geom/pair.h"

// Whether the shape may be at most four tolerances wide in some direction.
bool convex_is_thin(const convex *shape, double tolerance, int dim);

// Whether a thin shape, which touches all these pieces, is inside their union: no shift by one and a half tolerances
// takes it clear of them. `way_out` is tried first. It is set to the unit direction of a shift that does.
bool is_buried(const convex *shape, vec position, const convex *const *pieces, size_t count, double tolerance, int dim,
               vec *way_out);

// A short shift that takes a shape, which touches a solid, well into it. False if the solid is too thin for that.
bool shift_into(const convex *shape, vec position, const convex *solid, double tolerance, int dim, vec *shift);

// Sends each pair to its closed form, or else to the general routine.
#include "geom/pair.h"

#include "geom/general.h"

bool sweep_convex(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                  int dim, contact *out) {
    return sweep_general(shape, path, target, tolerance, limit, dim, out);
}

double separation_convex(const convex *shape, vec position, const convex *target, int dim, contact *out) {
    double gap = separation_general(shape, position, target, dim, out);
    out->inside = gap < 0;
    out->depth = gap < 0 ? -gap : 0;
    return gap;
}

bool overlap_convex(const convex *shape, vec position, const convex *target, double tolerance, int dim, contact *out) {
    return separation_convex(shape, position, target, dim, out) < -tolerance;
}

double nearest_convex(vec position, const convex *target, int dim, vec *point) {
    convex dot = {.kind = CONVEX_SPHERE};
    contact found;
    double gap = separation_convex(&dot, position, target, dim, &found);
    *point = gap > 0 ? found.point : position;
    return gap > 0 ? gap : 0;
}

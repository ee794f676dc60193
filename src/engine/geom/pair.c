// Sends each pair to its closed form, or else to the general routine.
#include "engine/geom/pair.h"

#include "engine/geom/closed.h"
#include "engine/geom/hull.h"

bool convex_is_flat(const convex *c, int dim) {
    if (c->kind == CONVEX_BOX)
        return box_is_flat(c->half, dim);
    if (c->kind == CONVEX_HULL)
        return c->hull->flat || c->hull->plane_count == 0;
    return c->kind == CONVEX_FACET || c->radius == 0;
}

static inline verdict sweep_closed(const convex *shape, const segment *path, const convex *target, double tolerance,
                                   double limit, int dim, head_start *lead, contact *out) {
    if (shape->kind == CONVEX_BOX && shape->radius == 0 && (target->kind == CONVEX_BOX || target->kind == CONVEX_FACET))
        return sweep_box(shape, path, target, tolerance, limit, dim, out);
    if ((shape->kind != CONVEX_SPHERE && shape->kind != CONVEX_CAPSULE) ||
        shape->radius + target->radius <= 2 * tolerance + LEAST_RADIUS)
        return SWEEP_UNSURE;
    if (target->kind == CONVEX_BOX)
        return sweep_round_box(shape, path, target, tolerance, limit, dim, lead, out);
    if (target->kind == CONVEX_HULL)
        return sweep_round_hull(shape, path, target, tolerance, limit, lead, out);
    if (target->kind == CONVEX_FACET && dim == 3)
        return sweep_round_triangle(shape, path, target, tolerance, limit, out);
    return sweep_round_round(shape, path, target, tolerance, limit, dim, out);
}

bool sweep_convex(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                  int dim, contact *out) {
    head_start lead = {0};
    verdict v = sweep_closed(shape, path, target, tolerance, padded_limit(limit), dim, &lead, out);
    return v == SWEEP_UNSURE ? sweep_general_from(shape, path, target, tolerance, limit, dim, &lead, out)
                             : v == SWEEP_HIT;
}

static double separation(const convex *shape, vec position, const convex *target, double enough, int dim,
                         contact *out) {
    double gap = separation_closed(shape, position, target, enough, dim, out);
    if (isnan(gap))
        gap = separation_general(shape, position, target, dim, out);
    out->inside = gap < 0;
    out->depth = gap < 0 ? -gap : 0;
    return gap;
}

double separation_convex(const convex *shape, vec position, const convex *target, int dim, contact *out) {
    return separation(shape, position, target, INFINITY, dim, out);
}

bool overlap_convex(const convex *shape, vec position, const convex *target, double tolerance, int dim, contact *out) {
    return separation(shape, position, target, -tolerance, dim, out) < -tolerance;
}

double nearest_convex(vec position, const convex *target, int dim, vec *point) {
    static const convex dot = {.kind = CONVEX_SPHERE};
    contact found;
    double gap = separation_convex(&dot, position, target, dim, &found);
    *point = gap > 0 ? found.point : position;
    return gap > 0 ? gap : 0;
}

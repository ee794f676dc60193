// A sweep hits if no shift of its whole path by the tolerance would clear the target. That one test covers both
// sinking into a solid and crossing a thin one.
#include "engine/geom/general.h"

#include "engine/geom/gjk.h"
#include "engine/geom/round.h"
#include "engine/geom/seam.h"

typedef struct {
    difference pair;
    vec start, motion;
    double tolerance, rounding;
} sweep;

// The usual proof of a hit between polytopes: just past the touch, the ray is deeper than the tolerance in the pyramid
// that the face it met forms with the far side of the difference.
static bool sinks_in_pyramid(const sweep *s, const touch *first, const simplex *met) {
    const difference *d = &s->pair;
    double t = first->t - 1.5 * s->tolerance / vec_dot(first->normal, s->motion);
    if (met->count != d->dim || t > 1)
        return false;
    vec point = vec_step(s->start, s->motion, t), corner[4];
    for (int i = 0; i < d->dim; i++)
        corner[i] = vec_sub(met->corner[i].at, point);
    corner[d->dim] = vec_sub(difference_support(d, vec_negate(first->normal)).at, point);
    bool deep = true;
    for (int i = 0, count = d->dim + 1; i < count; i++) {
        vec base = corner[(i + 1) % count], side = vec_sub(corner[(i + 2) % count], base);
        vec normal = d->dim == 2 ? vec_right(side) : vec_cross(side, vec_sub(corner[(i + 3) % 4], base));
        double depth = -vec_dot(base, normal), height = vec_dot(vec_sub(corner[i], base), normal);
        deep &= (depth * height > 0) & (depth * depth > s->tolerance * s->tolerance * vec_dot(normal, normal));
    }
    return deep;
}

// If false, `escape` is a direction in which the whole path comes clear. It is set only where the radius is small.
static bool sinks(const sweep *s, const touch *first, simplex *met, vec *escape) {
    const difference *d = &s->pair;
    touch deep;
    double shallow = d->radius - s->tolerance;
    *escape = first->normal;
    if (vec_dot(first->normal, s->motion) >= 0)
        return false;
    if (shallow > 0 ? passes_within(vec_scale(first->normal, first->distance), s->motion, 1 - first->t, shallow)
                    : sinks_in_pyramid(s, first, met))
        return true;
    if (difference_depth_along(d, vec_add(s->start, s->motion), first->normal) <= s->tolerance)
        return false;
    if (shallow > 0)
        return gjk_cast(d, s->start, s->motion, shallow, 1, met, &deep) != CAST_MISS;
    difference swept = *d;
    swept.trail = s->motion;
    swept.size += vec_reach(s->motion);
    gjk_distance(&swept, s->start, met, &deep);
    if (deep.distance > 16 * difference_rounding(&swept, s->start)) {
        *escape = deep.normal;
        return false;
    }
    return epa_depth(&swept, s->start, met, -shallow, escape) > -shallow;
}

// A shape as thin as the tolerance never sinks into a surface that it rests on, nor into either of two facets whose
// common edge it passes through. It still must not cross. One that lies right in the surface counts as in front.
static bool slips_through(const sweep *s, vec escape, touch *first) {
    const difference *d = &s->pair;
    vec normal;
    if (d->radius > s->tolerance || !core_flat_normal(&d->target, d->dim, &normal))
        return false;
    double below = difference_depth_along(d, s->start, normal);
    double above = difference_depth_along(d, s->start, vec_negate(normal));
    bool behind = below - above > 2 * s->rounding;
    double depth = behind ? above : below, width = above + below;
    normal = behind ? vec_negate(normal) : normal;
    double closing = -vec_dot(normal, s->motion);
    if (closing <= 0 ||
        depth + closing * first->t > greater(s->tolerance, lesser(width, 2 * s->tolerance)) + s->rounding)
        return false;
    if (width <= 2 * s->tolerance
            ? depth + closing <= width / 2 + s->rounding
            : depth + closing <= s->tolerance || difference_shape_width(d, escape) > 2 * s->tolerance)
        return false;
    first->normal = normal;
    return true;
}

// Stops a point that comes from behind a surface just short of it, so that its next sweep knows its side.
static void keep_side(const sweep *s, touch *first) {
    vec front;
    if (s->pair.radius > s->rounding || !core_flat_normal(&s->pair.target, s->pair.dim, &front))
        return;
    double closing = vec_dot(front, s->motion);
    if (closing > 0 && difference_shape_width(&s->pair, front) <= 4 * s->rounding)
        first->t = greater(0, first->t - 4 * s->rounding / closing);
}

// Rays meet an unturned box at its exact planes. A point on its edge that rounding left behind one of the faces there
// would make a ray that leaves from it hit the other.
static void snap_to_faces(const convex *box, double rounding, vec *point) {
    for (int i = 0; i < 3; i++) {
        double face =
            box->frame.position.axis[i] + copysign(box->half.axis[i], point->axis[i] - box->frame.position.axis[i]);
        if (fabs(point->axis[i] - face) <= rounding)
            point->axis[i] = face;
    }
}

bool sweep_general_from(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                        int dim, const head_start *lead, contact *out) {
    sweep s;
    difference *d = &s.pair;
    difference_init(d, shape, target, dim);
    s.start = difference_local(d, path->from);
    s.motion = difference_unturn(d, vec_sub(path->to, path->from));
    s.rounding = difference_rounding(d, vec_max(vec_abs(path->from), vec_abs(path->to)));
    s.tolerance = greater(tolerance, 4 * difference_rounding(d, s.start));

    simplex found;
    touch first;
    vec ahead = vec_step(s.start, s.motion, lead->t);
    simplex_init(&found, d, lead->t > 0 ? lead->direction : s.start);
    cast_result result = gjk_cast(d, ahead, s.motion, d->radius, padded_limit(limit) - lead->t, &found, &first);
    if (result == CAST_MISS)
        return false;
    first.t = lesser(first.t + lead->t, 1);
    if (result == CAST_WITHIN && lead->t == 0) {
        if (first.distance <= 16 * difference_rounding(d, s.start))
            gjk_separation(d, s.start, &first);
        if (d->radius - first.distance > s.tolerance) {
            difference_report(d, &first, out);
            out->inside = true;
            out->depth = d->radius - first.distance;
            return true;
        }
    }
    vec escape;
    bool on_seam = false;
    if (sinks(&s, &first, &found, &escape)) {
        vec touched = first.normal;
        on_seam = smooth_seam(d, vec_step(s.start, s.motion, first.t), s.motion, s.tolerance, &first);
        first.point = vec_step(first.point, vec_sub(touched, first.normal), d->target_radius);
    } else if (!slips_through(&s, escape, &first)) {
        return false;
    }
    keep_side(&s, &first);
    difference_report(d, &first, out);
    out->on_seam = on_seam;
    if (target->kind == CONVEX_BOX && !target->frame.turned)
        snap_to_faces(target, s.rounding, &out->point);
    return true;
}

bool sweep_general(const convex *shape, const segment *path, const convex *target, double tolerance, double limit,
                   int dim, contact *out) {
    return sweep_general_from(shape, path, target, tolerance, limit, dim, &(head_start){0}, out);
}

double separation_general(const convex *shape, vec position, const convex *target, int dim, contact *out) {
    difference d;
    touch found;
    difference_init(&d, shape, target, dim);
    gjk_separation(&d, difference_local(&d, position), &found);
    difference_report(&d, &found, out);
    return found.distance - d.radius;
}

// A sphere or capsule swept against a triangle, a segment or another of its kind.
#include "engine/geom/closed.h"
#include "engine/geom/rim.h"

// Everything is measured from the target's first corner. False if the shape stands still.
ALWAYS_INLINE bool rim_init(rim *r, const convex *shape, const segment *path, const convex *target) {
    r->start = vec_add(vec_sub(path->from, target->corner[0]), shape->corner[0]);
    r->axis = round_axis(shape);
    r->motion = vec_sub(path->to, path->from);
    r->radius = shape->radius + target->radius;
    r->corner[0] = vec_of(0, 0, 0);
    return vec_reach(r->motion) > 1e-50;
}

// `face` is the unit normal of a face that the touch may be a seam of, or zero.
ALWAYS_INLINE verdict conclude(const rim *r, int corners, const convex *target, vec face, double tolerance,
                               double limit, contact *out) {
    rim_touch found = touch_rim(r, corners, limit);
    if (found.t == 0 || found.t > limit)
        return found.t == 0 ? SWEEP_UNSURE : SWEEP_MISS;
    double distance = vec_length(found.offset);
    if (fabs(distance - r->radius) > r->radius / 1024)
        return SWEEP_UNSURE; // The radius is lost in the rounding of much larger numbers.
    vec normal = vec_divide(found.offset, distance);
    double cosine = vec_dot(normal, face);
    if (r->radius * (1 - fabs(cosine)) <= 2 * tolerance) {
        face = vec_step(vec_of(0, 0, 0), face, copysign(1, cosine));
        if (vec_reach(vec_sub(normal, face)) > 1e-10)
            return SWEEP_UNSURE;
        normal = face;
    }
    vec point = vec_add(target->corner[0], vec_step(found.point, normal, target->radius));
    *out = (contact){.t = found.t, .point = point, .normal = normal};
    return judge_touch(found.offset, r->motion, found.t, r->radius, tolerance);
}

verdict sweep_round_round(const convex *shape, const segment *path, const convex *target, double tolerance,
                          double limit, int dim, contact *out) {
    rim r;
    vec face = vec_of(0, 0, 0);
    if (!rim_init(&r, shape, path, target))
        return SWEEP_UNSURE;
    r.corner[1] = r.edge[0] = round_axis(target);
    r.edge[1] = vec_negate(r.edge[0]);
    bool has_edge = vec_reach(r.edge[0]) > 0;
    if (dim == 2 && has_edge) {
        face = vec_unit(vec_right(r.edge[0]));
        double first = vec_dot(r.start, face), second = first + vec_dot(r.axis, face), speed = vec_dot(r.motion, face);
        if (greater(lesser(first, second) + lesser(speed, 0), -greater(first, second) - greater(speed, 0)) >=
            r.radius - tolerance)
            return SWEEP_MISS;
    }
    verdict v = has_edge ? conclude(&r, 2, target, face, tolerance, limit, out)
                         : conclude(&r, 1, target, face, tolerance, limit, out);
    if (v == SWEEP_HIT && dim == 2) {
        // In 2D the shape's side is a face too, and may make a seam.
        double slant = vec_dot(out->normal, r.axis), square = vec_dot(r.axis, r.axis);
        if (slant * slant > 1e-20 * square && r.radius * slant * slant <= 4 * tolerance * square)
            return SWEEP_UNSURE;
    }
    return v;
}

// How far the shape is outside each edge within the triangle's plane, times the edge's length.
typedef struct {
    vec start, axis, motion;
} edge_heights;

// `beyond` points out of the first and the last edge. The three such vectors add up to zero.
ALWAYS_INLINE vec across_edges(const vec_lanes *beyond, vec v) {
    lanes two = lanes_dot(beyond, v);
    return vec_of(two[0], -two[0] - two[1], two[1]);
}

ALWAYS_INLINE bool is_over_face(const edge_heights *h, double along_axis, double t) {
    vec at = vec_step(vec_step(h->start, h->axis, along_axis), h->motion, t);
    return greater(at.x, greater(at.y, at.z)) <= 0;
}

// Above 0 if, between two times, the shape stays a radius outside one edge.
ALWAYS_INLINE double outside_edge(const rim *r, const edge_heights *h, double from, double to) {
    double excess = 0;
    for (int i = 0; i < 3; i++) {
        double speed = h->motion.axis[i];
        double clear = h->start.axis[i] + lesser(h->axis.axis[i], 0) + lesser(speed * from, speed * to);
        excess = greater(excess, clear * fabs(clear) - r->radius * r->radius * vec_dot(r->edge[i], r->edge[i]));
    }
    return excess;
}

// Above 0 if the whole triangle lies a radius to one side of the plane that the axis sweeps.
ALWAYS_INLINE double beside_sweep(const rim *r) {
    vec across = vec_cross(r->motion, r->axis);
    double b = vec_dot(r->corner[1], across), c = vec_dot(r->corner[2], across), side = vec_dot(r->start, across);
    double clear = greater(side - greater(greater(b, c), 0), lesser(lesser(b, c), 0) - side);
    double square = vec_dot(across, across);
    // Where the motion is nearly along the axis, rounding decides their cross product.
    return lesser(clear * fabs(clear) - r->radius * r->radius * square,
                  square - 1e-8 * vec_dot(r->motion, r->motion) * vec_dot(r->axis, r->axis));
}

verdict sweep_round_triangle(const convex *shape, const segment *path, const convex *triangle, double tolerance,
                             double limit, contact *out) {
    rim r;
    if (!rim_init(&r, shape, path, triangle))
        return SWEEP_UNSURE;
    vec b = vec_sub(triangle->corner[1], triangle->corner[0]), c = vec_sub(triangle->corner[2], triangle->corner[0]);
    vec normal = vec_cross(b, c);
    double area = vec_length(normal), size = vec_reach(vec_max(vec_abs(b), vec_abs(c)));
    if (!(size * size * size < 1e11 * tolerance * area))
        return SWEEP_UNSURE; // The rounding of a sliver's normal would show at its far end.

    // Heights over the plane, times the area. `low` and `high` are on the side of the start.
    double first = vec_dot(r.start, normal), second = first + vec_dot(r.axis, normal);
    double side = copysign(1, first + second), closing = -vec_dot(r.motion, normal) * side;
    double low = lesser(first * side, second * side), high = greater(first * side, second * side);
    double reach = r.radius * area, sunk = (r.radius - tolerance) * area;
    if (greater(low - greater(closing, 0) - sunk, low - greater(closing, 0) * limit - reach) >= 0)
        return SWEEP_MISS;
    double pace = 1 / (fabs(closing) + 1e-200), from = greater(0, (low - reach) * pace);
    double to = lesser(limit, (reach + (high - low + copysign(high + low, closing)) / 2) * pace + 1e-9);

    r.corner[1] = r.edge[0] = b;
    r.corner[2] = c;
    r.edge[1] = vec_sub(c, b);
    r.edge[2] = vec_negate(c);
    normal = vec_scale(normal, 1 / area);
    vec_lanes beyond = lanes_cross(side_by_side(r.edge[0], r.edge[2]), normal);
    edge_heights h = {across_edges(&beyond, r.start), across_edges(&beyond, r.axis), across_edges(&beyond, r.motion)};
    h.start.y -= area;
    if (greater(outside_edge(&r, &h, from, to), beside_sweep(&r)) > 0)
        return SWEEP_MISS;
    normal = vec_step(vec_of(0, 0, 0), normal, side);
    double nearest = clamped(first / (first - second), 0, 1); // The place on the axis that is nearest to the plane.
    if (is_over_face(&h, nearest, from)) {
        vec end = vec_step(vec_step(r.start, r.axis, nearest), r.motion, from);
        vec offset = vec_scale(normal, vec_dot(end, normal));
        *out = (contact){.t = from, .point = vec_add(triangle->corner[0], vec_sub(end, offset)), .normal = normal};
        return low < sunk ? SWEEP_UNSURE : judge_touch(offset, r.motion, from, r.radius, tolerance);
    }
    return conclude(&r, 3, triangle, normal, tolerance, limit, out);
}

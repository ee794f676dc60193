// Rays against a triangle, or a segment in 2D. Float64 answers where its error bound allows, exact arithmetic
// elsewhere, so neighbours never disagree about which side of their common edge a ray passes.
#include <float.h>

#include "engine/geom/exact.h"
#include "engine/geom/pair.h"

bool facet_is_degenerate(const vec *corners, int dim) {
    if (dim == 2)
        return vec_equal(corners[0], corners[1]);
    for (int axis = 0; axis < 3; axis++)
        if (signed_area(corners[0], corners[1], corners[2], axis) != 0)
            return false;
    return true;
}

// Whether a ray whose ends stand at these heights over the facet meets its plane. Heights are times |normal|.
static inline bool crosses(double before, double after, vec normal, double tolerance) {
    if (before >= 0)
        return after < 0 || (after == 0 && before > 0);
    return after >= 0 && before * before > tolerance * tolerance * vec_dot(normal, normal);
}

static inline bool report(const segment *path, double t, vec normal, bool back, bool on_rim, double limit,
                          ray_hit *out) {
    if (t > limit)
        return false;
    *out = (ray_hit){.t = t,
                     .exit = t,
                     .point = vec_lerp(path->from, path->to, t),
                     .normal = vec_unit(vec_step(vec_of(0, 0, 0), normal, back ? -1 : 1)),
                     .back = back,
                     .on_rim = on_rim};
    return true;
}

// The next two depend on nothing but the ray and the corner or edge that it meets, so all who share that agree.
static double time_at_corner(const segment *path, vec corner) {
    vec motion = vec_sub(path->to, path->from);
    int axis = vec_major_axis(motion);
    return (corner.axis[axis] - path->from.axis[axis]) / motion.axis[axis];
}

static double time_at_edge(const segment *path, vec a, vec b) {
    bool ordered = a.x != b.x ? a.x < b.x : a.y != b.y ? a.y < b.y : a.z < b.z;
    vec first = ordered ? a : b, second = ordered ? b : a;
    double before = vec_reach(exact_normal(first, second, path->from));
    return before / (before + vec_reach(exact_normal(first, second, path->to)));
}

// A ray that clips a ridge by a hair enters and leaves at times that rounding could swap. Near an edge, times come
// from exact arithmetic and are good to a few units in the last place, so this much delay keeps the way out second.
static double after_any_entry(double t) {
    return lesser(t * (1 + 16 * DBL_EPSILON), 1);
}

static bool ray_segment(const segment *path, const vec *corners, double tolerance, double limit, ray_hit *out) {
    vec a = corners[0], b = corners[1], normal = vec_right(vec_sub(b, a));
    double side_a = signed_area(path->from, path->to, a, 2), side_b = signed_area(path->from, path->to, b, 2);
    if ((side_a > 0 && side_b > 0) || (side_a < 0 && side_b < 0))
        return false;
    double before = signed_area(b, a, path->from, 2), after = signed_area(b, a, path->to, 2);
    if (!crosses(before, after, normal, tolerance))
        return false;
    bool on_rim = side_a == 0 || side_b == 0;
    double t = on_rim ? time_at_corner(path, side_a == 0 ? a : b) : before / (before - after);
    double size = vec_reach(normal) + vec_reach(vec_sub(path->from, a)),
           length = vec_reach(vec_sub(path->to, path->from));
    if (!on_rim && lesser(fabs(side_a), fabs(side_b)) < 64 * DBL_EPSILON * size * length) {
        before = exact_area(b, a, path->from, 2);
        t = before / (before - exact_area(b, a, path->to, 2));
        t = before < 0 ? after_any_entry(t) : t;
    }
    return report(path, t > 0 ? t : 0, normal, before < 0, on_rim, limit, out);
}

static __attribute__((noinline)) bool ray_triangle_exactly(const segment *path, const vec *corners, double tolerance,
                                                           double limit, bool near_edge, ray_hit *out) {
    vec a = corners[0], b = corners[1], c = corners[2];
    double side[3]; // Of the edge that faces each corner.
    for (int i = 0; i < 3; i++)
        side[i] = signed_volume(path->from, path->to, corners[(i + 1) % 3], corners[(i + 2) % 3]);
    if (lesser(side[0], lesser(side[1], side[2])) < 0 && greater(side[0], greater(side[1], side[2])) > 0)
        return false;
    double before = exact_volume(a, b, c, path->from), after = exact_volume(a, b, c, path->to);
    vec normal = exact_normal(a, b, c);
    if (!crosses(before, after, normal, tolerance))
        return false;
    int edges_met = (side[0] == 0) + (side[1] == 0) + (side[2] == 0);
    double t = before / (before - after);
    for (int i = 0; i < 3; i++) {
        if (edges_met == 2 && side[i] != 0)
            t = time_at_corner(path, corners[i]);
        if (edges_met == 1 && side[i] == 0)
            t = time_at_edge(path, corners[(i + 1) % 3], corners[(i + 2) % 3]);
    }
    bool back = before < 0;
    if (back && near_edge && !edges_met)
        t = after_any_entry(t);
    return report(path, t > 0 ? t : 0, normal, back, edges_met > 0, limit, out);
}

static bool ray_triangle(const segment *path, const vec *corners, double tolerance, double limit, ray_hit *out) {
    vec first = vec_sub(corners[1], corners[0]), second = vec_sub(corners[2], corners[0]);
    vec start = vec_sub(path->from, corners[0]), motion = vec_sub(path->to, path->from);
    vec normal = vec_cross(first, second), moment = vec_cross(start, motion);
    // The barycentric coordinates of the crossing, each times `fall`.
    double fall = -vec_dot(normal, motion), sign = copysign(1, fall);
    double u = vec_dot(moment, second) * sign, v = -vec_dot(moment, first) * sign;
    double least = lesser(lesser(u, v), fabs(fall) - u - v);

    // Each triple product has 6 terms of 8 roundings, and the last coordinate is the sum of three.
    double size = vec_reach(vec_max(vec_abs(first), vec_abs(second))), length = vec_reach(motion);
    double unit = 64 * DBL_EPSILON * size * (size + vec_reach(start)), error_bound = unit * length;
    if (least < -error_bound && fabs(fall) > error_bound)
        return false;
    double before = vec_dot(normal, start), after = before - fall;
    bool near_edge = least <= 1024 * error_bound; // With room for the error in t of the thinnest triangle that passes.
    bool sure = !near_edge && fabs(before) > unit * size && fabs(after) > unit * (size + length);
    // A sliver's normal, and with it t, would lose too many digits.
    if (!sure || vec_reach(normal) < size * size / 1024)
        return ray_triangle_exactly(path, corners, tolerance, limit, near_edge, out);
    return crosses(before, after, normal, tolerance) &&
           report(path, before / fall, normal, before < 0, false, limit, out);
}

bool ray_facet(const segment *path, const vec *corners, double tolerance, double limit, int dim, ray_hit *out) {
    return dim == 2 ? ray_segment(path, corners, tolerance, limit, out)
                    : ray_triangle(path, corners, tolerance, limit, out);
}

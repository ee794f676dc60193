// Closed forms for the gap between two pieces that stand still.
#include "engine/geom/closed.h"
#include "engine/geom/minkowski.h"

// Against a box, for a shape that only makes it longer and rounder: `arm` is its reach along each of the box's axes.
static double from_box(vec middle, vec arm, double radius, const convex *box, int dim, contact *out) {
    const frame *f = &box->frame;
    vec half = vec_add(box->half, arm), normal = vec_sub(middle, vec_max(vec_min(middle, half), vec_negate(half)));
    vec point = vec_max(vec_min(middle, box->half), vec_negate(box->half));
    double distance = vec_length(normal);
    if (distance > 1e-14 * vec_reach(half) + 1e-100) {
        normal = vec_divide(normal, distance);
    } else {
        vec beyond = vec_sub(vec_abs(middle), half);
        int face = beyond.y > beyond.x;
        face = dim == 3 && beyond.z > beyond.axis[face] ? 2 : face;
        distance = beyond.axis[face];
        normal = vec_along(face, middle.axis[face] < 0 ? -1 : 1);
        point.axis[face] = box->half.axis[face] * normal.axis[face];
    }
    *out = (contact){.point = vec_add(f->position, frame_turn(f, point)), .normal = frame_turn(f, normal)};
    return distance - radius;
}

// Where an end of the shape is nearest to the triangle's face.
static double from_triangle(vec start, vec axis, double radius, const vec *corners, double enough, contact *out) {
    vec b = vec_sub(corners[1], corners[0]), c = vec_sub(corners[2], corners[0]), front = vec_cross(b, c);
    double area = vec_length(front), size = vec_reach(vec_max(vec_abs(b), vec_abs(c)));
    if (!(size * size < 64 * area))
        return NAN;
    vec normal = vec_divide(front, area);
    normal = vec_dot(vec_step(start, axis, 0.5), normal) < 0 ? vec_negate(normal) : normal;
    vec end = vec_step(start, axis, vec_dot(axis, normal) < 0);
    double height = vec_dot(end, normal);
    if (height - radius > enough)
        return height - radius;
    double u = vec_dot(vec_cross(end, c), front), v = vec_dot(vec_cross(b, end), front);
    if (height < 0 || u < 0 || v < 0 || u + v > area * area)
        return NAN;
    *out = (contact){.point = vec_add(corners[0], vec_step(end, normal, -height)), .normal = normal};
    return height - radius;
}

// A sphere from a sphere, capsule or 2D facet.
static double from_round(vec centre, double radius, const convex *target, contact *out) {
    vec offset = offset_from_segment(centre, round_axis(target));
    double distance = vec_length(offset);
    if (distance <= 1e-3 * vec_reach(centre) + 1e-100)
        return NAN; // Too little of the offset is left to give a direction.
    vec normal = vec_divide(offset, distance), point = vec_step(vec_sub(centre, offset), normal, target->radius);
    *out = (contact){.point = vec_add(target->corner[0], point), .normal = normal};
    return distance - radius - target->radius;
}

// A sphere whose centre is inside a hull leaves by the nearest face, however many there are.
static double from_hull(vec centre, double radius, const convex *target, double enough, contact *out) {
    const hull *h = target->hull;
    const frame *f = &target->frame;
    vec local = frame_unturn(f, centre);
    ranking heights = ranking_start();
    for (size_t i = 0; 2 * i < h->plane_count; i++)
        ranking_add(&heights, -plane_depths(&h->planes[i], f->scale, local));
    double height = ranking_value(&heights);
    if (h->plane_count == 0 || height > 0)
        return height - radius > enough ? height - radius : NAN;
    vec normal = frame_turn(f, hull_normal(h, ranking_place(&heights)));
    *out = (contact){.point = vec_add(f->position, vec_step(centre, normal, -height)), .normal = normal};
    return height - radius;
}

// No more than the gap between a box and a triangle: the greatest along the normals of their faces.
static double least_gap_of_box(const convex *box, vec position, const vec *corners) {
    vec centre = vec_add(position, box->frame.position), local[3];
    for (int i = 0; i < 3; i++)
        local[i] = frame_unturn(&box->frame, vec_sub(corners[i], centre));
    vec low = vec_min(local[0], vec_min(local[1], local[2])), high = vec_max(local[0], vec_max(local[1], local[2]));
    vec gaps = vec_sub(vec_max(low, vec_negate(high)), box->half);
    vec normal = vec_unit(triangle_normal(local[0], local[1], local[2]));
    double heights[3] = {vec_dot(local[0], normal), vec_dot(local[1], normal), vec_dot(local[2], normal)};
    double height = greater(lesser(heights[0], lesser(heights[1], heights[2])),
                            -greater(heights[0], greater(heights[1], heights[2])));
    double across = vec_reach(normal) > 0 ? height - vec_dot(vec_abs(normal), box->half) : -INFINITY;
    return greater(across, greater(gaps.x, greater(gaps.y, gaps.z)));
}

// The same for a hull, along the normals of its own faces.
static double least_gap_of_hull(const convex *solid, vec position, const vec *corners) {
    const frame *f = &solid->frame;
    vec centre = vec_add(position, f->position), local[3];
    for (int i = 0; i < 3; i++)
        local[i] = frame_unturn(f, vec_sub(corners[i], centre));
    lanes depth = lanes_of(INFINITY);
    for (size_t i = 0; 2 * i < solid->hull->plane_count; i++) {
        const plane_lanes *p = solid->hull->planes + i;
        lanes two = lanes_max(plane_depths(p, f->scale, local[0]), plane_depths(p, f->scale, local[1]));
        depth = lanes_min(depth, lanes_max(two, plane_depths(p, f->scale, local[2])));
    }
    return -lanes_least(depth) - solid->radius;
}

double separation_closed(const convex *shape, vec position, const convex *target, double enough, int dim,
                         contact *out) {
    const frame *f = &target->frame;
    bool is_box = shape->kind == CONVEX_BOX && shape->radius == 0;
    if (is_box && target->kind == CONVEX_BOX && !shape->frame.turned && !f->turned)
        return from_box(vec_add(vec_sub(position, f->position), shape->frame.position), shape->half, 0, target, dim,
                        out);
    if ((is_box || shape->kind == CONVEX_HULL) && target->kind == CONVEX_FACET && dim == 3 && enough < 0) {
        double least = (is_box ? least_gap_of_box : least_gap_of_hull)(shape, position, target->corner);
        return least > enough ? least : NAN;
    }
    if (shape->kind == CONVEX_SPHERE && target->kind == CONVEX_HULL)
        return from_hull(vec_add(vec_sub(position, f->position), shape->corner[0]), shape->radius, target, enough, out);
    if ((shape->kind != CONVEX_SPHERE && shape->kind != CONVEX_CAPSULE) || target->kind == CONVEX_HULL)
        return NAN;
    vec axis = round_axis(shape);
    if (target->kind == CONVEX_BOX) {
        vec arm = vec_abs(frame_unturn(f, vec_scale(axis, 0.5)));
        vec middle = vec_add(vec_sub(position, f->position), vec_step(shape->corner[0], axis, 0.5));
        double gap = from_box(frame_unturn(f, middle), arm, shape->radius, target, dim, out);
        return (arm.x != 0) + (arm.y != 0) + (arm.z != 0) <= 1 || gap > enough ? gap : NAN;
    }
    vec start = vec_add(vec_sub(position, target->corner[0]), shape->corner[0]);
    if (target->kind == CONVEX_FACET && dim == 3)
        return from_triangle(start, axis, shape->radius, target->corner, enough, out);
    return shape->kind == CONVEX_SPHERE ? from_round(start, shape->radius, target, out) : NAN;
}

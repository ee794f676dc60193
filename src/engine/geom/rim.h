// The first touch of a sphere or capsule on the edges and corners of a point, segment or triangle. It is between an
// end of the shape and an edge or corner, or between the shape's axis and one. Every such pair is timed, two at once
// and without a branch, which is quicker than working out which of them matter.
#pragma once

#include "engine/geom/lanes.h"
#include "engine/geom/round.h"

typedef struct {
    vec start, axis, motion; // Of the shape, from its first end. The motion is not zero.
    double radius;
    vec corner[3], edge[3]; // Each edge runs from its corner to the next.
} rim;

typedef struct {
    double t;          // 0 if it starts within the radius, and above 1 for a miss.
    vec offset, point; // If t is between those: from the rim to the shape's axis, and on the rim.
} rim_touch;

// The times that follow are negated, so that a ranking finds the first, and are minus infinity for never.
ALWAYS_INLINE lanes time_if(lane_mask happens, lanes t) {
    return lanes_select(happens, -t, lanes_of(-INFINITY));
}

// Two points against a ball at the origin.
ALWAYS_INLINE lanes time_to_ball(vec_lanes start, vec motion, double radius) {
    double square = vec_dot(motion, motion);
    vec_lanes moment = lanes_cross(start, motion);
    lanes room = radius * radius * square - lanes_inner(moment, moment), closing = -lanes_dot(&start, motion);
    lanes half = lanes_sqrt(lanes_abs(room));
    return time_if(lanes_min(room, closing + half) >= 0, lanes_max(closing - half, lanes_of(0)) * (1 / square));
}

// Two points against the side of a cylinder from the origin to `axis`.
ALWAYS_INLINE lanes time_to_cylinder(vec_lanes start, vec motion, vec axis, double radius) {
    vec across = vec_cross(motion, axis);
    double length = vec_dot(axis, axis), square = vec_dot(across, across);
    vec_lanes moment = lanes_cross(start, axis);
    lanes along = lanes_dot(&start, axis);
    if (square <= 1e-20 * length * vec_dot(motion, motion)) {
        lane_mask within = lanes_inner(moment, moment) < radius * radius * length;
        return time_if(within & (lanes_min(along, length - along) >= 0), lanes_of(0));
    }
    lanes height = lanes_dot(&start, across), room = radius * radius * square - height * height;
    lanes half = lanes_sqrt(lanes_abs(room) * length), closing = -lanes_dot(&moment, across);
    lanes t = lanes_max(closing - half, lanes_of(0)) * (1 / square);
    along += t * vec_dot(motion, axis);
    return time_if(lanes_min(lanes_min(room, closing + half), lanes_min(along, length - along)) >= 0, t);
}

// The axis against two edges, which start at minus `start`. `share` is how far along each edge they meet.
ALWAYS_INLINE lanes time_to_crossing(const rim *r, vec_lanes start, vec_lanes edge, vec_lanes *normal, lanes *share) {
    // With the axis taken out of it first, an edge that is nearly parallel still gives a normal square to both.
    double inverse = 1 / vec_dot(r->axis, r->axis);
    lanes slope = lanes_dot(&edge, r->axis) * inverse;
    vec_lanes across = lanes_step(edge, r->axis, -slope);
    *normal = lanes_cross(across, r->axis);
    lanes width = lanes_inner(across, across), reach = lanes_sqrt(lanes_inner(*normal, *normal)) * r->radius;
    lanes speed = lanes_dot(normal, r->motion), height = lanes_inner(*normal, start);
    height = lanes_select(speed > 0, -height, height);
    *normal = lanes_scale(*normal, lanes_select(speed > 0, lanes_of(-1), lanes_of(1)));
    lanes t = lanes_max(height - reach, lanes_of(0)) / (lanes_abs(speed) + 1e-200);
    vec_lanes at = lanes_step(start, r->motion, t);
    // What is left of the axis in `across` is rounding, but beside a nearly parallel edge it would count.
    lanes along = lanes_dot(&at, r->axis) * inverse;
    *share = lanes_inner(lanes_step(at, r->axis, -along), across) / width;
    lanes on_axis = *share * slope - along;
    lanes margin = lanes_min(lanes_min(*share, 1 - *share), lanes_min(on_axis, 1 - on_axis));
    return time_if((margin >= 0) & (height >= -reach) & (width > 1e-24 * lanes_inner(edge, edge)), t);
}

// For a constant number of corners. Looks no further than `limit`.
ALWAYS_INLINE rim_touch touch_rim(const rim *r, int corners, double limit) {
    int edges = corners == 3 ? 3 : corners - 1, rows = (corners + 1) / 2;
    vec_lanes ends = side_by_side(r->start, vec_add(r->start, r->axis)), normals[2] = {0};
    lanes shares[2] = {0};
    ranking first = ranking_start();
    for (int i = 0; i < corners; i++) {
        vec_lanes start = lanes_step(ends, r->corner[i], lanes_of(-1));
        ranking_add(&first, time_to_ball(start, r->motion, r->radius));
        ranking_add(&first,
                    i < edges ? time_to_cylinder(start, r->motion, r->edge[i], r->radius) : lanes_of(-INFINITY));
    }
    for (int row = 0; row < rows && vec_reach(r->axis) > 1e-100; row++) {
        int i = 2 * row, j = i + (i + 1 < corners);
        vec_lanes start = side_by_side(vec_sub(r->start, r->corner[i]), vec_sub(r->start, r->corner[j]));
        vec_lanes edge = side_by_side(r->edge[i], r->edge[j]);
        ranking_add(&first, time_to_cylinder(start, r->motion, vec_negate(r->axis), r->radius));
        if (edges > 0)
            ranking_add(&first, time_to_crossing(r, start, edge, &normals[row], &shares[row]));
    }
    rim_touch found = {.t = -ranking_value(&first)};
    if (found.t == 0 || found.t > limit)
        return found;

    // Four places went to each corner, and then four to each row.
    size_t place = ranking_place(&first), lane = place % 2, group = place / 4;
    vec at = vec_step(r->start, r->motion, found.t);
    if (group < (size_t)corners) {
        at = vec_step(at, r->axis, (double)lane);
        found.offset = offset_from_segment(vec_sub(at, r->corner[group]), r->edge[group]);
        found.point = vec_sub(at, found.offset);
        return found;
    }
    size_t row = group > (size_t)corners, i = row ? 2 : lane % (size_t)corners;
    if (place & 2) {
        found.offset = vec_scale(vec_unit(lanes_vec(&normals[row], lane)), r->radius);
        found.point = vec_step(r->corner[i], r->edge[i], shares[row][lane]);
    } else {
        found.offset = offset_from_segment(vec_sub(at, r->corner[i]), vec_negate(r->axis));
        found.point = r->corner[i];
    }
    return found;
}

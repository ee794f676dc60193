// geom/rim.h for a triangle, with another sweep in each lane. Times are plain here, and infinite for never.
#pragma once

#include "engine/geom/wide.h"

typedef struct {
    wide3 start, axis, motion;
    wide radius;
    wide3 corner[3], edge[3];
} wide_rim;

typedef struct {
    wide t;
    wide3 offset, point;
} wide_touch;

ALWAYS_INLINE wide wide_time_if(wide_mask happens, wide t) {
    return wide_select(happens, t, wide_all(INFINITY));
}

// As time_to_ball.
ALWAYS_INLINE wide wide_time_to_ball(const wide_rim *r, wide3 start) {
    wide square = wide3_dot(r->motion, r->motion), closing = -wide3_dot(start, r->motion);
    wide3 moment = wide3_cross(start, r->motion);
    wide room = r->radius * r->radius * square - wide3_dot(moment, moment), half = wide_sqrt(wide_abs(room));
    return wide_time_if(wide_min(room, closing + half) >= 0, wide_max(closing - half, WIDE_ZERO) * (1 / square));
}

// As time_to_cylinder.
ALWAYS_INLINE wide wide_time_to_cylinder(const wide_rim *r, wide3 start, wide3 axis) {
    wide3 across = wide3_cross(r->motion, axis), moment = wide3_cross(start, axis);
    wide length = wide3_dot(axis, axis), square = wide3_dot(across, across), height = wide3_dot(start, across);
    wide_mask parallel = square <= 1e-20 * length * wide3_dot(r->motion, r->motion);
    wide room = r->radius * r->radius * square - height * height;
    wide half = wide_sqrt(wide_abs(room) * length), closing = -wide3_dot(moment, across);
    wide t = wide_where(~parallel, wide_max(closing - half, WIDE_ZERO) * (1 / square));
    wide along = wide3_dot(start, axis) + t * wide3_dot(r->motion, axis);
    wide_mask within = wide3_dot(moment, moment) < r->radius * r->radius * length;
    wide_mask reaches = (parallel & within) | (~parallel & (wide_min(room, closing + half) >= 0));
    return wide_time_if(reaches & (wide_min(along, length - along) >= 0), t);
}

// As time_to_crossing.
ALWAYS_INLINE wide wide_time_to_crossing(const wide_rim *r, wide3 start, wide3 edge, wide3 *normal, wide *share) {
    wide inverse = 1 / wide3_dot(r->axis, r->axis), slope = wide3_dot(edge, r->axis) * inverse;
    wide3 across = wide3_step(edge, r->axis, -slope);
    *normal = wide3_cross(across, r->axis);
    wide width = wide3_dot(across, across), reach = wide_sqrt(wide3_dot(*normal, *normal)) * r->radius;
    wide speed = wide3_dot(*normal, r->motion), side = wide_select(speed > 0, wide_all(-1), wide_all(1));
    wide height = wide3_dot(*normal, start) * side;
    *normal = wide3_scale(*normal, side);
    wide t = wide_max(height - reach, WIDE_ZERO) / (wide_abs(speed) + 1e-200);
    wide3 at = wide3_step(start, r->motion, t);
    wide along = wide3_dot(at, r->axis) * inverse;
    *share = wide3_dot(wide3_step(at, r->axis, -along), across) / width;
    wide on_axis = *share * slope - along;
    wide margin = wide_min(wide_min(*share, 1 - *share), wide_min(on_axis, 1 - on_axis));
    return wide_time_if((margin >= 0) & (height >= -reach) & (width > 1e-24 * wide3_dot(edge, edge)), t);
}

// The pairs that may touch: an end of the shape and an edge or its first corner, or the axis and one of those.
typedef enum { FIRST_END, SECOND_END, AXIS_ON_CORNER, AXIS_ON_EDGE } rim_pair;

typedef struct {
    wide t, pair, edge;
} first_touch;

ALWAYS_INLINE void note_touch(first_touch *first, wide t, rim_pair pair, int edge) {
    wide_mask earlier = t < first->t;
    *first = (first_touch){wide_select(earlier, t, first->t), wide_select(earlier, wide_all(pair), first->pair),
                           wide_select(earlier, wide_all(edge), first->edge)};
}

ALWAYS_INLINE wide3 wide3_pick(const wide3 *three, wide index) {
    return wide3_select(index == 0, three[0], wide3_select(index == 1, three[1], three[2]));
}

// As touch_rim. `offset` is zero where only the scalar code can tell it.
ALWAYS_INLINE wide_touch wide_touch_rim(const wide_rim *r) {
    wide3 zero = {0}, ends[2] = {r->start, wide3_add(r->start, r->axis)}, back = wide3_sub(zero, r->axis), normals[3];
    wide shares[3], at_ends[2][3], on_corner[3], on_edge[3];
    wide_mask has_axis = wide3_reach(r->axis) > 1e-100;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
#pragma GCC unroll 2
        for (int end = 0; end < 2; end++) {
            wide3 start = wide3_sub(ends[end], r->corner[i]);
            at_ends[end][i] = wide_min(wide_time_to_ball(r, start), wide_time_to_cylinder(r, start, r->edge[i]));
        }
        wide3 start = wide3_sub(r->start, r->corner[i]);
        on_corner[i] = wide_time_if(has_axis, wide_time_to_cylinder(r, start, back));
        on_edge[i] = wide_time_if(has_axis, wide_time_to_crossing(r, start, r->edge[i], normals + i, shares + i));
    }
    // Ties go as they do there: to its first lane, which has the first end and the even edges, and then to the second.
    first_touch first = {.t = wide_all(INFINITY)};
#pragma GCC unroll 2
    for (int lane = 0; lane < 2; lane++) {
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++)
            note_touch(&first, at_ends[lane][i], lane ? SECOND_END : FIRST_END, i);
#pragma GCC unroll 2
        for (int i = lane; i < 3; i += 2) {
            note_touch(&first, on_corner[i], AXIS_ON_CORNER, i);
            note_touch(&first, on_edge[i], AXIS_ON_EDGE, i);
        }
    }

    wide_mask at_end = first.pair <= SECOND_END, crossing = first.pair == AXIS_ON_EDGE, usual = crossing;
    wide3 corner = wide3_pick(r->corner, first.edge), edge = wide3_pick(r->edge, first.edge);
    wide3 at = wide3_step(r->start, r->motion, first.t);
    at = wide3_select(at_end, wide3_step(at, r->axis, first.pair), at);
    // As offset_from_segment.
    wide3 from_corner = wide3_sub(at, corner), line = wide3_select(at_end, edge, back);
    wide along = wide3_dot(from_corner, line) / (wide3_dot(line, line) + 1e-300);
    wide3 offset = wide3_step(from_corner, line, -wide_clamped(along, WIDE_ZERO, wide_all(1)));
    wide3 across = wide3_scale(wide3_unit(wide3_pick(normals, first.edge), &usual), r->radius);
    wide share = wide_select(first.edge == 0, shares[0], wide_select(first.edge == 1, shares[1], shares[2]));
    wide3 point = wide3_select(at_end, wide3_sub(at, offset), corner);
    return (wide_touch){first.t, wide3_select(crossing, wide3_where(usual, across), offset),
                        wide3_select(crossing, wide3_step(corner, edge, share), point)};
}

// The tests of geom/sweep_group.h, for vectors of any width. Each function follows the scalar one that it names, in
// round_edge.c, round_box.c or round.h, and tests/engine/geom/sweep_group.c holds the two to the same bits.
#pragma once

#include "engine/geom/closed.h"
#include "engine/geom/sweep_group.h"
#include "engine/geom/wide_rim.h"

// The rows that sweep_closed gives to a round shape's closed forms.
ALWAYS_INLINE wide_mask is_thick(wide radius, double tolerance) {
    return radius > 2 * tolerance + LEAST_RADIUS;
}

// As padded_limit.
ALWAYS_INLINE wide load_limit(const sweep_group *g, size_t row) {
    return wide_min(wide_load(g->limit + row) + LIMIT_PADDING, wide_all(1));
}

// Where judge_touch finds a hit.
ALWAYS_INLINE wide_mask sinks_in(wide3 offset, wide3 motion, wide t, wide reach) {
    wide closing = -wide3_dot(offset, motion), square = wide3_dot(motion, motion);
    wide excess = wide3_dot(offset, offset) - reach * reach, run = wide_min(closing, (1 - t) * square);
    return (closing > 0) & (excess * square < run * (2 * closing - run));
}

ALWAYS_INLINE void store_verdicts(sweep_group *g, size_t row, wide_mask misses, wide_mask hits, wide_mask front) {
    wide_store(g->outcome + row, (wide)((misses & GROUP_MISSES) | (hits & (GROUP_HITS | (front & GROUP_HITS_FRONT)))));
}

// How far the shape is outside one edge within the triangle's plane, times the edge's length.
typedef struct {
    wide start, axis, motion;
} wide_heights;

ALWAYS_INLINE wide_heights heights_along(const wide_rim *r, wide3 beyond) {
    return (wide_heights){wide3_dot(beyond, r->start), wide3_dot(beyond, r->axis), wide3_dot(beyond, r->motion)};
}

// As outside_edge, for one edge.
ALWAYS_INLINE wide_mask stays_outside(const wide_rim *r, wide_heights h, wide3 edge, wide from, wide to) {
    wide clear = h.start + wide_min(h.axis, WIDE_ZERO) + wide_min(h.motion * from, h.motion * to);
    return clear * wide_abs(clear) - r->radius * r->radius * wide3_dot(edge, edge) > 0;
}

// As beside_sweep.
ALWAYS_INLINE wide_mask stays_beside(const wide_rim *r) {
    wide3 across = wide3_cross(r->motion, r->axis);
    wide b = wide3_dot(r->corner[1], across), c = wide3_dot(r->corner[2], across), side = wide3_dot(r->start, across);
    wide clear = wide_max(side - wide_max(wide_max(b, c), WIDE_ZERO), wide_min(wide_min(b, c), WIDE_ZERO) - side);
    wide square = wide3_dot(across, across);
    return (clear * wide_abs(clear) - r->radius * r->radius * square > 0) &
           (square - 1e-8 * wide3_dot(r->motion, r->motion) * wide3_dot(r->axis, r->axis) > 0);
}

// As conclude: the normal of a touch on the rim. Takes the rows that it is unsure of out of `sure`.
ALWAYS_INLINE wide3 rim_normal(const wide_rim *r, wide3 offset, wide3 face, double tolerance, wide_mask *sure) {
    wide distance = wide_sqrt(wide3_dot(offset, offset));
    wide3 normal = wide3_divide(offset, distance);
    wide cosine = wide3_dot(normal, face);
    wide_mask as_face = r->radius * (1 - wide_abs(cosine)) <= 2 * tolerance;
    face = wide3_step((wide3){0}, face, wide_flip(wide_all(1), cosine));
    *sure &= (wide_abs(distance - r->radius) <= r->radius / 1024) &
             (~as_face | (wide3_reach(wide3_sub(normal, face)) <= 1e-10));
    return wide3_select(as_face, face, normal);
}

// As sweep_round_triangle.
ALWAYS_INLINE void sweep_triangle_rows(sweep_group *g, size_t row, double tolerance) {
    wide3 origin = wide3_load(g->corner, row), first_end = wide3_load(g->end, row), zero = {0};
    wide3 b = wide3_sub(wide3_load(g->corner + 1, row), origin), c = wide3_sub(wide3_load(g->corner + 2, row), origin);
    wide_rim r = {.start = wide3_add(wide3_sub(wide3_load(&g->from, row), origin), first_end),
                  .axis = wide3_sub(wide3_load(g->end + 1, row), first_end),
                  .motion = wide3_sub(wide3_load(&g->to, row), wide3_load(&g->from, row)),
                  .radius = wide_load(g->radius + row),
                  .corner = {zero, b, c},
                  .edge = {b, wide3_sub(c, b), wide3_sub(zero, c)}};
    wide3 normal = wide3_cross(b, c);
    wide area = wide_sqrt(wide3_dot(normal, normal)), size = wide_max(wide3_reach(b), wide3_reach(c));
    wide_mask sure = is_thick(r.radius, tolerance) & (wide3_reach(r.motion) > 1e-50) &
                     (size * size * size < 1e11 * tolerance * area);

    wide first = wide3_dot(r.start, normal), second = first + wide3_dot(r.axis, normal), limit = load_limit(g, row);
    wide side = wide_flip(wide_all(1), first + second), closing = -wide3_dot(r.motion, normal) * side;
    wide low = wide_min(first * side, second * side), high = wide_max(first * side, second * side);
    wide reach = r.radius * area, sunk = (r.radius - tolerance) * area, fall = wide_max(closing, WIDE_ZERO);
    wide_mask misses = wide_max(low - fall - sunk, low - fall * limit - reach) >= 0;
    wide pace = 1 / (wide_abs(closing) + 1e-200), from = wide_max(WIDE_ZERO, (low - reach) * pace);
    wide to = wide_min(limit, (reach + (high - low + wide_flip(wide_abs(high + low), closing)) / 2) * pace + 1e-9);

    normal = wide3_scale(normal, 1 / area);
    wide_heights h[3] = {
        heights_along(&r, wide3_cross(r.edge[0], normal)), [2] = heights_along(&r, wide3_cross(r.edge[2], normal))};
    h[1] = (wide_heights){-h[0].start - h[2].start - area, -h[0].axis - h[2].axis, -h[0].motion - h[2].motion};
    wide nearest = wide_clamped(first / (first - second), WIDE_ZERO, wide_all(1));
    wide_mask over_face = sure;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        misses |= stays_outside(&r, h[i], r.edge[i], from, to);
        over_face &= h[i].start + h[i].axis * nearest + h[i].motion * from <= 0;
    }
    misses |= stays_beside(&r);
    normal = wide3_step(zero, normal, side);
    wide3 end = wide3_step(wide3_step(r.start, r.axis, nearest), r.motion, from);
    wide3 offset = wide3_scale(normal, wide3_dot(end, normal));
    wide_touch found = {from, offset, wide3_sub(end, offset)};
    wide_mask touches = over_face & (low >= sunk), on_rim = sure & ~misses & ~over_face;

    if (wide_any(on_rim)) {
        wide_touch rim = wide_touch_rim(&r);
        wide_mask rim_touches = on_rim & (rim.t > 0);
        wide3 outward = rim_normal(&r, rim.offset, normal, tolerance, &rim_touches);
        misses |= on_rim & (rim.t > limit);
        touches |= rim_touches;
        found = (wide_touch){wide_select(on_rim, rim.t, found.t), wide3_select(on_rim, rim.offset, found.offset),
                             wide3_select(on_rim, wide3_step(rim.point, outward, WIDE_ZERO), found.point)};
        normal = wide3_select(on_rim, outward, normal);
    }
    wide_store(g->t + row, found.t);
    wide3_store(&g->point, row, wide3_add(origin, found.point));
    wide3_store(&g->normal, row, normal);
    wide_mask hits = touches & ~misses & sinks_in(found.offset, r.motion, found.t, r.radius - tolerance);
    store_verdicts(g, row, sure & misses, hits, over_face & (side > 0));
}

static void sweep_triangles(sweep_group *g, size_t count, double tolerance) {
    for (size_t row = 0; row < count; row += WIDE)
        sweep_triangle_rows(g, row, tolerance);
}

// As clamp_to_box.
ALWAYS_INLINE wide3 wide3_in_box(wide3 point, wide3 half, int dim) {
    return (wide3){wide_clamped(point.x, -half.x, half.x), wide_clamped(point.y, -half.y, half.y),
                   dim == 3 ? wide_clamped(point.z, -half.z, half.z) : WIDE_ZERO};
}

// As flattened.
ALWAYS_INLINE wide3 wide3_flattened(wide3 a, int dim) {
    return (wide3){a.x, a.y, dim == 3 ? a.z : WIDE_ZERO};
}

// Narrows the times at which the middle is within `reach` of the box's centre, by one axis.
ALWAYS_INLINE void clip_to_slab(wide start, wide motion, wide reach, wide *first, wide *last) {
    wide pace = 1 / (motion + wide_flip(wide_all(1e-200), motion));
    reach = wide_flip(reach, motion);
    *first = wide_max(*first, (-reach - start) * pace);
    *last = wide_min(*last, (reach - start) * pace);
}

// As time_to_radius.
ALWAYS_INLINE wide wide_time_to_radius(wide3 offset, wide3 drift, wide radius) {
    wide closing = -wide3_dot(offset, drift), excess = wide_max(wide3_dot(offset, offset) - radius * radius, WIDE_ZERO);
    wide room = closing * closing - wide3_dot(drift, drift) * excess;
    return wide_select(wide_min(closing, room) > 0, excess / (closing + wide_sqrt(wide_abs(room))), wide_all(INFINITY));
}

// As sweep_round_box, for a sphere or a capsule along an axis. It leaves the corners of a 3D box undecided.
ALWAYS_INLINE void sweep_box_rows(sweep_group *g, size_t row, double tolerance, int dim) {
    wide3 centre = wide3_load(g->corner, row), own_half = wide3_load(g->corner + 1, row);
    wide3 first_end = wide3_load(g->end, row), from = wide3_load(&g->from, row);
    wide3 arm = wide3_scale(wide3_sub(wide3_load(g->end + 1, row), first_end), wide_all(0.5));
    wide3 start = wide3_flattened(wide3_add(wide3_sub(from, centre), wide3_add(first_end, arm)), dim);
    wide3 motion = wide3_flattened(wide3_sub(wide3_load(&g->to, row), from), dim);
    arm = wide3_flattened(wide3_abs(arm), dim);
    wide3 half = wide3_add(own_half, arm);
    wide radius = wide_load(g->radius + row), shallow = radius - tolerance, t = WIDE_ZERO, last = load_limit(g, row);
    clip_to_slab(start.x, motion.x, half.x + radius, &t, &last);
    clip_to_slab(start.y, motion.y, half.y + radius, &t, &last);
    if (dim == 3)
        clip_to_slab(start.z, motion.z, half.z + radius, &t, &last);
    wide_mask sure = is_thick(radius, tolerance), misses = sure & (t > last);

    wide3 middle = wide3_step(start, motion, t), offset = wide3_sub(middle, wide3_in_box(middle, half, dim));
    wide square = wide3_dot(offset, offset), height = wide3_reach(offset);
    sure &= (arm.x * arm.y + (arm.x + arm.y) * arm.z <= 0) & (square >= shallow * shallow);
    wide_mask at_edge = square > height * height, on_its_way = at_edge & (square > radius * radius);
    wide3 drift = motion;
    if (dim == 3)
        drift = (wide3){wide_where(offset.x != 0, motion.x), wide_where(offset.y != 0, motion.y),
                        wide_where(offset.z != 0, motion.z)};
    t = wide_select(on_its_way, t + wide_time_to_radius(offset, drift, radius), t);
    middle = wide3_step(start, motion, t);
    if (dim == 3) {
        wide3 beyond = wide3_sub(wide3_abs(middle), half);
        wide_mask beside_two = (offset.x == 0) | (offset.y == 0) | (offset.z == 0);
        sure &= ~on_its_way | (beside_two & ((t > 1) | (wide_min(beyond.x, wide_min(beyond.y, beyond.z)) <= 0)));
    }
    misses |= sure & (t > last);

    offset = wide3_sub(middle, wide3_in_box(middle, half, dim));
    wide distance = wide_select(at_edge, wide_sqrt(wide3_dot(offset, offset)), height);
    sure &= ~at_edge | (wide3_reach(offset) < distance - 2 * tolerance);
    wide_store(g->t + row, t);
    wide3_store(&g->point, row, wide3_add(centre, wide3_in_box(middle, own_half, dim)));
    wide3_store(&g->normal, row, wide3_divide(offset, distance));
    store_verdicts(g, row, misses, sure & ~misses & sinks_in(offset, motion, t, shallow), (wide_mask){0});
}

static void sweep_boxes(sweep_group *g, size_t count, double tolerance, int dim) {
    for (size_t row = 0; row < count; row += WIDE)
        dim == 2 ? sweep_box_rows(g, row, tolerance, 2) : sweep_box_rows(g, row, tolerance, 3);
}

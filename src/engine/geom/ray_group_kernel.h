// The tests of geom/ray_group.h, for vectors of any width. Each follows the scalar function that it names, and
// tests/engine/geom/ray_group.c holds the two to the same bits.
#pragma once

#include "engine/geom/wide.h"

ALWAYS_INLINE void store_outcomes(ray_group *g, size_t row, wide_mask misses, wide_mask hits, wide_mask back) {
    wide_store(g->outcome + row, (wide)((misses & RAY_MISSES) | (hits & (RAY_HITS | (back & RAY_HITS_BACK)))));
}

// As ray_triangle.
static void test_triangles(ray_group *g, size_t count) {
    for (size_t row = 0; row < count; row += WIDE) {
        wide3 from = wide3_load(&g->from, row), corner = wide3_load(g->corner, row);
        wide3 first = wide3_sub(wide3_load(g->corner + 1, row), corner);
        wide3 second = wide3_sub(wide3_load(g->corner + 2, row), corner);
        wide3 start = wide3_sub(from, corner), motion = wide3_sub(wide3_load(&g->to, row), from);
        wide3 normal = wide3_cross(first, second), moment = wide3_cross(start, motion);
        wide fall = -wide3_dot(normal, motion);
        wide u = wide_flip(wide3_dot(moment, second), fall), v = wide_flip(-wide3_dot(moment, first), fall);
        wide least = wide_min(wide_min(u, v), wide_abs(fall) - u - v);

        wide size = wide_max(wide3_reach(first), wide3_reach(second)), length = wide3_reach(motion);
        wide unit = 64 * DBL_EPSILON * size * (size + wide3_reach(start)), error_bound = unit * length;
        wide before = wide3_dot(normal, start), after = before - fall, tolerance = wide_load(g->tolerance + row);
        wide_mask passes_by = (least < -error_bound) & (wide_abs(fall) > error_bound);
        wide_mask sure = (least > 1024 * error_bound) & (wide_abs(before) > unit * size) &
                         (wide_abs(after) > unit * (size + length)) & (wide3_reach(normal) >= size * size / 1024);
        wide_mask back = before < 0, crosses = back ^ (after < 0);
        wide_mask hits = sure & crosses & (before * before > 4 * tolerance * tolerance * wide3_dot(normal, normal));

        wide t = before / fall;
        wide_store(g->t + row, t);
        wide_store(g->exit + row, t);
        wide3_store(&g->point, row, wide3_step(from, motion, t));
        wide3_store(&g->normal, row, wide3_unit(wide3_step((wide3){0}, normal, wide_flip(wide_all(1), before)), &hits));
        wide3_store(&g->exit_normal, row, (wide3){0});
        store_outcomes(g, row, passes_by | (sure & ~crosses), hits, back);
    }
}

// A ray and the two planes of a box on one axis.
typedef struct {
    wide from, motion, enter, exit, plane_entered;
    wide_mask in_plane; // It starts in one of the two.
} slab;

// A ray that keeps still on this axis divides by zero, and so is between the planes always or never.
ALWAYS_INLINE slab cross_slab(wide from, wide to, wide centre, wide half) {
    wide motion = to - from, low_plane = centre - half, high_plane = centre + half;
    wide low = (low_plane - from) / motion, high = (high_plane - from) / motion;
    return (slab){from,
                  motion,
                  wide_min(low, high),
                  wide_max(low, high),
                  wide_select(motion < 0, high_plane, low_plane),
                  (low_plane == from) | (high_plane == from)};
}

// As clip_box. The lowest axis wins a tie.
static void test_boxes(ray_group *g, size_t count) {
    for (size_t row = 0; row < count; row += WIDE) {
        wide3 from = wide3_load(&g->from, row), to = wide3_load(&g->to, row);
        wide3 centre = wide3_load(g->corner, row), half = wide3_load(g->corner + 1, row);
        slab axes[3] = {cross_slab(from.x, to.x, centre.x, half.x), cross_slab(from.y, to.y, centre.y, half.y),
                        cross_slab(from.z, to.z, centre.z, half.z)};
        wide enter = wide_max(wide_max(axes[0].enter, axes[1].enter), axes[2].enter);
        wide exit = wide_min(wide_min(axes[0].exit, axes[1].exit), axes[2].exit);
        wide point[3], normal[3], exit_normal[3];
        wide_mask entered = {0}, left = exit >= 1;
#pragma GCC unroll 3
        for (int i = 0; i < 3; i++) {
            wide_mask enters = (axes[i].enter == enter) & ~entered, leaves = (axes[i].exit == exit) & ~left;
            wide ahead = wide_flip(wide_all(1), axes[i].motion);
            point[i] = wide_select(enters, axes[i].plane_entered, axes[i].from + axes[i].motion * enter);
            normal[i] = wide_where(enters, -ahead);
            exit_normal[i] = wide_where(leaves, ahead);
            entered |= enters;
            left |= leaves;
        }
        wide_store(g->t + row, enter);
        wide_store(g->exit + row, wide_min(exit, wide_all(1)));
        wide3_store(&g->point, row, (wide3){point[0], point[1], point[2]});
        wide3_store(&g->normal, row, (wide3){normal[0], normal[1], normal[2]});
        wide3_store(&g->exit_normal, row, (wide3){exit_normal[0], exit_normal[1], exit_normal[2]});
        wide_mask plain = ~(axes[0].in_plane | axes[1].in_plane | axes[2].in_plane);
        store_outcomes(g, row, plain & ((enter > exit) | (enter > 1) | (exit < 0)),
                       plain & (enter > 0) & (enter < 1) & (enter < exit), (wide_mask){0});
    }
}

typedef struct {
    wide t;
    wide3 offset;
    wide_mask found;
} wide_entry;

// As cross_ball, for the entry if `end` is -1 and for the exit if it is 1. `inverse` is 1 over the motion's square.
ALWAYS_INLINE wide_entry cross_balls(wide3 start, wide3 motion, wide inverse, wide radius, double end) {
    wide t = -wide3_dot(start, motion) * inverse;
    wide3 nearest = wide3_step(start, motion, t);
    wide room = radius * radius - wide3_dot(nearest, nearest), half = wide_sqrt(room * inverse) * end;
    return (wide_entry){t + half, wide3_step(nearest, motion, half), room >= 0};
}

ALWAYS_INLINE wide_entry choose_entry(wide_mask condition, wide_entry yes, wide_entry no) {
    return (wide_entry){wide_select(condition, yes.t, no.t), wide3_select(condition, yes.offset, no.offset),
                        (condition & yes.found) | (~condition & no.found)};
}

ALWAYS_INLINE wide3 offset_from_axis(wide3 point, wide3 axis, wide along) {
    return wide3_step(point, axis, -wide_min(wide_max(along, WIDE_ZERO), wide_all(1)));
}

// As ray_capsule. A sphere is a capsule whose ends are the same.
static void test_capsules(ray_group *g, size_t count) {
    for (size_t row = 0; row < count; row += WIDE) {
        wide3 from = wide3_load(&g->from, row), a = wide3_load(g->corner, row), start = wide3_sub(from, a);
        wide3 motion = wide3_sub(wide3_load(&g->to, row), from), axis = wide3_sub(wide3_load(g->corner + 1, row), a);
        wide radius = wide_load(g->radius + row), square = wide3_dot(axis, axis), travel = wide3_dot(motion, motion);
        wide inverse = wide_where(square > 1e-200, 1 / square);
        wide along = wide3_dot(start, axis) * inverse, speed = wide3_dot(motion, axis) * inverse;
        wide3 start_across = wide3_step(start, axis, -along), across = wide3_step(motion, axis, -speed);
        wide travel_across = wide3_dot(across, across);
        wide_entry ends[2];
        wide_mask meets_cylinder;
#pragma GCC unroll 2
        for (int i = 0; i < 2; i++) {
            wide_entry side = cross_balls(start_across, across, 1 / travel_across, radius, i ? 1 : -1);
            wide place = along + speed * side.t;
            wide3 from_cap = wide3_step(start, axis, wide_where(place > 0, wide_all(-1)));
            wide_entry cap = cross_balls(from_cap, motion, 1 / travel, radius, i ? 1 : -1);
            ends[i] = choose_entry(wide_abs(place - 0.5) <= 0.5, side, cap);
            meets_cylinder = side.found;
        }
        wide t = ends[0].t, exit = wide_min(ends[1].t, wide_all(1));
        wide3 offset = offset_from_axis(start, axis, along), middle = wide3_step(start, motion, (t + exit) / 2);
        middle = offset_from_axis(middle, axis, wide3_dot(middle, axis) / (square + 1e-300));
        wide_mask plain = (radius > 0) & (travel > 1e-250) & (travel_across > 1e-30 * travel);
        wide_mask enters = meets_cylinder & ends[0].found;
        wide_mask hits = plain & enters & ends[1].found & (t > 0) & (t < exit) &
                         (wide3_dot(offset, offset) > radius * radius) & (wide3_dot(offset, motion) < 0) &
                         (wide3_dot(middle, middle) < radius * radius);
        wide_store(g->t + row, t);
        wide_store(g->exit + row, exit);
        wide3_store(&g->point, row, wide3_step(from, motion, t));
        wide3_store(&g->normal, row, wide3_unit(ends[0].offset, &hits));
        wide3_store(&g->exit_normal, row, wide3_where(exit < 1, wide3_unit(ends[1].offset, &hits)));
        store_outcomes(g, row, plain & ~enters, hits, (wide_mask){0});
    }
}

// Stairs, ramps, ridges, ledges and seams, for every figure on every kind of ground.
#include <stdio.h>

#include "engine/move/scene.h"

#define CLOSE 1e-3

TestSuite(character, .timeout = 120);

static const double paces[] = {0.02, 0.11, 0.7};

static bool foot_at(scene *s, figure f, double x, double y) {
    vec at = position_of(s);
    return fabs(at.x - x) < CLOSE && fabs(foot_height(f, at) - y) < CLOSE;
}

static void drop_at(scene *s, figure f, double x) {
    put_figure(s, f, vec_of(x, 12, -0.3));
    require(s, run(s, request_walk(s, vec_of(0, -30, 0), 0, 0)).grounded);
}

// Walks a distance along x, drifting over the seam at z = 0. It must keep its pace and its footing all the way.
static void walk(scene *s, double distance, double pace, double gravity, double step, double snap) {
    int ticks = (int)ceil(fabs(distance) / pace);
    vec by = flatten(s, vec_of(distance / ticks, -gravity, 0.6 / ticks));
    for (int i = 0; i < ticks; i++) {
        vec before = position_of(s);
        move_result r = run(s, request_walk(s, by, step, snap));
        require(s, r.grounded && !r.stuck);
        require(s, fabs(r.position.x - before.x - by.x) < CLOSE && fabs(r.position.z - before.z - by.z) < CLOSE);
    }
    require(s, !is_overlapped(s));
}

static void push(scene *s, vec by, int ticks, double step) {
    for (int i = 0; i < ticks; i++)
        run(s, request_walk(s, by, step, 0));
}

static void seams(scene *s, figure f, material made_of) {
    (void)made_of;
    for (int i = 0; i < COUNT(paces); i++) {
        // Sunk by less than the tolerance, too.
        put_figure(s, f, vec_of(-3, -0.4 * TOLERANCE * i, -0.3));
        walk(s, 6, paces[i], 0.2, 0, 0);
        require(s, foot_at(s, f, 3, 0));
    }
    // Without an up, and starting each move exactly on a seam, or with a side on one.
    for (int side = -1; side <= 1; side++) {
        put_figure(s, f, vec_of(-3 + 0.4 * side, 0, 0.4 * side));
        for (int i = 0; i < 6; i++)
            run(s, request_by(s, vec_of(1, -0.5, 0)));
        require(s, foot_at(s, f, 3 + 0.4 * side, 0));
    }
}

Test(character, crosses_seams) {
    static const double floor[][2] = {{-5, 0}, {-2, 0}, {-1, 0}, {0, 0}, {0.25, 0}, {1, 0}, {2, 0}, {5, 0}};
    on_every_ground(floor, COUNT(floor), seams);
}

static void stairs(scene *s, figure f, material made_of) {
    (void)made_of;
    for (int i = 0; i < COUNT(paces); i++) {
        drop_at(s, f, -1);
        walk(s, 4, paces[i], 0.05, 0.3, 0.6);
        require(s, foot_at(s, f, 3, 1.25));
        walk(s, -4, paces[i], 0.05, 0.3, 0.6);
        require(s, foot_at(s, f, -1, 0));
    }
    run(s, request_walk(s, vec_of(4, -0.05, 0), 0.3, 0));
    require(s, foot_at(s, f, 3, 1.25));

    drop_at(s, f, -1);
    push(s, vec_of(0.1, -0.05, 0), 30, 0.2);
    require(s, position_of(s).x < 0 && foot_at(s, f, position_of(s).x, 0));
}

Test(character, climbs_stairs_no_higher_than_its_step) {
    static const double flight[][2] = {{-4, 0},      {0, 0},      {0, 0.25},    {0.375, 0.25},
                                       {0.375, 0.5}, {0.75, 0.5}, {0.75, 0.75}, {1.125, 0.75},
                                       {1.125, 1},   {1.5, 1},    {1.5, 1.25},  {6, 1.25}};
    on_every_ground(flight, COUNT(flight), stairs);
}

static void ramp(scene *s, figure f, material made_of) {
    (void)made_of;
    for (int i = 0; i < COUNT(paces); i++) {
        drop_at(s, f, -1);
        walk(s, 6, paces[i], 0.05, 0, 0);
        require(s, foot_at(s, f, 5, 3));
        walk(s, -6, paces[i], 0, 0, 1);
        require(s, foot_at(s, f, -1, 0));
    }
    walk(s, 8, 8, 0, 0, 0);
    require(s, foot_at(s, f, 7, 3));

    drop_at(s, f, 2);
    vec rest = position_of(s);
    move_result r = run(s, request_walk(s, vec_of(0, -1, 0), 0.3, 0.3));
    require(s, vec_reach(vec_sub(r.position, rest)) < 1e-6 && fabs(rest.x - 2) < 1e-9);
    require(s, r.grounded && vec_reach(vec_sub(r.ground_normal, vec_of(-0.6, 0.8, 0))) < CLOSE);
}

Test(character, walks_a_ramp_and_stands_on_it) {
    static const double slope[][2] = {{-4, 0}, {0, 0}, {2, 1.5}, {4, 3}, {9, 3}};
    on_every_ground(slope, COUNT(slope), ramp);
}

static void steep(scene *s, figure f, material made_of) {
    (void)made_of;
    for (int i = 0; i < COUNT(paces); i++) {
        drop_at(s, f, -1);
        push(s, vec_of(paces[i], -0.01 * i, 0.05), 80, 0.3);
        require(s, position_of(s).x < 0 && foot_at(s, f, position_of(s).x, 0));
        require(s, s->dim == 2 || fabs(position_of(s).z - 3.7) < CLOSE);
    }
    // Pushing into it does not hold the mover up either.
    put_figure(s, f, vec_of(2, 4, 0));
    require(s, !run(s, request_walk(s, vec_of(0, -2, 0), 0.3, 0)).grounded);
    push(s, vec_of(0.3, -0.2, 0), 60, 0.3);
    require(s, foot_at(s, f, position_of(s).x, 0));

    move_request bold = request_walk(s, vec_of(6, -0.1, 0), 0, 0);
    bold.max_slope = 1;
    require(s, fabs(foot_height(f, run(s, bold).position) - 5) < CLOSE);
}

Test(character, slides_off_a_steep_slope_and_cannot_climb_it) {
    static const double slope[][2] = {{-4, 0}, {0, 0}, {4, 5}, {9, 5}};
    on_every_ground(slope, COUNT(slope), steep);
}

static void ridges(scene *s, figure f, material made_of) {
    (void)made_of;
    for (int i = 0; i < COUNT(paces); i++) {
        drop_at(s, f, -1);
        walk(s, 10, paces[i], 0.01, 0, 0.5);
        require(s, foot_at(s, f, 9, 0));
    }
    drop_at(s, f, 2);
    push(s, vec_of(0, -0.5, 0), 5, 0);
    require(s, foot_at(s, f, 2, 1));
    require(s, !run(s, request_walk(s, vec_of(1.5, 0, 0), 0, 0)).grounded);
}

Test(character, follows_ridges_and_valleys) {
    static const double hills[][2] = {{-4, 0}, {0, 0}, {2, 1}, {4, 0}, {6, 1}, {8, 0}, {12, 0}};
    on_every_ground(hills, COUNT(hills), ridges);
}

static void ledge(scene *s, figure f, material made_of) {
    (void)made_of;
    drop_at(s, f, 1);
    require(s, !run(s, request_walk(s, vec_of(-2, 0, 0), 0.3, 0.3)).grounded && foot_at(s, f, -1, 0.5));
    // It did not begin on the ground, so it is not snapped.
    require(s, !run(s, request_walk(s, vec_of(-1, 0, 0), 0, 0.6)).grounded && foot_at(s, f, -2, 0.5));
    drop_at(s, f, 1);
    require(s, !ask(s, request_walk(s, vec_of(-2, 0.01, 0), 0, 0.6)).grounded);
    require(s, run(s, request_walk(s, vec_of(-2, 0, 0), 0, 0.6)).grounded && foot_at(s, f, -1, 0));

    push(s, vec_of(0.1, -0.05, 0), 20, 0.49);
    require(s, foot_at(s, f, position_of(s).x, 0));
    push(s, vec_of(0.1, -0.05, 0), 20, 0.5);
    require(s, position_of(s).x > 1 && foot_at(s, f, position_of(s).x, 0.5));
}

Test(character, snaps_down_and_steps_up_a_ledge_within_reach) {
    static const double terrace[][2] = {{-4, 0}, {0, 0}, {0, 0.5}, {4, 0.5}};
    on_every_ground(terrace, COUNT(terrace), ledge);
}

// Slope tiles, and a mover whose corner lands on every seam exactly.
Test(character, walks_slope_tiles_at_any_pace_and_weight) {
    static const double tiles[][2] = {{-8, 0}, {0, 0}, {1, 0.5}, {2, 1}, {3, 2},
                                      {4, 3},  {5, 3}, {6, 2},   {7, 1}, {20, 1}};
    for (int variant = 0; variant < 4; variant++) {
        scene s = scene_open(2 + variant % 2);
        put_profile(&s, variant / 2, tiles, COUNT(tiles));
        for (int i = 0; i < 4 * 6; i++) {
            put(&s, (body_spec){.id = MOVER, .pose.position = {{-2, 1, -0.5}}},
                (shape){.type = SHAPE_BOX, .half = {{0.5, 1, 0.5}}});
            snprintf(s.name, sizeof s.name, "variant %d, gait %d", variant, i);
            walk(&s, 12, 1.0 / (1 << i % 4), ldexp(1, i / 4 - 4), 0, 1);
            walk(&s, -12, 1.0 / (1 << i % 4), ldexp(1, i / 4 - 4), 0, 1);
        }
        scene_close(&s);
    }
}

Test(character, does_not_step_into_a_gap_too_low_for_it) {
    for (figure f = 0; f <= FIGURE_CAPSULE; f++) {
        scene s = scene_open(3);
        put_box(&s, vec_of(-9, -1, -9), vec_of(9, 0, 9));
        put_box(&s, vec_of(0, 0, -9), vec_of(9, 0.25, 9));
        put_box(&s, vec_of(-9, 1.9, -9), vec_of(9, 3, 9));
        put_figure(&s, f, vec_of(-1, 0, 0));
        push(&s, vec_of(0.05, -0.05, 0), 60, 0.3);
        require(&s, position_of(&s).x < 0 && !is_overlapped(&s));
        scene_close(&s);
    }
}

Test(character, climbs_stairs_while_leaning_on_the_wall_beside_them) {
    for (figure f = 0; f < FIGURE_COUNT; f++) {
        scene s = scene_open(3);
        for (int i = 0; i < 5; i++)
            put_box(&s, vec_of(i ? 0.5 * i : -9, -1, -9), vec_of(20, 0.25 * i, 9));
        put_box(&s, vec_of(-9, -1, 1), vec_of(20, 9, 2));
        put_figure(&s, f, vec_of(-1, 0, 0.5));
        push(&s, vec_of(0.1, -0.05, 0.1), 50, 0.3);
        require(&s, foot_at(&s, f, 4, 1));
        scene_close(&s);
    }
}

Test(character, takes_any_up) {
    scene s = scene_open(3);
    uint64_t wall = put_box(&s, vec_of(1, -9, -9), vec_of(2, 9, 9));
    uint64_t sill = put_box(&s, vec_of(0.75, -9, 2), vec_of(1, 9, 9));
    put_figure(&s, FIGURE_BALL, vec_of(0.6, -0.4, 0));
    move_request request = request_walk(&s, vec_of(0.1, 0, 1), 0.3, 0);
    request.up = vec_of(-1e-200, 0, 0);
    cr_assert_eq(run(&s, request).ground, wall);
    request.goal.z = 3;
    move_result r = run(&s, request);
    assert_near(r.position, vec_of(0.35, 0, 4), 1e-6);
    assert_near(r.ground_normal, vec_of(-1, 0, 0), 1e-9);
    cr_assert_eq(r.ground, sill);
    scene_close(&s);
}

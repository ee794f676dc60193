// Movers that cannot be pushed free: under a ceiling, behind a door, and in a crowd.
#include "engine/move/scene.h"

TestSuite(stuck, .timeout = 280);

static void low_ceiling(scene *s, rng *r) {
    choose_site(s, r);
    figure f = rng_below(r, FIGURE_COUNT);
    material made_of = rng_below(r, 2);
    double ceiling = (f == FIGURE_BALL ? 0.8 : 1.8) - pow(10, rng_between(r, -3, -1));
    put_block(s, vec_of(-9, -1, -9), vec_of(9, 0, 9), made_of, false, (body_spec){0});
    put_block(s, vec_of(-2, 0, -9), vec_of(-1.5, 3, 9), made_of, false, (body_spec){0});
    for (int x = -2; x < 2; x++)
        for (int z = -1; z < s->dim - 2; z++)
            put_block(s, vec_of(x, ceiling, 9 * z), vec_of(x + 1, 3, 9 * z + 9), made_of, false, (body_spec){0});
    put_figure(s, f, vec_of(rng_between(r, -0.5, 0.5), 0, rng_between(r, -0.5, 0.5)));

    // It is not thrown, cannot jump, and is still stopped by a wall.
    vec start = position_of(s);
    move_result result = run(s, request_walk(s, UP, 0.3, 0.3));
    require(s, result.stuck && result.grounded && vec_reach(vec_sub(result.position, start)) < 1e-6);
    result = ask(s, request_walk(s, along_site(s, vec_of(-5, -0.1, 0)), 0.3, 0.3));
    require(s, to_site(s, result.position).x > -1.5 + 0.34 && to_site(s, result.position).x < -1.5 + 0.57);

    vec by = along_site(s, vec_of(rng_between(r, 0.03, 0.5), 0, rng_between(r, -0.02, 0.02)));
    while (to_site(s, position_of(s)).x < 3) {
        vec from = position_of(s);
        result = run(s, request_walk(s, vec_step(by, UP, -0.01), 0.3, 0.3));
        // At the ceiling's edge it is pushed the last of the way.
        require(s, to_site(s, from).x > 1.5 ||
                       (result.stuck && vec_reach(vec_sub(result.position, vec_add(from, by))) < 1e-3));
        require(s, to_site(s, result.position).x > to_site(s, from).x + 0.02);
    }
    require(s, !is_overlapped(s));
}

Test(stuck, walks_out_from_under_a_ceiling_of_any_pieces) {
    for_seeds(200, low_ceiling);
}

static void crowd(int dim, int count, shape figure_shape) {
    scene s = scene_open(dim);
    if (dim == 3)
        put_box(&s, vec_of(-999, -1, -999), vec_of(999, 0, 999));
    for (int i = 0; i < count; i++)
        put(&s, (body_spec){.id = 2 + i, .pose.position.y = 0.9}, figure_shape);
    // Each walks off in its own direction, until the ring has room for all.
    int ticks = 10 + count / 2, stuck = 0;
    for (int t = 0; t < ticks; t++) {
        stuck = 0;
        for (int i = 0; i < count; i++) {
            double angle = 2 * M_PI * (i * 7 % count) / count, x = 0.5 * cos(angle), y = 0.5 * sin(angle);
            move_request request =
                dim == 3 ? request_walk(&s, vec_of(x, -0.01, y), 0.3, 0.3) : request_by(&s, vec_of(x, y, 0));
            request.body = 2 + i;
            move_result result = ask(&s, request);
            require(&s, result.hit_count < 100);
            require(&s, dim == 2 || fabs(result.position.y - 0.9) < 1e-3); // Nobody is put on top of the others.
            stuck += result.stuck;
            put(&s, (body_spec){.id = request.body, .pose.position = result.position}, figure_shape);
        }
    }
    cr_assert_eq(stuck, 0, "%d of %d in %dD", stuck, count, dim);
    scene_close(&s);
}

Test(stuck, a_crowd_on_one_point_walks_apart) {
    for (int count = 16; count < 100; count += 37) {
        crowd(3, count, (shape){.type = SHAPE_CAPSULE, .radius = 0.4, .a.y = -0.5, .b.y = 0.5});
        crowd(3, count, (shape){.type = SHAPE_BOX, .half = {{0.4, 0.9, 0.4}}});
        crowd(2, count, (shape){.type = SHAPE_SPHERE, .radius = 0.4});
    }
}

Test(stuck, a_wall_still_stops_one_of_a_great_crowd) {
    scene s = scene_open(2);
    put_box(&s, vec_of(1, -9, 0), vec_of(2, 9, 0));
    for (int i = 0; i < 1000; i++)
        put(&s, (body_spec){.id = MOVER + i}, (shape){.type = SHAPE_SPHERE, .radius = 0.4});
    move_result result = ask(&s, request_by(&s, vec_of(3, 1, 0)));
    assert_near(result.position, vec_of(0.6, 1, 0), 1e-9);
    cr_assert(result.stuck && result.hit_count == 17);
    scene_close(&s);
}

Test(stuck, tiles_of_its_own_size_are_no_part_of_a_crowd) {
    scene s = scene_open(2);
    shape square = {.type = SHAPE_BOX, .half = {{0.5, 0.5, 0}}};
    for (int i = -4; i <= 4; i++)
        put(&s,
            (body_spec){.pose.position = {{i * M_SQRT1_2, -i * M_SQRT1_2, 0}},
                        .pose.rotation = rotation_from_angle(M_PI_4)},
            (shape){.type = SHAPE_BOX, .half = {{M_SQRT1_2, 0.5, 0}}});
    // The crowd leans on that wall, so the bounds of each of them reach into those of its tiles.
    pose leaning = {.position = {{-0.9, -0.9, 0}}, .rotation = rotation_from_angle(M_PI_4)};
    for (int i = 0; i < 100; i++)
        put(&s, (body_spec){.id = MOVER + i, .pose = leaning}, square);
    move_result result = ask(&s, request_by(&s, vec_of(3, 3, 0)));
    double stop = -(M_SQRT1_2 + 0.5) * M_SQRT1_2;
    assert_near(result.position, vec_of(stop, stop, 0), 1e-9);
    scene_close(&s);
}

Test(stuck, a_great_crowd_is_a_wall_to_one_who_stands_beside_it) {
    scene s = scene_open(2);
    shape ball = {.type = SHAPE_SPHERE, .radius = 0.5};
    for (int i = 1; i <= 100; i++)
        put(&s, (body_spec){.id = i}, ball);
    // Their boxes overlap.
    put(&s, (body_spec){.id = MOVER, .pose.position = {{0.8, 0.8, 0}}}, ball);
    move_result result = ask(&s, request_by(&s, vec_of(-1, -1, 0)));
    cr_assert_not(result.stuck);
    assert_near(result.position, vec_of(M_SQRT1_2, M_SQRT1_2, 0), 1e-6);
    scene_close(&s);
}

Test(stuck, does_not_sink_where_the_seams_of_floor_and_ceiling_line_up) {
    for (figure f = FIGURE_BOX; f <= FIGURE_CAPSULE; f++) {
        scene s = scene_open(3);
        float corners[] = {-9, 0, -9, 9, 0, -9, 9, 0, 9, -9, 0, 9};
        shape sheet = {.type = SHAPE_MESH, .mesh = {corners, (uint32_t[]){0, 2, 1, 0, 3, 2}, 4, 2}};
        put(&s, (body_spec){0}, sheet);
        put(&s, (body_spec){.pose.position.y = 1.2}, sheet);
        put_figure(&s, f, vec_of(1, 0, 1));
        move_result result = ask(&s, request_walk(&s, vec_of(0.1, -0.01, 0), 0.3, 0.3));
        cr_assert(result.stuck && result.grounded);
        assert_near(result.position, vec_of(1.1, 0.9, 1), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, a_heap_of_crates_carries_a_lone_player) {
    scene s = scene_open(3);
    for (int x = -4; x <= 4; x++)
        for (int z = -4; z <= 4; z++)
            put_box(&s, vec_of(x / 3.0, -1, z / 3.0), vec_of(x / 3.0 + 1, 0, z / 3.0 + 1));
    put_figure(&s, FIGURE_BOX, vec_of(0.5, -0.01, 0.5));
    move_result result = ask(&s, request_walk(&s, vec_of(0, -0.1, 0), 0.3, 0.3));
    cr_assert(result.grounded && !result.stuck);
    assert_near(result.position, vec_of(0.5, 0.9, 0.5), TOLERANCE);
    scene_close(&s);
}

// A tile of the room, as a box or as the two halves of one.
static void put_tile(scene *s, vec low, double side, bool halved) {
    body_spec level = {.layers = 2};
    if (!halved) {
        put_box_with(s, low, vec_add(low, vec_of(side, 1, side)), level);
        return;
    }
    for (int half = 0; half < 2; half++) {
        vec points[6];
        for (int i = 0; i < 6; i++) {
            double x = i % 3 == 2 ? half : i % 3, across = i % 3 == 2 ? half : 1 - i % 3;
            points[i] = s->dim == 2 ? vec_of(low.x + x * side, low.y + across, 0)
                                    : vec_add(low, vec_of(x * side, i > 2, across * side));
        }
        put(s, level, (shape){.type = SHAPE_HULL, .hull = {points, 6}});
    }
}

// Players on one spot in the corner of a room, whose tiles are about their size and line up with their sides.
static void huddle_in_a_corner(scene *s, rng *r) {
    choose_site(s, r);
    double side = rng_below(r, 2) ? 1 : 0.5;
    bool halved = rng_below(r, 2);
    for (uint64_t copies = 1 + rng_below(r, 3); copies--;)
        for (int x = 1; x <= 4 / side; x++)
            for (int z = -2; z < (s->dim == 3 ? 2 : -1); z++)
                put_tile(s, vec_of(-x * side, -1, z * side), side, halved);
    put_block(s, vec_of(0, -1, -9), vec_of(1, 9, 9), rng_below(r, 2), false, (body_spec){.layers = 2});

    double sunk = rng_below(r, 2) ? 0.01 : 0;
    put_figure(s, rng_below(r, 2) ? FIGURE_BOX : FIGURE_HULL, vec_of(-0.4, -sunk, 0));
    body_view first;
    require(s, world_get(s->world, MOVER, &first));
    first.spec.pose.rotation = s->site.rotation;
    uint64_t count = 1 + rng_below(r, rng_below(r, 2) ? 4 : 40);
    for (first.spec.id = MOVER; first.spec.id < MOVER + count; first.spec.id++)
        require(s, world_put(s->world, &first.spec, false) && world_settle(s->world));
    world_keep(s->world);

    vec start = to_site(s, position_of(s));
    for (int i = 0; i < 4; i++) {
        vec by = vec_of(i ? rng_between(r, -1, 2) : 0, -rng_between(r, 0.1, 3), 0);
        vec end = to_site(s, ask(s, request_walk(s, along_site(s, by), 0.3, 0.3)).position);
        require(s, end.y > start.y - 2 * TOLERANCE && end.x < start.x + 2 * TOLERANCE);
    }
}

Test(stuck, floor_and_wall_hold_players_on_one_spot) {
    for_seeds(600, huddle_in_a_corner);
}

static scene scene_of_two_players(int dim, vec half, vec mover, vec other) {
    scene s = scene_open(dim);
    put(&s, (body_spec){.id = MOVER, .pose.position = mover}, (shape){.type = SHAPE_BOX, .half = half});
    put(&s, (body_spec){.pose.position = other}, (shape){.type = SHAPE_BOX, .half = half});
    return s;
}

// The level is on the players' layer, and then on another.
Test(stuck, what_is_flush_with_another_player_still_blocks) {
    for (body_spec level = {.layers = 1}; level.layers <= 2; level.layers++) {
        // The tile that both stand on.
        scene s = scene_of_two_players(2, vec_of(0.5, 0.5, 0), vec_of(1.25, 0.5, 0), vec_of(0.5, 0.5, 0));
        put_box_with(&s, vec_of(0, -1, 0), vec_of(1, 0, 0), level);
        put_box_with(&s, vec_of(1.75, -5, 0), vec_of(3, 5, 0), level);
        assert_near(ask(&s, request_walk(&s, vec_of(0, -3, 0), 0, 0)).position, vec_of(1.25, 0.5, 0), TOLERANCE);
        scene_close(&s);

        // The end of a wall.
        s = scene_of_two_players(3, vec_of(0.5, 0.5, 0.5), vec_of(0.5, 0.5, 1.25), vec_of(0.5, 0.5, 0.5));
        put_block(&s, vec_of(1, -5, -3), vec_of(1.1, 5, 1), MADE_OF_MESH, false, level);
        put_box_with(&s, vec_of(-9, -5, 1.75), vec_of(9, 5, 3), level);
        assert_near(ask(&s, request_walk(&s, vec_of(2, 0, 0), 0, 0)).position, vec_of(0.5, 0.5, 1.25), TOLERANCE);
        scene_close(&s);

        // A wall as high as the player whose head it is sunk in.
        s = scene_of_two_players(2, vec_of(0.5, 1, 0), vec_of(0.5, 2.8, 0), vec_of(0.5, 1, 0));
        put_box_with(&s, vec_of(1, 0, 0), vec_of(2, 2, 0), level);
        put_box_with(&s, vec_of(-9, 3.8, 0), vec_of(9, 5, 0), level);
        assert_near(ask(&s, request_walk(&s, vec_of(2, 0, 0), 0, 0)).position, vec_of(0.5, 2.8, 0), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, a_door_is_no_part_of_the_crowd_that_it_crushes) {
    for (body_spec level = {.layers = 1}; level.layers <= 2; level.layers++) {
        scene s = scene_open(2);
        put_box_with(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0), level);
        put_box_with(&s, vec_of(4, 0, 0), vec_of(5, 9, 0), level);
        put_box_with(&s, vec_of(2.5, 0, 0), vec_of(3.5, 2, 0), level);
        for (int i = 0; i < 70; i++)
            put(&s, (body_spec){.id = MOVER + i, .pose.position = {{3.6, 0.9, 0}}},
                (shape){.type = SHAPE_BOX, .half = {{0.4, 0.9, 0}}});
        assert_near(ask(&s, request_walk(&s, vec_of(-2, 0, 0), 0, 0)).position, vec_of(3.6, 0.9, 0), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, is_not_pushed_up_through_the_seam_of_a_thin_ceiling) {
    scene s = scene_open(2);
    put_box(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0));
    for (int x = -9; x < 9; x++)
        put_box(&s, vec_of(x, 1.3, 0), vec_of(x + 1, 1.5, 0));
    put_figure(&s, FIGURE_BOX, vec_of(1, 0, 0));
    move_result result = ask(&s, request_walk(&s, vec_of(0, -0.02, 0), 0, 0));
    cr_assert(result.stuck);
    assert_near(result.position, vec_of(1, 0.9, 0), TOLERANCE);
    scene_close(&s);
}

// As when a spawn point gives the place of the feet, and the shape is centred on it.
static void buried_in_tiles(scene *s, rng *r) {
    body_spec tile = {.layers = 1 + (uint32_t)rng_below(r, 2)};
    int copies = 1 + (int)rng_below(r, 3), rows = 1 + (int)rng_below(r, 2), players = 1 + (int)rng_below(r, 3);
    for (int i = 0; i < copies * rows; i++)
        for (int x = -3; x < 4; x++)
            for (int z = -3; z < (s->dim == 3 ? 4 : -2); z++)
                put_box_with(s, vec_of(x, -1 - i % rows, z), vec_of(x + 1, -(i % rows), z + 1), tile);
    // Any deeper, and the way up could be longer than the way down, or than four times the overlap at a seam.
    vec half = rng_below(r, 2) ? vec_of(0.4, 0.9, 0.4) : vec_of(0.5, rng_below(r, 2) ? 1 : 0.5, 0.5);
    double depth = rng_below(r, 4) ? rng_between(r, 0.01, lesser(half.y + 0.35, 1.9 * half.y)) : half.y;
    body_spec player = {.pose.position =
                            flatten(s, vec_of(rng_between(r, 0, 1), half.y - depth, rng_between(r, 0, 1)))};
    if (s->dim == 3 && rng_below(r, 2))
        player.pose.rotation = (rotation){0, sin(0.3), 0, cos(0.3)};
    shape boxes[3];
    for (int i = 0; i < players; i++) {
        double width = half.x * (i && rng_below(r, 2) ? 0.8 : 1);
        boxes[i] = (shape){.type = SHAPE_BOX, .half = flatten(s, vec_of(width, half.y, width))};
        player.id = MOVER + (uint64_t)i;
        put(s, player, boxes[i]);
    }

    for (player.id = MOVER; player.id < MOVER + (uint64_t)players; player.id++) {
        move_request request = request_walk(s, vec_of(0, -1, 0), 0, 0);
        request.body = player.id;
        move_result result = ask(s, request);
        require(s, (players > 1 || !result.stuck) && fabs(result.position.y - half.y) < TOLERANCE);
        player.pose.position = result.position;
        put(s, player, boxes[player.id - MOVER]);
    }
}

Test(stuck, comes_out_on_top_of_a_tiled_floor_that_it_is_put_into) {
    for_seeds(400, buried_in_tiles);
}

// The floor's seams line up with the sides of what crushes it, and it stands on the floor's last tile.
Test(stuck, a_floor_that_is_flush_with_the_side_of_a_press_holds_it) {
    for (int dim = 2; dim <= 3; dim++)
        for (double x = 0.2; x < 1.4; x += 0.1) {
            scene s = scene_open(dim);
            body_spec level = {.layers = 2};
            put_box_with(&s, vec_of(0, -1, -9), vec_of(1, 0, 9), level);
            put_box_with(&s, vec_of(-9, 0.5, -9), vec_of(1, 9, 9), level);
            put_box_with(&s, vec_of(x + 0.4, -9, -9), vec_of(9, 9, 9), level);
            put_figure(&s, FIGURE_BOX, vec_of(x, 0, 0));
            move_result result = ask(&s, request_walk(&s, vec_of(0, -3, 0), 0, 0));
            cr_assert(result.stuck && result.grounded, "at %g in %dD", x, dim);
            assert_near(result.position, vec_of(x, 0.9, 0), TOLERANCE);
            scene_close(&s);
        }
}

Test(stuck, is_not_put_on_the_head_of_another_team_or_of_one_who_crouches) {
    for (int other = 0; other < 8; other++) {
        scene s = scene_open(2);
        double half = other & 1 ? 0.6 : 0.9, above_floor = other & 4 ? 2 : 0;
        uint32_t layers = other & 2 ? 4 : 1;
        put_box(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0));
        put_figure(&s, FIGURE_BOX, vec_of(0, above_floor, 0));
        for (int i = -1; i <= 1; i++)
            put(&s, (body_spec){.layers = layers, .pose.position = {{0.8 * i, above_floor + half, 0}}},
                (shape){.type = SHAPE_BOX, .half = {{0.4, half, 0}}});
        move_result result = ask(&s, request_walk(&s, vec_of(0, 0, 0), 0, 0));
        cr_assert(result.stuck, "case %d", other);
        assert_near(result.position, vec_of(0, above_floor + 0.9, 0), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, players_who_all_differ_are_a_crowd_on_one_point) {
    scene s = scene_open(2);
    put_box(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0));
    put_figure(&s, FIGURE_BOX, vec_of(0, 0, 0));
    for (uint32_t i = 0; i < 200; i++)
        put(&s, (body_spec){.layers = 1 + i, .pose.position.y = 0.9},
            (shape){.type = SHAPE_BOX, .half = {{0.3 + i / 1000.0, 0.9, 0}}});
    move_result result = ask(&s, request_walk(&s, vec_of(2, -0.1, 0), 0, 0));
    cr_assert(result.stuck && result.hit_count <= 17); // Of the crowd, and the floor.
    assert_near(result.position, vec_of(2, 0.9, 0), TOLERANCE);
    scene_close(&s);
}

Test(stuck, walks_out_under_planks_with_gaps) {
    scene s = scene_open(3);
    put_box(&s, vec_of(-9, -1, -9), vec_of(9, 0, 9));
    for (int x = -2; x < 2; x++)
        put_box(&s, vec_of(x, 1.75, -9), vec_of(x + 0.99, 2, 9));
    put_figure(&s, FIGURE_BOX, vec_of(-0.5, 0, 0));
    assert_near(ask(&s, request_walk(&s, vec_of(4, -0.1, 0), 0, 0)).position, vec_of(3.5, 0.9, 0), TOLERANCE);
    scene_close(&s);
}

// A box that starts in the floor, and in another box of its size.
static void fall_in_floor_and_box(vec half, vec start, vec other, bool stuck, vec end) {
    scene s = scene_of_two_players(3, half, start, other);
    put_box(&s, vec_of(-9, -1, -9), vec_of(9, 0, 9));
    move_result result = ask(&s, request_walk(&s, vec_of(0, -0.1, 0), 0, 0));
    cr_assert_eq(result.stuck, stuck);
    assert_near(result.position, end, TOLERANCE);
    scene_close(&s);
}

Test(stuck, is_freed_from_the_floor_and_another_player_at_once_where_there_is_room) {
    fall_in_floor_and_box(vec_of(0.4, 0.9, 0.4), vec_of(0, 0.89, 0), vec_of(0.7, 0.89, 0), false, vec_of(-0.1, 0.9, 0));
}

Test(stuck, is_not_lifted_into_a_block_of_its_own_size) {
    fall_in_floor_and_box(vec_of(0.5, 0.5, 0.5), vec_of(0, 0.45, 0), vec_of(0, 1.44, 0), true, vec_of(0, 0.45, 0));
}

Test(stuck, is_not_pressed_through_a_one_way_floor) {
    for (figure f = 0; f < FIGURE_COUNT; f++) {
        scene s = scene_open(3);
        put_box_with(&s, vec_of(-9, -0.1, -9), vec_of(9, 0, 9), (body_spec){.one_way = UP});
        put_box(&s, vec_of(-9, f == FIGURE_BALL ? 0.65 : 1.65, -9), vec_of(9, 3, 9));
        put_figure(&s, f, vec_of(0, 0, 0));
        move_result result = ask(&s, request_walk(&s, vec_of(0, -0.1, 0), 0, 0));
        cr_assert(result.stuck && result.grounded);
        assert_near(result.position, position_of(&s), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, a_door_that_a_great_crowd_is_deep_in_is_no_part_of_it) {
    scene s = scene_open(2);
    put_box(&s, vec_of(-9, -1, 0), vec_of(9, 0, 0));
    put_box_with(&s, vec_of(-0.15, 0, 0), vec_of(0.65, 2, 0), (body_spec){.layers = 2});
    for (int i = 0; i < 70; i++)
        put(&s, (body_spec){.id = MOVER + i, .pose.position.y = 0.9},
            (shape){.type = SHAPE_BOX, .half = {{0.4, 0.9, 0}}});
    assert_near(ask(&s, request_walk(&s, vec_of(2, 0, 0), 0, 0)).position, vec_of(-0.55, 0.9, 0), TOLERANCE);
    scene_close(&s);
}

// The shortest way out of the door is down, through its underside, which is flush with that of the wall.
Test(stuck, a_wall_holds_a_low_player_who_is_deep_in_a_door) {
    scene s = scene_of_two_players(2, vec_of(6, 4, 0), vec_of(26, 4, 0), vec_of(26, 4, 0));
    body_spec level = {.layers = 2};
    put_box_with(&s, vec_of(-99, -99, 0), vec_of(99, 0, 0), level);
    put_box_with(&s, vec_of(32, 0, 0), vec_of(48, 16, 0), level);
    put_box_with(&s, vec_of(-99, 0, 0), vec_of(31, 99, 0), level);
    move_result result = ask(&s, request_walk(&s, vec_of(3, -1, 0), 0, 0));
    cr_assert(result.stuck);
    assert_near(result.position, vec_of(26, 4, 0), TOLERANCE);
    scene_close(&s);
}

Test(stuck, does_not_sink_in_a_floor_that_it_cannot_be_lifted_out_of) {
    for (double depth = 0.5; depth < 1.4; depth += 0.2) {
        scene s = scene_open(2);
        for (int x = -5; x < 5; x++)
            put_box(&s, vec_of(x, -1, 0), vec_of(x + 1, 0, 0));
        put_box(&s, vec_of(-9, 1.4, 0), vec_of(9, 9, 0));
        put_box(&s, vec_of(-9, -9, 0), vec_of(9, -2.5, 0));
        put_figure(&s, FIGURE_BOX, vec_of(0, -depth, 0));
        move_result result = ask(&s, request_walk(&s, vec_of(0, -1, 0), 0, 0));
        cr_assert(result.stuck && result.grounded, "%g deep", depth);
        assert_near(result.position, position_of(&s), TOLERANCE);
        scene_close(&s);
    }
}

Test(stuck, takes_no_course_of_a_tiled_wall_for_a_floor) {
    scene s = scene_open(3);
    body_spec level = {.layers = 2};
    put_box_with(&s, vec_of(-9, -1, -9), vec_of(9, 0, 9), level);
    put_box_with(&s, vec_of(-9, 0, -9), vec_of(-0.4, 3, 9), level);
    for (int y = 0; y < 3; y++)
        for (int z = -6; z < 6; z++)
            put_box_with(&s, vec_of(0.3, y, z), vec_of(1.3, y + 1, z + 1), level);
    put_figure(&s, FIGURE_BOX, vec_of(0, 0, 0));
    assert_near(ask(&s, request_walk(&s, vec_of(0, -0.1, 4), 0, 0)).position, vec_of(0, 0.9, 4), TOLERANCE);
    scene_close(&s);
}

// The four responses, filters, push-out, one-way bodies and limits.
#include "engine/base/memory.h"
#include "engine/move/scene.h"

TestSuite(responses, .timeout = 60);

static void put_cube(scene *s, vec position) {
    put(s, (body_spec){.id = MOVER, .owner = 7, .pose.position = position},
        (shape){.type = SHAPE_BOX, .half = {{1, 1, 1}}});
}

static void put_tiles(scene *s, int count, body_spec spec) {
    for (int x = -count; x < count; x++)
        for (int z = s->dim == 3 ? -1 : 0; z < 1; z++)
            put_box_with(s, vec_of(16 * x, -16, 16 * z), vec_of(16 * x + 16, 0, 16 * z + 16), spec);
}

Test(responses, slide_touch_cross_and_bounce) {
    for (int dim = 2; dim <= 3; dim++) {
        scene s = scene_open(dim);
        uint64_t wall = put_box(&s, vec_of(-20, 3, -20), vec_of(20, 4, 20));
        put_cube(&s, vec_of(0, 0, 0));
        const vec ends[] = {{{6, 2, 0}}, {{2, 2, 0}}, {{6, 6, 0}}, {{6, -2, 0}}};
        for (move_response response = RESPONSE_SLIDE; response <= RESPONSE_BOUNCE; response++) {
            move_request request = request_by(&s, vec_of(6, 6, 0));
            request.touch = response == RESPONSE_TOUCH;
            request.cross = response == RESPONSE_CROSS || request.touch;
            request.bounce = response != RESPONSE_SLIDE;
            move_result r = ask(&s, request);
            assert_near(r.position, ends[response], 1e-12);
            cr_assert(r.hit_count == 1 && r.hits[0].body == wall && r.hits[0].response == response);
            assert_near(r.hits[0].where, vec_of(2, 2, 0), 1e-12);
            assert_near(r.hits[0].normal, vec_of(0, -1, 0), 0);
        }
        scene_close(&s);
    }
}

Test(responses, whole_numbers_stay_whole) {
    scene s = scene_open(2);
    put_tiles(&s, 4, (body_spec){0});
    for (int x = -30; x <= 30; x++) {
        for (int y = 7; y < 30; y++) {
            put_cube(&s, vec_of(3, 8, 0));
            require(&s, vec_equal(run(&s, request_by(&s, vec_of(x, -y, 0))).position, vec_of(3 + x, 1, 0)));
        }
    }
    scene_close(&s);
}

Test(responses, filters) {
    scene s = scene_open(2);
    const body_spec walls[] = {{.owner = 7}, {.owner = 8}, {.owner = 9}, {0}, {0}, {.layers = 2}, {0}};
    for (int i = 0; i < 7; i++)
        put_box_with(&s, vec_of(10 + 10 * i, -5, 0), vec_of(11 + 10 * i, 5, 0), walls[i]);
    put_cube(&s, vec_of(0, 0, 0));
    move_request request = request_by(&s, vec_of(100, 0, 0));
    cr_assert_eq(ask(&s, request).position.x, 19);
    request.ignore_owner = 8;
    request.ignore_owner_list = (id_list){(uint64_t[]){9}, 1};
    request.ignore = 4;
    request.ignore_list = (id_list){(uint64_t[]){5}, 1};
    request.mask = 1;
    cr_assert_eq(ask(&s, request).position.x, 69);
    scene_close(&s);
}

Test(responses, only_a_convex_body_that_exists_moves) {
    scene s = scene_open(2);
    cr_assert_eq(ask(&s, request_by(&s, UP)).state, MOVER_MISSING);
    mesh_data line = {(float[]){0, 0, 1, 0}, (uint32_t[]){0, 1}, 2, 1};
    put(&s, (body_spec){.id = MOVER}, (shape){.type = SHAPE_MESH, .mesh = line});
    cr_assert_eq(ask(&s, request_by(&s, UP)).state, MOVER_NOT_CONVEX);
    scene_close(&s);
}

Test(responses, stops_after_sixteen_bounces_and_crosses_a_body_once) {
    scene s = scene_open(3);
    put_box(&s, vec_of(3, -9, -9), vec_of(4, 9, 9));
    put_box(&s, vec_of(-4, -9, -9), vec_of(-3, 9, 9));
    put_box_with(&s, vec_of(1.5, -9, -9), vec_of(2, 9, 9), (body_spec){.layers = 2});
    put_cube(&s, vec_of(0, 0, 0));
    move_request request = request_by(&s, vec_of(1000, 0, 0));
    request.bounce = 1;
    request.cross = 2;
    move_result r = ask(&s, request);
    cr_assert(r.hit_count == 17 && r.hits[0].response == RESPONSE_CROSS);
    assert_near(r.position, vec_of(-2, 0, 0), 1e-9);
    scene_close(&s);
}

Test(responses, a_seam_neither_catches_nor_turns_a_mover) {
    for (int dim = 2; dim <= 3; dim++) {
        scene s = scene_open(dim);
        put_tiles(&s, 2, (body_spec){0});
        for (int x = -5; x <= 5; x++) {
            for (int z = -5; z <= 5; z++) {
                // Each lands with a corner exactly on the corner of the tiles.
                vec landing = flatten(&s, vec_of(x < 0 ? 1 : -1, 1, z < 0 ? 1 : -1)),
                    by = flatten(&s, vec_of(x, -2, z));
                put_cube(&s, vec_step(landing, by, -0.5));
                move_request request = request_by(&s, by);
                vec slid = vec_add(landing, vec_of(by.x / 2, 0, by.z / 2));
                require(&s, vec_reach(vec_sub(ask(&s, request).position, slid)) < 1e-9);
                request.bounce = 1;
                require(&s, vec_reach(vec_sub(ask(&s, request).position, vec_add(slid, UP))) < 1e-9);
            }
        }
        scene_close(&s);
    }
}

Test(responses, spikes_flush_with_the_floor_are_touched) {
    scene s = scene_open(2);
    put_box(&s, vec_of(-9, -1, 0), vec_of(0, 0, 0));
    uint64_t spikes = put_box_with(&s, vec_of(0, -1, 0), vec_of(9, 0, 0), (body_spec){.layers = 2});
    put_cube(&s, vec_of(0, 3, 0));
    move_request request = request_by(&s, vec_of(0, -5, 0));
    request.touch = 2;
    move_result r = ask(&s, request);
    cr_assert(r.hit_count == 1 && r.hits[0].body == spikes);
    scene_close(&s);
}

Test(responses, push_out_takes_the_shortest_way_out_of_everything) {
    for (int dim = 2; dim <= 3; dim++) {
        scene s = scene_open(dim);
        put_tiles(&s, 2, (body_spec){0});
        put_box(&s, vec_of(16, 0, -16), vec_of(32, 16, 16));
        const vec cases[][2] = {
            {{{8, 0.5, 8}}, {{8, 1, 8}}},             // In one tile.
            {{{-0.9, 0.5, -0.9}}, {{-0.9, 1, -0.9}}}, // Barely in its neighbours.
            {{{0, -1.5, 0}}, {{0, 1, 0}}},            // So deep that each tile would push it into the other.
            {{{15.25, 0.5, 0}}, {{15, 1, 0}}},        // In a corner.
        };
        for (int i = 0; i < 4; i++) {
            put_cube(&s, cases[i][0]);
            move_result r = ask(&s, request_by(&s, vec_of(0, 0, 0)));
            assert_near(r.position, flatten(&s, cases[i][1]), 1e-9);
            cr_assert(!r.stuck && r.hit_count > 0 && r.hits[0].inside && r.hits[0].depth > 0);
        }
        scene_close(&s);
    }
}

Test(responses, a_crushed_mover_is_not_pushed_through_the_floor) {
    static const double floor[][2] = {{-20, 0}, {0, 0}, {20, 0}};
    for (material made_of = 0; made_of < MATERIAL_COUNT; made_of++) {
        for (figure f = 0; f < FIGURE_COUNT; f++) {
            scene s = scene_open(3);
            put_profile(&s, made_of, floor, 3);
            put_box(&s, vec_of(-20, 0.2, -20), vec_of(20, 20, 20));
            put_figure(&s, f, vec_of(0.1, -0.05, 0.2));
            move_result r = ask(&s, request_by(&s, vec_of(1, -0.1, 0)));
            require(&s, r.stuck && vec_reach(vec_sub(r.position, vec_add(position_of(&s), vec_of(1, 0, 0)))) < 1e-6);
            scene_close(&s);
        }
    }
}

static void put_platform(scene *s, material made_of) {
    body_spec spec = {.one_way = UP, .one_way_margin = 0.25};
    if (made_of == MADE_OF_SOLIDS) {
        for (int x = -4; x < 4; x++)
            put_box_with(s, vec_of(x, -0.5, -4), vec_of(x + 1, 0, 4), spec);
    } else if (made_of == MADE_OF_HEIGHTFIELD) {
        spec.pose.position = vec_of(-4, 0, -4);
        put(s, spec, (shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {2, 9, (float[18]){0}, 1, 8, NULL, 0}});
    } else {
        mesh_data line = {(float[]){-4, 0, 0, 0, 4, 0}, (uint32_t[]){0, 1, 1, 2}, 3, 2};
        mesh_data quad = {(float[]){-4, 0, -4, 4, 0, -4, 4, 0, 4, -4, 0, 4}, (uint32_t[]){0, 1, 2, 0, 2, 3}, 4, 2};
        put(s, spec, (shape){.type = SHAPE_MESH, .mesh = s->dim == 2 ? line : quad});
    }
}

static void one_way(scene *s, figure f) {
    put_figure(s, f, vec_of(-2, -3, 0));
    for (int i = 0; i < 40; i++)
        require(s, run(s, request_walk(s, vec_of(0.1, 0.1, 0), 0.3, 0.3)).hit_count == 0);
    move_result r = run(s, request_walk(s, vec_of(-1, -5, 0), 0, 0));
    require(s, r.grounded && fabs(foot_height(f, r.position)) < 1e-6 && fabs(r.position.x - 1) < 1e-6);

    // Part way through, it passes the seams and falls back.
    put_figure(s, f, vec_of(-2.5, -0.3, 0));
    require(s, run(s, request_by(s, vec_of(5, 0, 0))).hit_count == 0);
    require(s, run(s, request_by(s, vec_of(0, -3, 0))).hit_count == 0);

    put_figure(s, f, vec_of(0, -0.2, 0));
    require(s, ask(s, request_by(s, vec_of(0, 0.1, 0))).hit_count == 0);
    r = run(s, request_walk(s, vec_of(1, -0.1, 0), 0, 0));
    require(s, r.grounded && r.hits[0].inside && fabs(foot_height(f, r.position)) < 1e-6);
}

Test(responses, a_one_way_platform_blocks_from_above_alone) {
    for (int dim = 2; dim <= 3; dim++) {
        for (material made_of = 0; made_of < (dim == 3 ? MATERIAL_COUNT : MADE_OF_HEIGHTFIELD); made_of++) {
            scene s = scene_open(dim);
            put_platform(&s, made_of);
            for (figure f = 0; f < FIGURE_COUNT; f++)
                one_way(&s, f);
            scene_close(&s);
        }
    }
}

Test(responses, a_lift_does_not_go_through_the_ceiling) {
    scene s = scene_open(2);
    put_platform(&s, MADE_OF_SOLIDS);
    put_box(&s, vec_of(-9, 1.7, 0), vec_of(9, 2, 0));
    put_figure(&s, FIGURE_BOX, vec_of(0, -0.2, 0));
    assert_near(ask(&s, request_by(&s, vec_of(0, 0, 0))).position, position_of(&s), 0);
    scene_close(&s);
}

Test(responses, a_large_move_gives_its_memory_back) {
    scene s = scene_open(3);
    static const float flat[150 * 150];
    put(&s, (body_spec){0}, (shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {150, 150, flat, 0.01, 0.01, NULL, 0}});
    put_cube(&s, vec_of(0.7, 2, 0.7));
    size_t before = memory_in_use();
    assert_near(ask(&s, request_by(&s, vec_of(0, -2, 0))).position, vec_of(0.7, 1, 0.7), 1e-9);
    size_t taken = memory_in_use() - before;
    move_scratch_trim(s.scratch);
    cr_assert_lt(memory_in_use() - before, taken / 4);
    scene_close(&s);
}

static bool always(void *context) {
    (void)context;
    return true;
}

Test(responses, gives_up_cleanly_at_a_limit) {
    scene s = scene_open(2);
    for (int i = 0; i < 500; i++)
        put(&s, (body_spec){.pose.position.x = 600 - i}, (shape){.type = SHAPE_SPHERE, .radius = 0.25});
    put(&s, (body_spec){.id = MOVER},
        (shape){.type = SHAPE_HULL, .hull = {(vec[]){{{0, -1, 0}}, {{0, 1, 0}}}, 2, NULL}});
    move_request request = request_by(&s, vec_of(1000, 0, 0));
    request.cross = 1;
    move_result r;
    query_budget budget = {.max_hits = 500};
    // Fails each allocation in turn.
    for (long nth = 1;; nth++) {
        move_scratch *fresh = move_scratch_create();
        memory_fail_at(nth);
        query_status status = move_body(s.world, &request, &budget, fresh, &r);
        bool failed = memory_fail_at(0) == 0;
        move_scratch_destroy(fresh);
        cr_assert_eq(status, failed ? QUERY_NO_MEMORY : QUERY_DONE);
        if (!failed)
            break;
    }
    r = ask(&s, request);
    cr_assert_eq(r.hit_count, 500);
    for (uint64_t i = 0; i < 500; i++)
        require(&s, r.hits[i].body == 500 - i);
    cr_assert_eq(move_body(s.world, &request, &(query_budget){.max_hits = 499}, s.scratch, &r), QUERY_TOO_MANY_HITS);
    budget.expired = always;
    cr_assert_eq(move_body(s.world, &request, &budget, s.scratch, &r), QUERY_EXPIRED);
    scene_close(&s);
}

// A move's new shape, triggers, materials and descendants.
#include "engine/move/scene.h"

TestSuite(keys, .timeout = 60);

Test(keys, takes_a_new_shape_only_where_there_is_room) {
    const shape standing = {.type = SHAPE_CAPSULE, .radius = 0.4, .a.y = 0, .b.y = 1};
    for (int dim = 2; dim <= 3; dim++) {
        scene s = scene_open(dim);
        put_box(&s, vec_of(-9, -1, -9), vec_of(9, 0, 9));
        put_box(&s, vec_of(-1, 1, -9), vec_of(1, 2, 9));
        put_box_with(&s, vec_of(2, 1, -9), vec_of(4, 2, 9), (body_spec){.one_way = UP});
        put_box_with(&s, vec_of(2, 1, -9), vec_of(4, 2, 9), (body_spec){.layers = 2});
        put_figure(&s, FIGURE_BALL, vec_of(0, 0, 0));
        move_request request = request_walk(&s, vec_of(3, 0, 0), 0, 0);
        request.shape = &standing;
        request.cross = 2;
        move_result r = run(&s, request);
        cr_assert(!r.resized && !r.stuck && r.hit_count == 0);
        assert_near(r.position, vec_of(3, 0.4, 0), 0);
        // Neither a one-way body nor a trigger keeps it down. Standing, it no longer passes the beam.
        request.goal.x = -3;
        r = run(&s, request);
        cr_assert(r.resized && r.hits[0].response == RESPONSE_CROSS);
        assert_near(r.position, vec_of(1.4, 0.4, 0), 1e-6);
        scene_close(&s);
    }
}

Test(keys, a_trigger_tells_enter_stay_exit_and_passing_through) {
    scene s = scene_open(3);
    put_box_with(&s, vec_of(2, -9, -9), vec_of(4, 9, 9), (body_spec){.layers = 2, .material = 7});
    const struct {
        double from, by;
        bool inside, ends_inside;
    } cases[] = {
        {0, 3, false, true}, {3, 0, true, true}, {3, 90, true, false}, {0, 6, false, false}, {3, 1.4, true, false}};
    for (int i = 0; i < COUNT(cases); i++) {
        put_figure(&s, FIGURE_CAPSULE, vec_of(cases[i].from, 0, 0));
        move_request request = request_by(&s, vec_of(cases[i].by, 0, 0));
        request.cross = 2;
        move_result r = ask(&s, request);
        cr_assert(r.hit_count == 1 && r.hits[0].material == 7);
        cr_assert(r.hits[0].inside == cases[i].inside && r.hits[0].ends_inside == cases[i].ends_inside, "case %d", i);
    }
    scene_close(&s);
}

Test(keys, a_change_of_shape_enters_and_leaves_a_trigger) {
    const shape standing = {.type = SHAPE_CAPSULE, .radius = 0.4, .b.y = 1};
    const shape crouched = {.type = SHAPE_SPHERE, .radius = 0.4};
    for (int dim = 2; dim <= 3; dim++)
        for (int kind = 0; kind < 4; kind++) {
            bool stood = kind & 1, stands = kind & 2;
            scene s = scene_open(dim);
            put(&s, (body_spec){.id = MOVER}, stood ? standing : crouched);
            uint64_t all_over = put_box_with(&s, vec_of(-9, -9, -9), vec_of(9, 9, 9), (body_spec){.layers = 2});
            put_box_with(&s, vec_of(-9, 1, -9), vec_of(9, 2, 9), (body_spec){.layers = 2});
            move_request request = request_by(&s, vec_of(1, 0, 0));
            request.shape = stands ? &standing : &crouched;
            request.cross = 2;
            move_result r = ask(&s, request);
            cr_assert(r.resized && r.hit_count == 1u + (stood || stands), "%dD, kind %d", dim, kind);
            cr_assert(r.hits[0].body == all_over && r.hits[0].inside && r.hits[0].ends_inside);
            cr_assert(r.hit_count == 1 || (r.hits[1].inside == stood && r.hits[1].ends_inside == stands));
            scene_close(&s);
        }
}

Test(keys, ignores_its_descendants_and_no_one_elses) {
    scene s = scene_open(2);
    const shape ball = {.type = SHAPE_SPHERE, .radius = 0.5};
    put(&s, (body_spec){.id = MOVER}, ball);
    uint64_t child = put(&s, (body_spec){.parent = MOVER, .local.rotation = ROTATION_NONE}, ball);
    put(&s, (body_spec){.parent = child, .local = {{{2, 0, 0}}, ROTATION_NONE}}, ball);
    uint64_t other = put(&s, (body_spec){.pose.position.y = 9}, ball);
    put(&s, (body_spec){.parent = other, .local = {{{5, -9, 0}}, ROTATION_NONE}}, ball);
    move_result r = ask(&s, request_by(&s, vec_of(9, 0, 0)));
    assert_near(r.position, vec_of(4, 0, 0), 1e-9);
    cr_assert_eq(r.hit_count, 1);
    scene_close(&s);
}

// Out here, float32 has a number only every half unit.
Test(keys, meets_a_far_mesh_at_its_true_place) {
    const double corners[] = {5000000.2, -9, 5000000.2, 9};
    scene s = scene_open(2);
    mesh_data wall = {(float[]){5000000, -9, 5000000, 9}, (uint32_t[]){0, 1}, 2, 1, .precise = corners};
    put(&s, (body_spec){0}, (shape){.type = SHAPE_MESH, .mesh = wall});
    put_figure(&s, FIGURE_BALL, vec_of(5000002, 0, 0));
    assert_near(ask(&s, request_by(&s, vec_of(-3, 0, 0))).position, vec_of(5000000.6, 0.4, 0), TOLERANCE);
    scene_close(&s);
}

// The batch builder.
#include "engine/base/random.h"
#include "fixture.h"

TestSuite(builder, .init = start_server, .fini = stop_server, .timeout = 120);

static const collided_shape ball = {.type = COLLIDED_SPHERE, .radius = 1};

static bool coin(rng *dice) {
    return rng_below(dice, 2);
}

static collided_vec any_vector(rng *dice, double low, double high) {
    collided_vec v;
    v.x = rng_between(dice, low, high);
    v.y = rng_between(dice, low, high);
    v.z = rng_between(dice, low, high);
    return v;
}

// Ops of one `style` can share columns, whatever else is drawn for them.
static void add_random_op(rng *dice, collided_batch *to, uint32_t style) {
    collided_vec start = any_vector(dice, -6, 6), end = any_vector(dice, -6, 6), size = any_vector(dice, 0.3, 1.5);
    collided_shape shape = {.type = COLLIDED_BOX + style / 8 % 3, .half = size, .b = size, .radius = size.x};
    collided_rotation turn = coin(dice) ? (collided_rotation){end.x, end.y, end.z, 1, end.x} : (collided_rotation){0};
    uint64_t body = 1 + rng_below(dice, 24), layers = rng_below(dice, 4), owner = rng_below(dice, 3);
    collided_filter filter = {.mask = layers, .ignore = coin(dice) ? body : 0, .ignore_owner = owner};
    collided_time at = {.rewind = style & 64, .tick = style & 64 ? size.x : 0};
    collided_mode mode = style & 32 ? COLLIDED_ALL : COLLIDED_CLOSEST;
    double scale = coin(dice) ? size.y : 0;
    switch (style % 8) {
    case 0:
        collided_batch_put(to,
                           &(collided_put){body, &shape, start, turn, scale, layers, owner, .teleport = coin(dice)});
        break;
    case 1:
        collided_batch_set(to, &(collided_set){body, style & 32 ? &shape : NULL, &start, style & 64 ? &turn : NULL});
        break;
    case 2:
        collided_batch_remove(to, 18 + body / 2);
        break;
    case 3:
        collided_batch_move(to, &(collided_move){body, style & 32 ? &end : NULL, size, filter, .cross = 2});
        break;
    case 4:
        collided_batch_ray(to, &(collided_ray){start, end, mode, .filter = filter, .at = at});
        break;
    case 5:
        collided_batch_sweep(to, &(collided_sweep){&shape, start, end, turn, mode, .filter = filter, .at = at});
        break;
    case 6:
        collided_batch_overlap(to, &(collided_overlap){&shape, start, turn, filter, .at = at});
        break;
    default:
        collided_batch_nearest(to, &(collided_nearest){start, size.x * 2, filter, at, .limit = 3});
    }
}

static bool same_vector(collided_vec a, collided_vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static bool same_result(const collided_result *a, const collided_result *b) {
    bool same = !a->error && !b->error && a->hit_count == b->hit_count && a->at == b->at && a->missing == b->missing &&
                a->stuck == b->stuck && same_vector(a->position, b->position);
    for (size_t i = 0; same && i < a->hit_count; i++) {
        const collided_hit *x = &a->hits[i], *y = &b->hits[i];
        same = x->body == y->body && x->owner == y->owner && x->part == y->part && x->response == y->response &&
               x->t == y->t && x->exit == y->exit && x->depth == y->depth && x->distance == y->distance &&
               x->inside == y->inside && x->back == y->back && same_vector(x->point, y->point) &&
               same_vector(x->normal, y->normal) && same_vector(x->exit_normal, y->exit_normal) &&
               same_vector(x->where, y->where);
    }
    return same;
}

static void compare_packed_with_single(int dim) {
    enum { RUNS = 96, RUN_LENGTH = 6, FIRST_RUNS = 8 };
    collided_world_options options = {.dim = dim, .history = 8};
    enter(relay_start(""), 0, options);
    collided_client *direct = collided_connect(server.address, NULL, &error);
    collided_world *twin = collided_world_create(direct, "twin", &options, &error);
    collided_batch *single = collided_batch_new(twin);

    rng for_packed = {dim}, for_single = {dim};
    size_t hits = 0;
    for (uint32_t run = 0; run < RUNS; run++) {
        uint32_t style = run < FIRST_RUNS ? run * 8 : (uint32_t)mix64(run) << 3 | run % 8;
        collided_batch_clear(batch);
        for (int i = 0; i < RUN_LENGTH; i++)
            add_random_op(&for_packed, batch, style);
        if (run < FIRST_RUNS)
            collided_batch_commit(batch, run);
        MUST(collided_batch_run(batch, &error));
        cr_assert_eq(relay_ops(), run < FIRST_RUNS ? 2 : 1);
        for (int i = 0; i < RUN_LENGTH; i++) {
            collided_batch_clear(single);
            add_random_op(&for_single, single, style);
            if (run < FIRST_RUNS && i == RUN_LENGTH - 1)
                collided_batch_commit(single, run);
            MUST(collided_batch_run(single, &error));
            cr_assert(same_result(collided_batch_result(batch, i), collided_batch_result(single, 0)), "%u, %d", run, i);
            hits += collided_batch_result(batch, i)->hit_count;
        }
    }
    cr_expect_gt(hits, 50);
    collided_batch_free(single);
    collided_world_free(twin);
    collided_close(direct);
}

Test(builder, packed_ops_answer_as_single_ones_do_in_2d) {
    compare_packed_with_single(2);
}

Test(builder, packed_ops_answer_as_single_ones_do_in_3d) {
    compare_packed_with_single(3);
}

Test(builder, hulls_heightfields_and_compounds_arrive_whole) {
    enter(server.address, 0, (collided_world_options){.dim = 3});
    const collided_vec corners[] = {{-1, 0, -1}, {1, 0, -1}, {0, 0, 1}, {0, 3, 0}};
    const collided_shape bar = {.type = COLLIDED_BOX, .half = {4, 0.5, 0.5}};
    const collided_part parts[] = {{&ball, {9, 0, 0}}, {&bar, {0, 1, 0}, {.z = 1, .w = 1}, &(uint16_t){9}}};
    const collided_shape shapes[] = {{.type = COLLIDED_HULL, .points = corners, .point_count = 4},
                                     {.type = COLLIDED_HEIGHTFIELD,
                                      .rows = 2,
                                      .columns = 3,
                                      .heights = (float[]){2, 2, 2, 2, 2, 2},
                                      .cell = {1, 1},
                                      .holes = (uint32_t[]){1},
                                      .hole_count = 1,
                                      .materials = (uint16_t[]){8, 1},
                                      .material_count = 2},
                                     {.type = COLLIDED_COMPOUND, .parts = parts, .part_count = 2}};
    for (int i = 0; i < 3; i++)
        collided_batch_put(batch, &(collided_put){.body = i + 1, .shape = &shapes[i], .position = {0, 0, 10 * i}});
    const double probes[][3] = {{0, 3, 0}, {0.5, 2, 10.25}, {0, 5, 20}, {1.5, 0, 10.25}};
    for (int i = 0; i < 4; i++)
        collided_batch_ray(batch, &(collided_ray){{probes[i][0], 9, probes[i][2]}, {probes[i][0], -1, probes[i][2]}});
    MUST(collided_batch_run(batch, &error));
    for (int i = 0; i < 3; i++) {
        cr_assert_eq(collided_batch_result(batch, 3 + i)->hit_count, 1);
        cr_expect_float_eq(collided_batch_result(batch, 3 + i)->hits->point.y, probes[i][1], 1e-9);
        cr_expect_eq(collided_batch_result(batch, 3 + i)->hits->material, i ? 7 + i : 0);
    }
    cr_expect_eq(collided_batch_result(batch, 6)->hit_count, 0);
    cr_expect_null(collided_batch_result(batch, 7));
}

Test(builder, a_character_steps_up_and_knows_its_ground) {
    enter(server.address, 0, (collided_world_options){.dim = 2});
    const collided_shape slab = {.type = COLLIDED_BOX, .half = {5, 1}}, cube = {.type = COLLIDED_BOX, .half = {1, 1}};
    collided_batch_put(batch, &(collided_put){.body = 1, .shape = &slab, .position = {0, -1}});
    collided_batch_put(batch, &(collided_put){.body = 2, .shape = &slab, .position = {10, -0.75}});
    collided_batch_put(batch, &(collided_put){.body = 3, .shape = &cube, .position = {0, 1}});
    for (int i = 0; i < 2; i++)
        collided_batch_move(batch, &(collided_move){.body = 3, .by = {3.5, 0}, .up = {0, 1}, .step = 0.5});
    MUST(collided_batch_run(batch, &error));
    const collided_result *moved = collided_batch_result(batch, 4);
    cr_expect(moved->grounded && moved->ground == 2 && moved->ground_normal.y == 1);
    cr_expect_float_eq(moved->position.y, 1.25, 1e-3);
}

Test(builder, no_layers_differs_from_the_default) {
    enter(server.address, 0, (collided_world_options){.dim = 2});
    collided_batch_put(batch, &(collided_put){.body = 1, .shape = &ball});
    collided_batch_put(batch, &(collided_put){.body = 2, .shape = &ball, .layers = COLLIDED_NO_LAYERS});
    collided_batch_overlap(batch, &(collided_overlap){0});
    collided_batch_overlap(batch, &(collided_overlap){.filter.mask = COLLIDED_NO_LAYERS});
    MUST(collided_batch_run(batch, &error));
    cr_expect_eq(collided_batch_result(batch, 2)->hit_count, 1);
    cr_expect_eq(collided_batch_result(batch, 3)->hit_count, 0);
}

Test(builder, a_batch_larger_than_the_socket_buffers_goes_through) {
    enum { RAYS = 100000 };
    enter(server.address, 60, (collided_world_options){.dim = 3});
    collided_batch_put(batch, &(collided_put){.body = 1, .shape = &ball});
    for (int i = 0; i < RAYS; i++)
        collided_batch_ray(batch, &(collided_ray){.from = {50, i}, .to = {i == RAYS - 1 ? 0 : 60, 0, i * 1e-9}});
    MUST(collided_batch_run(batch, &error));
    cr_expect_eq(collided_batch_result(batch, RAYS - 1)->hit_count, 0);
    cr_expect_eq(collided_batch_result(batch, RAYS)->hit_count, 1);
}

Test(builder, a_rotation_for_the_other_dimension_is_refused) {
    for (int dim = 2; dim <= 3; dim++) {
        enter(server.address, 0, (collided_world_options){.dim = dim, .replace = true});
        collided_rotation wrong = {.x = dim == 2, .angle = dim == 3};
        collided_part part = {.shape = &ball, .rotation = wrong};
        collided_batch_put(batch, &(collided_put){.body = 1, .shape = &ball, .rotation = wrong});
        MUST_FAIL(collided_batch_run(batch, &error), "bad_request");
        cr_expect(strstr(error.message, ".angle"), "%s", error.message);
        collided_batch_clear(batch);
        collided_batch_define(batch, "a",
                              &(collided_shape){.type = COLLIDED_COMPOUND, .parts = &part, .part_count = 1});
        MUST_FAIL(collided_batch_run(batch, &error), "bad_request");
        leave();
    }
}

Test(builder, mistakes_are_reported_before_anything_is_sent) {
    enter(relay_start(""), 0, (collided_world_options){.dim = 2});
    MUST_FAIL(collided_batch_wait(batch, &error), "bad_request");
    collided_batch_remove(batch, 1);
    collided_batch_put(batch, &(collided_put){.body = 1, .shape = &(collided_shape){.radius = 1}});
    MUST_FAIL(collided_batch_run(batch, &error), "bad_request");
    cr_expect_str_eq(error.message, "ops[1].shape: expected a type or a name");
    collided_batch_clear(batch);
    collided_batch_raw(batch, "\x81\xa2op", 4);
    MUST_FAIL(collided_batch_run(batch, &error), "bad_request");
    MUST_FAIL(collided_request_send(client, "batch", "\x81\xa5world", 7, &error), "bad_request");
    cr_expect_eq(relay_batches(), 0);
}

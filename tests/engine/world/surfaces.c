// Rays that leave a hit's point or graze a ridge, and surfaces whose coordinates float32 cannot hold.
#include <criterion/criterion.h>

#include "engine/world/stage.h"

TestSuite(surfaces, .timeout = 200);

// A ray that leaves may well hit another part, or this one further on if it is a cell with a fold.
static size_t check_leaving(const world *w, dice *d, const hit *h, uint64_t seed) {
    vec away = vec_step(dice_one_in(d, 2) ? vec_of(0, 0, 0) : dice_offset(d, 0.5), h->normal, 1);
    answer again = stage_ask(w, QUERY_RAY, (query){.path = {h->point, vec_add(h->point, away)}});
    for (const hit *next = again.hits; next < again.hits + again.count; next++)
        if (next->part == h->part && next->second == h->second)
            cr_assert_fail("seed %lu: part %u is hit again at %g", seed, h->part, next->t);
    return h->back;
}

Test(surfaces, a_ray_that_leaves_a_hit_does_not_meet_it_again) {
    size_t from_behind = 0;
    for (uint64_t seed = 0; seed < stage_seeds(400); seed++) {
        dice d;
        dice_init(&d, seed, 2 + seed % 2);
        d.size = 5;
        world *w = stage_world(d.dim, 0);
        model_body b = dice_body(&d, 1);
        b.spec.pose.position = vec_add(d.centre, dice_offset(&d, 1));
        b.spec.pose.scale = dice_one_in(&d, 2) ? 1 : 0.7;
        stage_put(w, 1, dice_one_in(&d, 4) ? &b.value : d.shapes[dice_below(&d, DICE_SHAPES)], b.spec.pose);
        for (int i = 0; i < 100; i++) {
            query_storage storage;
            query row = dice_query(&d, 1, &storage);
            answer got = stage_ask(w, i % 4 ? QUERY_RAY : QUERY_SWEEP, (query){.path = row.path, .shape = row.shape});
            for (const hit *h = got.hits; h < got.hits + got.count; h++)
                if (!h->inside)
                    from_behind += check_leaving(w, &d, h, seed);
        }
        world_destroy(w);
        dice_clear(&d);
    }
    cr_assert_gt(from_behind, 1000);
}

// Hills on a grid of whole numbers, and level rays on that grid, which run through corners and along edges and flats.
// The rim is low, so each ray starts above the surface: its first hit cannot be from behind.
Test(surfaces, a_ray_from_outside_never_meets_a_back_first) {
    enum { SIDE = 6 };
    size_t hits = 0;
    for (uint64_t seed = 0; seed < stage_seeds(200); seed++) {
        rng random = {seed};
        int dim = 2 + seed % 2;
        float heights[SIDE * SIDE] = {0}, line[2 * SIDE] = {0};
        uint32_t segments[2 * SIDE];
        for (size_t i = 0; i < SIDE; i++) {
            bool inner = i > 0 && i < SIDE - 1;
            for (size_t k = 1; inner && k < SIDE - 1; k++)
                heights[i * SIDE + k] = rng_below(&random, 3);
            line[2 * i] = i;
            line[2 * i + 1] = heights[i * SIDE + 1];
            segments[2 * i] = i + 1;
            segments[2 * i + 1] = i;
        }
        const shape *hills =
            shape_create(dim == 2 ? &(shape){.type = SHAPE_MESH, .mesh = {line, segments, SIDE, SIDE - 1}}
                                  : &(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {SIDE, SIDE, heights, 1, 1}},
                         dim);
        world *w = stage_world(dim, 0);
        stage_put(w, 1, hills, (pose){.rotation = ROTATION_NONE, .scale = 1});
        for (int i = 0; i < 60; i++) {
            vec through = vec_of(0, 1 + i % 2, 0), heading = {0};
            for (int axis = 0; axis < dim; axis += 2) {
                through.axis[axis] = rng_below(&random, 2 * SIDE) / 2.0;
                heading.axis[axis] = rng_below(&random, 5) - 2.0;
            }
            query row = {.path = {vec_step(through, heading, -8), vec_step(through, heading, 8)}};
            row.options = i % 4 < 2 ? &ALL : &CLOSEST;
            answer got = stage_ask(w, QUERY_RAY, row);
            if (vec_reach(heading) > 0 && got.count && got.hits->back)
                cr_assert_fail("seed %lu, ray %d", seed, i);
            hits += got.count;
        }
        shape_release(hills);
        world_destroy(w);
    }
    cr_assert_gt(hits, 3000);
}

// The same bumpy sheet near the origin, where float32 holds it, and far away, where that would flatten it.
Test(surfaces, precise_coordinates_answer_as_near_ones_do) {
    enum { SIDE = 5, SAMPLES = SIDE * SIDE, FACETS = 2 * (SIDE - 1) * (SIDE - 1) };
    size_t hits = 0;
    for (uint64_t seed = 0; seed < stage_seeds(40); seed++) {
        dice d;
        dice_init(&d, seed, 3);
        bool is_mesh = seed % 2;
        vec far = is_mesh ? vec_of(5000000.2, -3000000.1, 900000000.3) : vec_of(0, 5000000.2, 0);
        float near[3 * SAMPLES], rounded[3 * SAMPLES];
        double precise[3 * SAMPLES];
        uint32_t indices[3 * FACETS];
        for (int i = 0; i < (is_mesh ? 3 : 1) * SAMPLES; i++) {
            int axis = is_mesh ? i % 3 : 1, on_grid = axis == 0 ? i / 3 % SIDE : i / 3 / SIDE;
            near[i] = axis == 1 ? rng_between(&d.random, -0.2, 0.2) : 0.25 * on_grid;
            rounded[i] = precise[i] = near[i] + far.axis[axis];
        }
        for (int i = 0; i < 3 * FACETS; i++)
            indices[i] = i / 6 + i / 6 / (SIDE - 1) + (int[]){0, SIDE, SIDE + 1, 0, SIDE + 1, 1}[i % 6];
        world *worlds[2];
        for (int k = 0; k < 2; k++) {
            shape s = {.type = SHAPE_HEIGHTFIELD, .heightfield = {SIDE, SIDE, k ? rounded : near, 0.25, 0.25}};
            s.heightfield.precise = k ? precise : NULL;
            if (is_mesh)
                s = (shape){.type = SHAPE_MESH,
                            .mesh = {k ? rounded : near, indices, SAMPLES, FACETS, .precise = k ? precise : NULL}};
            const shape *built = shape_create(&s, 3);
            stage_put(worlds[k] = stage_world(3, 0), 1, built, (pose){.rotation = ROTATION_NONE, .scale = 1});
            shape_release(built);
        }
        convex ball = stage_shape(&(shape){.type = SHAPE_SPHERE, .radius = 0.1}, ROTATION_NONE, 3);
        for (int i = 0; i < 200; i++) {
            query row = {.shape = &ball, .options = &CLOSEST, .within = 0.3};
            for (int axis = 0; axis < 3; axis++) {
                row.path.from.axis[axis] = rng_between(&d.random, -0.5, 1.2);
                row.path.to.axis[axis] = rng_between(&d.random, -0.5, 1.2);
            }
            answer expected = stage_ask(worlds[0], i % 4, row);
            row.path = (segment){vec_add(row.path.from, far), vec_add(row.path.to, far)};
            answer got = stage_ask(worlds[1], i % 4, row);
            if (got.count != expected.count || (got.count && fabs(got.hits->t - expected.hits->t) > TOLERANCE))
                cr_assert_fail("seed %lu, query %d", seed, i);
            hits += got.count;
        }
        world_destroy(worlds[0]);
        world_destroy(worlds[1]);
        dice_clear(&d);
    }
    cr_assert_gt(hits, 1000);
}

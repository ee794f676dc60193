// A floor of flush tiles answers as one slab would, however it is cut, turned and placed.
#include <criterion/criterion.h>

#include "engine/world/stage.h"

typedef enum { OF_BOXES, OF_HULLS, OF_PARTS, OF_TRIANGLES, CUTS } cut;

// In its own frame, the floor's top is y = 0, and its seams lie at even x and z from -2 to 2.
typedef struct {
    dice dice;
    world *world;
    pose pose;
    frame frame;
    cut cut;
} tiling;

enum { ACROSS = 4 };

static const shape *tile_shape(const tiling *f) {
    int dim = f->dice.dim;
    if (f->cut == OF_HULLS) {
        vec corners[8];
        for (int i = 0; i < 8; i++)
            corners[i] = vec_of(i & 1 ? 1 : -1, i & 2 ? 1 : -1, dim == 2 ? 0 : i & 4 ? 1 : -1);
        return shape_create(&(shape){.type = SHAPE_HULL, .hull = {corners, 8}}, dim);
    }
    return shape_create(&(shape){.type = SHAPE_BOX, .half = {{1, 1, dim - 2}}}, dim);
}

static const shape *flat_surface(int dim) {
    static const float heights[(ACROSS + 1) * (ACROSS + 1)], line[] = {0, 0, 2, 0, 4, 0, 6, 0, 8, 0};
    static const uint32_t segments[] = {1, 0, 2, 1, 3, 2, 4, 3};
    if (dim == 2)
        return shape_create(&(shape){.type = SHAPE_MESH, .mesh = {line, segments, ACROSS + 1, ACROSS}}, 2);
    return shape_create(&(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {ACROSS + 1, ACROSS + 1, heights, 2, 2}}, 3);
}

static vec place(const tiling *f, double x, double y, double z) {
    return frame_to_world(&f->frame, vec_of(x, y, f->dice.dim == 3 ? z : 0));
}

static void lay(tiling *f, uint64_t seed, cut how) {
    int dim = 2 + seed % 2, count = dim == 2 ? ACROSS : ACROSS * ACROSS;
    dice_init(&f->dice, seed, dim);
    f->cut = how;
    f->world = stage_world(dim, 0);
    f->pose = stage_pose(&f->dice);
    frame_init(&f->frame, &f->pose, dim);
    const shape *tile = how == OF_TRIANGLES ? flat_surface(dim) : tile_shape(f);
    compound_part parts[ACROSS * ACROSS];
    uint32_t first_id = dice_below(&f->dice, 16);
    for (int i = 0; i < count; i++) {
        int column = i % ACROSS, row = i / ACROSS;
        vec at = vec_of(2 * column - 3, -1, dim == 2 ? 0 : 2 * row - 3);
        parts[i] = (compound_part){tile, at, ROTATION_NONE};
        if (how < OF_PARTS)
            stage_put(f->world, 1 + (first_id + 7 * i) % 16, tile,
                      (pose){frame_to_world(&f->frame, at), f->pose.rotation, 1});
    }
    if (how == OF_PARTS) {
        const shape *whole = shape_create(&(shape){.type = SHAPE_COMPOUND, .compound = {parts, count}}, dim);
        stage_put(f->world, 1, whole, f->pose);
        shape_release(whole);
    }
    if (how == OF_TRIANGLES)
        stage_put(f->world, 1, tile, (pose){place(f, -4, 0, -4), f->pose.rotation, 1});
    shape_release(tile);
}

static void clear(tiling *f) {
    world_destroy(f->world);
    dice_clear(&f->dice);
}

// On a seam half of the time.
static double somewhere(tiling *f) {
    return dice_one_in(&f->dice, 2) ? 2.0 * dice_below(&f->dice, 3) - 2 : rng_between(&f->dice.random, -2, 2);
}

// A point, a tiny ball, a segment or a plate, without width along x. It reaches `*below` under its origin.
static convex thin_shape(tiling *f, double *below) {
    double depth = f->dice.dim == 3 ? 0.4 : 0;
    const shape shapes[] = {POINT,
                            {.type = SHAPE_SPHERE, .radius = TOLERANCE / 3},
                            {.type = SHAPE_CAPSULE, .a = {{0, -0.25, depth}}, .b = {{0, 0.25, 0}}},
                            {.type = SHAPE_BOX, .half = {{0, 0.25, depth}}}};
    uint32_t pick = dice_below(&f->dice, 4);
    *below = pick < 2 ? shapes[pick].radius : 0.25;
    return stage_shape(shapes + pick, f->pose.rotation, f->dice.dim);
}

static void expect_landing(const tiling *f, query row, double t, uint64_t seed) {
    row.options = &CLOSEST;
    answer got = stage_ask(f->world, QUERY_SWEEP, row);
    vec up = frame_turn(&f->frame, vec_of(0, 1, 0));
    cr_assert_eq(got.count, 1, "seed %lu passes through", seed);
    cr_assert(fabs(got.hits->t - t) < TOLERANCE && !got.hits->inside && vec_dot(got.hits->normal, up) > 0.9999,
              "seed %lu: t is %g for %g, and the normal's part along the floor's is %g", seed, got.hits->t, t,
              vec_dot(got.hits->normal, up));
}

TestSuite(seams, .timeout = 200);

Test(seams, a_thin_sweep_down_a_seam_hits_the_top) {
    for (uint64_t seed = 0; seed < stage_seeds(600); seed++) {
        tiling f;
        lay(&f, seed, seed / 2 % CUTS);
        double below, x = 2.0 * dice_below(&f.dice, 3) - 2, z = somewhere(&f);
        double end_z = dice_one_in(&f.dice, 2) ? z : somewhere(&f), end_y = dice_one_in(&f.dice, 2) ? -5 : -1;
        convex thin = thin_shape(&f, &below);
        query row = {.path = {place(&f, x, 3, z), place(&f, x, end_y, end_z)}, .shape = &thin};
        // A tip that lands just short of a seam across cuts that tile's corner by only a few tolerances.
        double t = (3 - below) / (3 - end_y), tip = z + t * (end_z - z) + (thin.kind == CONVEX_CAPSULE ? 0.4 : 0);
        double from_seam = fabs(remainder(tip, 2));
        if (from_seam < 1e-9 || from_seam > 10 * TOLERANCE)
            expect_landing(&f, row, t, seed);
        clear(&f);
    }
}

Test(seams, a_ray_down_a_seam_hits_the_top_and_one_along_the_top_only_grazes) {
    query_options through = CLOSEST;
    through.graze = false;
    for (uint64_t seed = 0; seed < stage_seeds(1200); seed++) {
        tiling f;
        lay(&f, seed, seed / 2 % OF_TRIANGLES);
        double x = 2.0 * dice_below(&f.dice, 3) - 2, z = somewhere(&f), end_z = somewhere(&f);
        query row = {.path = {place(&f, x, 3, z), place(&f, x, -5, z)}, .options = &CLOSEST};
        answer got = stage_ask(f.world, QUERY_RAY, row);
        cr_assert(got.count == 1 && fabs(got.hits->t - 0.375) < 1e-6 && fabs(got.hits->exit - 0.625) < 1e-6 &&
                      vec_dot(got.hits->normal, frame_turn(&f.frame, vec_of(0, 1, 0))) > 0.9999,
                  "seed %lu", seed);
        row.options = seed % 4 < 2 ? &CLOSEST : &through;
        row.path = (segment){place(&f, -5, 0, z), place(&f, 5, 0, end_z)};
        cr_assert_eq(stage_ask(f.world, QUERY_RAY, row).count, row.options->graze, "seed %lu", seed);
        clear(&f);
    }
}

Test(seams, nothing_is_in_sight_through_a_seam) {
    for (uint64_t seed = 0; seed < stage_seeds(300); seed++) {
        tiling f;
        lay(&f, seed, seed / 2 % CUTS);
        double x = somewhere(&f), z = somewhere(&f);
        stage_put(f.world, 99, &(shape){.type = SHAPE_SPHERE, .radius = 0.5},
                  (pose){place(&f, x, -5, z), ROTATION_NONE, 1});
        query row = {.path.from = place(&f, x, 3, z), .within = 9};
        answer got = stage_ask(f.world, QUERY_NEAREST, row);
        cr_assert_not_null(hit_on(&got, 99));
        row.sight = UINT32_MAX;
        got = stage_ask(f.world, QUERY_NEAREST, row);
        cr_assert_null(hit_on(&got, 99), "seed %lu", seed);
        clear(&f);
    }
}

Test(seams, a_thin_sweep_slides_over_seams) {
    for (uint64_t seed = 0; seed < stage_seeds(400); seed++) {
        tiling f;
        lay(&f, seed, seed / 2 % OF_TRIANGLES);
        double below, x = somewhere(&f), z = somewhere(&f), end_x = somewhere(&f), end_z = somewhere(&f);
        convex thin = thin_shape(&f, &below);
        query row = {.path = {place(&f, x, below, z), place(&f, end_x, below, end_z)}, .shape = &thin};
        cr_assert_eq(stage_ask(f.world, QUERY_SWEEP, row).count, 0, "seed %lu", seed);
        cr_assert_eq(stage_ask(f.world, QUERY_OVERLAP, row).count, 0, "seed %lu", seed);
        clear(&f);
    }
}

static bool count_calls(void *calls) {
    ++*(size_t *)calls;
    return false;
}

// The budget is asked after each fixed amount of work.
Test(seams, the_work_of_sliding_over_many_seams_grows_with_their_number) {
    size_t calls[2] = {0};
    query_scratch *scratch = query_scratch_create();
    convex point = stage_shape(&POINT, ROTATION_NONE, 2);
    for (int round = 0; round < 2; round++) {
        int tiles = round ? 8000 : 1000;
        world *w = stage_world(2, 0);
        for (int i = 0; i < tiles; i++)
            stage_put(w, 1 + i, &(shape){.type = SHAPE_BOX, .half = {{0.5, 0.5}}},
                      (pose){{{i, -0.5}}, ROTATION_NONE, 1});
        query row = {.path.to.x = tiles, .shape = &point, .options = &CLOSEST, .mask = UINT32_MAX};
        query_answers got;
        query_budget budget = {1, count_calls, calls + round};
        cr_assert(world_query(w, QUERY_SWEEP, &row, 1, &budget, scratch, &got) == QUERY_DONE && !got.count[0]);
        world_destroy(w);
    }
    cr_assert(calls[0] > 0 && calls[1] < 12 * calls[0], "%zu and %zu", calls[0], calls[1]);
    query_scratch_destroy(scratch);
}

Test(seams, a_box_that_lands_with_its_edge_on_a_seam_meets_the_floor) {
    for (uint64_t seed = 0; seed < stage_seeds(1200); seed++) {
        tiling f;
        lay(&f, seed, seed / 2 % CUTS);
        shape cube = {.type = SHAPE_BOX, .half = {{0.5, 0.5, f.dice.dim == 3 ? 0.5 : 0}}};
        convex box = stage_shape(&cube, f.pose.rotation, f.dice.dim);
        vec slant = dice_offset(&f.dice, 1.2);
        double x = somewhere(&f) - copysign(0.5, slant.x), z = somewhere(&f) - copysign(0.5, slant.z);
        segment path = {place(&f, x - slant.x, 1.5, z - slant.z), place(&f, x + slant.x, -0.5, z + slant.z)};
        expect_landing(&f, (query){.path = path, .shape = &box}, 0.5, seed);
        clear(&f);
    }
}

Test(seams, a_thin_shape_on_an_inner_seam_is_in_the_compound) {
    for (uint64_t seed = 0; seed < stage_seeds(300); seed++) {
        tiling f;
        lay(&f, seed, OF_PARTS);
        double below, x = somewhere(&f), z = somewhere(&f);
        convex thin = thin_shape(&f, &below);
        query row = {.path = {place(&f, x, -1, z), place(&f, x, 3, z)}, .shape = &thin};
        cr_assert_eq(stage_ask(f.world, QUERY_OVERLAP, row).count, 1, "seed %lu", seed);
        answer leaving = stage_ask(f.world, QUERY_SWEEP, row);
        cr_assert(leaving.count == 1 && leaving.hits->inside, "seed %lu", seed);
        clear(&f);
    }
}

// Behaviour that a random run is unlikely to reach, or that has a value known on paper.
#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/world/stage.h"

static const query_budget UNBOUNDED = {.max_hits = SIZE_MAX};
static const shape CUBE = {.type = SHAPE_BOX, .half = {{0.5, 0.5, 0.5}}};

static query_scratch *scratch;

static void set_up(void) {
    scratch = query_scratch_create();
}

static void tear_down(void) {
    query_scratch_destroy(scratch);
}

TestSuite(world, .init = set_up, .fini = tear_down, .timeout = 200);

static world *new_world(uint32_t history) {
    return world_create(&(world_settings){3, 1e-4, history, simd_best(), 1});
}

static void put_posed(world *w, uint64_t id, const shape *s, pose where) {
    if (!world_put(w, &(body_spec){.id = id, .shape = s, .pose = where, .layers = 1}, false))
        cr_assert_fail();
}

static void put(world *w, uint64_t id, const shape *s, vec position) {
    put_posed(w, id, s, (pose){position, ROTATION_NONE, 1});
}

static void keep(world *w) {
    cr_assert(world_settle(w));
    world_keep(w);
}

static query ray(vec from, vec to, const query_options *options) {
    return (query){.path = {from, to}, .options = options, .mask = UINT32_MAX};
}

// The body that one ray hits first, or 0.
static uint64_t first_body(const world *w, query row) {
    query_answers got;
    cr_assert_eq(world_query(w, QUERY_RAY, &row, 1, &UNBOUNDED, scratch, &got), QUERY_DONE);
    return got.count[0] ? got.hits[got.first[0]].body : 0;
}

// A ray enters the bounds of a larger ball sooner, and the ball itself later, so the walk meets the wrong one first.
Test(world, closest_hit_wins_in_whatever_order_bodies_are_met) {
    for (int order = 0; order < 5 * 5 * 5 * 5 * 5; order++) {
        int ranks[5], seen = 0;
        for (int i = 0, rest = order; i < 5; i++, rest /= 5)
            seen |= 1 << (ranks[i] = rest % 5);
        if (seen != 31)
            continue;
        world *w = new_world(0);
        for (int i = 0; i < 5; i++) {
            double radius = 1 + 4 * ranks[i];
            put(w, 1 + ranks[i], &(shape){.type = SHAPE_SPHERE, .radius = radius},
                vec_of(50 + 2 * ranks[i], radius * 0.999, 0));
            keep(w);
        }
        cr_assert_eq(first_body(w, ray(vec_of(0, 0, 0), vec_of(100, 0, 0), &CLOSEST)), 1);
        cr_assert_eq(first_body(w, ray(vec_of(100, 0, 0), vec_of(0, 0, 0), &CLOSEST)), 5);
        world_destroy(w);
    }
}

enum { RINGS = 12, SEGMENTS = 16, BALL_VERTICES = (RINGS + 1) * SEGMENTS, BALL_FACETS = 2 * RINGS * SEGMENTS };

// A ball of rings, whose poles are many vertices in one place.
static const shape *closed_mesh(void) {
    static float vertices[BALL_VERTICES][3];
    static uint32_t indices[BALL_FACETS][3];
    for (uint32_t ring = 0; ring <= RINGS; ring++) {
        for (uint32_t i = 0; i < SEGMENTS; i++) {
            double across = ring % RINGS ? sin(M_PI * ring / RINGS) : 0, turn = 2 * M_PI * i / SEGMENTS;
            uint32_t here = ring * SEGMENTS + i, next = ring * SEGMENTS + (i + 1) % SEGMENTS;
            vertices[here][0] = 7 * across * cos(turn);
            vertices[here][1] = 5 * cos(M_PI * ring / RINGS);
            vertices[here][2] = 6 * across * sin(turn);
            if (ring < RINGS) {
                memcpy(indices[2 * here], (uint32_t[]){here, next, next + SEGMENTS}, sizeof *indices);
                memcpy(indices[2 * here + 1], (uint32_t[]){here, next + SEGMENTS, here + SEGMENTS}, sizeof *indices);
            }
        }
    }
    return shape_create(&(shape){.type = SHAPE_MESH, .mesh = {*vertices, *indices, BALL_VERTICES, BALL_FACETS}}, 3);
}

static vec corner_of(const shape *s, uint32_t facet, uint32_t corner) {
    const float *v = s->mesh.vertices + 3 * s->mesh.indices[3 * facet + corner % 3];
    return vec_of(v[0], v[1], v[2]);
}

static void expect_one_crossing_each(pose where, int rays, bool from_centre) {
    const shape *mesh = closed_mesh();
    world *w = new_world(0);
    put_posed(w, 1, mesh, where);
    keep(w);
    frame f = {0};
    frame_init(&f, &where, 3);
    rng r = {7};
    int wrong = 0;
    for (int done = 0; done < rays; done += 100) {
        query rows[100];
        for (int i = 0; i < 100; i++) {
            uint32_t facet = rng_below(&r, BALL_FACETS), corner = rng_below(&r, 3);
            double along = (double[]){0, 0.5, rng_between(&r, 0, 1)}[i % 3];
            vec aim =
                frame_to_world(&f, vec_lerp(corner_of(mesh, facet, corner), corner_of(mesh, facet, corner + 1), along));
            vec inside = vec_of(rng_between(&r, -2, 2), rng_between(&r, -2, 2), rng_between(&r, -2, 2));
            vec from = frame_to_world(&f, from_centre ? vec_of(0, 0, 0) : inside);
            rows[i] = ray(from, vec_lerp(from, aim, 2), &ALL);
        }
        query_answers got;
        cr_assert_eq(world_query(w, QUERY_RAY, rows, 100, &UNBOUNDED, scratch, &got), QUERY_DONE);
        for (int i = 0; i < 100; i++)
            wrong += got.count[i] != 1 || fabs(got.hits[got.first[i]].t - 0.5) > 1e-6;
    }
    cr_assert_eq(wrong, 0, "%d rays did not cross exactly once", wrong);
    world_destroy(w);
    shape_release(mesh);
}

Test(world, rays_at_the_edges_of_a_turned_far_off_mesh_cross_it_once) {
    pose where = {vec_of(123456.789, -98765.4321, 5e5 / 3), .scale = 1.7};
    cr_assert(rotation_from_quaternion(0.3, -0.5, 0.7, 0.41, &where.rotation));
    expect_one_crossing_each(where, 200000, false);
}

Test(world, rays_exactly_through_edges_and_corners_cross_once) {
    expect_one_crossing_each((pose){.rotation = ROTATION_NONE, .scale = 1}, 20000, true);
}

static world *grid_of_cubes(int side) {
    world *w = new_world(0);
    cr_assert(world_expect(w, side * side));
    for (int i = 0; i < side * side; i++)
        put(w, 1 + i, &CUBE, vec_of(i % side * 2, 0, floor((double)i / side) * 2));
    keep(w);
    return w;
}

Test(world, a_copy_with_a_wall_removed_shares_the_rest) {
    world *map = grid_of_cubes(200);
    size_t before = memory_in_use();
    world *match = world_copy(map, world_settings_of(map));
    bool found;
    cr_assert(world_remove(match, 1, &found) && found);
    keep(match);
    cr_assert_lt(memory_in_use() - before, 8192);
    query row = ray(vec_of(-5, 0, 0), vec_of(9, 0, 0), &CLOSEST);
    cr_assert_eq(first_body(match, row), 2);
    cr_assert_eq(first_body(map, row), 1);
    world_destroy(map);
    cr_assert_eq(first_body(match, row), 2);
    world_destroy(match);
}

Test(world, a_box_takes_at_most_256_bytes) {
    size_t before = memory_in_use();
    world *w = grid_of_cubes(200);
    cr_assert_leq((memory_in_use() - before) / 40000, 256);
    world_destroy(w);
}

Test(world, a_heightfield_takes_at_most_8_bytes_a_sample) {
    static float heights[1 << 16];
    rng r = {3};
    for (int i = 0; i < 1 << 16; i++)
        heights[i] = rng_between(&r, 0, 30);
    for (uint32_t rows = 2; rows < 1 << 16; rows *= 2) {
        size_t before = memory_in_use();
        heightfield_data field = {rows, (1 << 16) / rows, heights, 1, 1, (uint32_t[]){5}, 1};
        const shape *s = shape_create(&(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = field}, 3);
        cr_assert_leq(memory_in_use() - before, 8 << 16, "%u rows", rows);
        shape_release(s);
    }
}

Test(world, a_commit_takes_memory_only_for_what_changed) {
    world *map = grid_of_cubes(200), *w = world_copy(map, &(world_settings){3, 1e-4, 64, simd_best(), 1});
    size_t before = memory_in_use(), when_full = 0;
    for (int tick = 0; tick < 1000; tick++) {
        put(w, 7, &CUBE, vec_of(tick, 5, 0));
        cr_assert(world_commit(w, tick));
        keep(w);
        if (tick == 100)
            when_full = memory_in_use();
    }
    cr_assert_lt(when_full - before, 64 * 1024);
    cr_assert_leq(memory_in_use(), when_full + 4096);
    world_destroy(w);
    world_destroy(map);
}

// Half way through a turn of 170 degrees, the rod is where neither commit has it.
Test(world, a_long_body_that_turns_fast_is_hit_between_ticks) {
    world *w = new_world(8);
    shape rod = {.type = SHAPE_CAPSULE, .radius = 0.1, .b = {{50, 0, 0}}};
    pose turned = {.scale = 1};
    cr_assert(rotation_from_quaternion(0, 0, sin(85 * M_PI / 180), cos(85 * M_PI / 180), &turned.rotation));
    put(w, 1, &rod, vec_of(0, 0, 0));
    cr_assert(world_commit(w, 1));
    put_posed(w, 1, &rod, turned);
    cr_assert(world_commit(w, 2));
    keep(w);
    vec tip = vec_of(49 * cos(85 * M_PI / 180), 49 * sin(85 * M_PI / 180), 1);
    query row = ray(tip, vec_of(tip.x, tip.y, -1), &CLOSEST);
    row.rewound = true;
    for (int half = 2; half <= 4; half++) {
        row.at = half / 2.0;
        cr_assert_eq(first_body(w, row), half == 3);
    }
    world_destroy(w);
}

static bool always(void *context) {
    (void)context;
    return true;
}

Test(world, a_budget_stops_a_query) {
    world *w = grid_of_cubes(100);
    query_options three = ALL;
    three.limit = 3;
    query row = {.options = &ALL, .within = 1e6, .mask = 1};
    query_answers got;
    cr_assert_eq(world_query(w, QUERY_NEAREST, &row, 1, &(query_budget){9999, 0, 0}, scratch, &got),
                 QUERY_TOO_MANY_HITS);
    cr_assert_eq(world_query(w, QUERY_NEAREST, &row, 1, &(query_budget){10000, always, 0}, scratch, &got),
                 QUERY_EXPIRED);
    cr_assert_eq(world_query(w, QUERY_NEAREST, &row, 1, &(query_budget){10000, 0, 0}, scratch, &got), QUERY_DONE);
    cr_assert_eq(got.count[0], 10000);
    row.options = &three;
    cr_assert_eq(world_query(w, QUERY_NEAREST, &row, 1, &(query_budget){3, 0, 0}, scratch, &got), QUERY_DONE);
    cr_assert_eq(got.hits[got.first[0] + 2].body, 101);
    world_destroy(w);
}

Test(world, names_are_in_byte_order_and_belong_to_one_world) {
    world *w = new_world(0);
    char name[16];
    for (int i = 0; i < 1000; i++)
        cr_assert(world_define(w, name, sprintf(name, "%03d", i * 7 % 1000), &CUBE));
    keep(w);
    world *copy = world_copy(w, world_settings_of(w));
    const shape *old = world_shape(w, "500", 3);
    for (int i = 1; i < 1000; i += 2)
        cr_assert(world_undefine(copy, name, sprintf(name, "%03d", i)));
    cr_assert(world_define(copy, "500", 3, old));
    keep(copy);
    cr_assert(world_undefine(w, "500", 3) && world_define(w, "5", 1, &CUBE));
    world_undo(w);
    cr_assert(world_shape(w, "500", 3) == old && world_shape(copy, "500", 3) != old && !world_shape(w, "5", 1));
    for (int step = 1; step <= 2; step++) {
        const world *which = step == 1 ? w : copy;
        int next = 0;
        for (const shape *s = world_shape_after(which, NULL, 0); s;
             s = world_shape_after(which, s->name, 3), next += step)
            cr_assert(!memcmp(s->name, name, sprintf(name, "%03d", next)));
        cr_assert_eq(next, 1000);
    }
    world_destroy(w);
    world_destroy(copy);
}

Test(world, a_lone_mesh_obeys_masks_and_removal) {
    const shape *mesh = closed_mesh();
    world *w = new_world(0);
    put(w, 9, mesh, vec_of(100, 0, 0));
    keep(w);
    query row = ray(vec_of(100, 0, 0), vec_of(100, 1, 20), &CLOSEST), masked = row;
    masked.mask = 2;
    cr_assert_eq(first_body(w, row), 9);
    cr_assert_eq(first_body(w, masked), 0);
    bool found;
    cr_assert(world_remove(w, 9, &found) && world_settle(w));
    cr_assert_eq(first_body(w, row), 0);
    world_undo(w);
    cr_assert_eq(first_body(w, row), 9);
    world_destroy(w);
    shape_release(mesh);
}

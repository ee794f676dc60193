// Sweeps with `until`, held against overlaps at finely sampled times.
#include <criterion/criterion.h>

#include "engine/geom/pair.h"
#include "engine/world/stage.h"

enum { BODIES = 5, TICKS = 4, SAMPLES = 120, SWEEPS = 6 };

// Bodies of every shape that shift, turn, stretch, rest, jump, come and go. Ticks skip.
static world *busy_world(dice *d) {
    world *w = stage_world(d->dim, 16);
    model_body bodies[BODIES];
    for (int tick = 0; tick < TICKS; tick++) {
        for (uint64_t id = 1; id <= BODIES; id++) {
            model_body *b = bodies + id - 1;
            if (!tick) {
                *b = dice_body(d, id);
                b->spec.layers = 1;
                b->spec.pose.scale = dice_one_in(d, 4) ? 0.6 : 1;
                b->spec.shape = dice_one_in(d, 3) ? d->shapes[dice_below(d, DICE_SHAPES)] : NULL;
            }
            if (tick && dice_one_in(d, 3))
                continue;
            if (!dice_one_in(d, 4))
                b->spec.pose.position = vec_add(b->spec.pose.position, dice_offset(d, 2));
            if (dice_one_in(d, 2))
                b->spec.pose.rotation = dice_rotation(d);
            if (b->value.type == SHAPE_CAPSULE && dice_one_in(d, 2))
                b->value.b = dice_offset(d, 2);
            body_spec spec = b->spec;
            spec.shape = model_shape(b);
            cr_assert(dice_one_in(d, 12) ? world_remove(w, id, &(bool){0}) : world_put(w, &spec, dice_one_in(d, 12)));
        }
        stage_commit(w, tick * 3 / 2);
    }
    return w;
}

static query at_share(const query *row, double t) {
    return (query){.path.from = vec_lerp(row->path.from, row->path.to, t),
                   .shape = row->shape,
                   .rewound = true,
                   .at = row->at + t * (row->until - row->at)};
}

// No body is overlapped before its hit.
static void check_nothing_is_missed(const world *w, const query *row, const answer *got, uint64_t seed) {
    for (int i = 0; i < SAMPLES; i++) {
        double t = (i + 0.37) / SAMPLES;
        answer now = stage_ask(w, QUERY_OVERLAP, at_share(row, t));
        for (const hit *sunk = now.hits; sunk < now.hits + now.count; sunk++) {
            const hit *h = hit_on(got, sunk->body);
            if (sunk->depth > 2 * TOLERANCE && (!h || h->t > t))
                cr_assert_fail("seed %lu: body %lu is %g deep at %g, but its hit is at %g", seed, sunk->body,
                               sunk->depth, t, h ? h->t : NAN);
        }
    }
}

// At the hit's time, the shape touches the body, and the point lies on both.
static void check_hit_is_real(const world *w, const query *row, const hit *h, uint64_t seed) {
    // A body that comes or goes at a commit is there on only one side of it.
    bool touches = false;
    for (int side = -1; side <= 1; side++) {
        query then = at_share(row, clamped(h->t + side * 1e-12, 0, 1));
        convex grown = *row->shape;
        grown.radius += 4 * TOLERANCE;
        then.shape = &grown;
        answer near = stage_ask(w, QUERY_OVERLAP, then);
        const hit *overlap = hit_on(&near, h->body);
        if (!overlap || h->inside) {
            touches |= overlap != NULL;
            continue;
        }
        vec on_shape;
        double off_shape =
            nearest_convex(vec_sub(h->point, then.path.from), row->shape, world_settings_of(w)->dim, &on_shape);
        then.path.from = h->point;
        then.within = 2 * TOLERANCE;
        answer under = stage_ask(w, QUERY_NEAREST, then);
        touches |= overlap->depth < 6 * TOLERANCE && off_shape < 3 * TOLERANCE && hit_on(&under, h->body);
    }
    if (!touches || fabs(vec_length(h->normal) - 1) > 1e-9)
        cr_assert_fail("seed %lu: the hit on body %lu at %.17g is no touch", seed, h->body, h->t);
}

static size_t check_sweep(const world *w, dice *d, uint64_t seed) {
    query_storage storage;
    query row = dice_query(d, BODIES, &storage);
    row = (query){.path = row.path, .shape = row.shape, .rewound = true, .lasts = true};
    row.at = dice_one_in(d, 2) ? dice_below(d, 3) : rng_between(&d->random, 0, 3);
    row.until = lesser(row.at + (dice_one_in(d, 2) ? 1 + dice_below(d, 3) : rng_between(&d->random, 0.01, 4)), 4);
    answer got = stage_ask(w, QUERY_SWEEP, row);
    check_nothing_is_missed(w, &row, &got, seed);
    for (size_t i = 0; i < got.count; i++)
        check_hit_is_real(w, &row, got.hits + i, seed);
    row.options = &CLOSEST;
    answer first = stage_ask(w, QUERY_SWEEP, row);
    cr_assert(first.count == (got.count > 0) && (!first.count || first.hits->t == got.hits->t),
              "seed %lu: the closest hit is not the first of all", seed);
    return got.count;
}

static void check_worlds(int dim) {
    size_t hits = 0;
    for (uint64_t seed = 1; seed <= stage_seeds(100); seed++) {
        dice d;
        dice_init(&d, seed, dim);
        d.size = dim == 2 ? 8 : 4;
        world *w = busy_world(&d);
        for (int i = 0; i < SWEEPS; i++)
            hits += check_sweep(w, &d, seed);
        world_destroy(w);
        dice_clear(&d);
    }
    cr_assert_gt(hits, 300);
}

TestSuite(until, .timeout = 200);

Test(until, agrees_with_sampled_time_in_2d) {
    check_worlds(2);
}

Test(until, agrees_with_sampled_time_in_3d) {
    check_worlds(3);
}

// A blade of half-width 0.1 turns by a right angle, and meets a resting ball of radius 0.1 that lies 2 away at 45°.
Test(until, a_turning_blade_meets_a_ball_on_time) {
    world *w = stage_world(2, 4);
    shape blade = {.type = SHAPE_BOX, .half = {{3, 0.1}}};
    for (int tick = 0; tick < 2; tick++) {
        stage_put(w, 1, &blade, (pose){.rotation = rotation_from_angle(tick * M_PI / 2), .scale = 1});
        stage_commit(w, tick);
    }
    convex ball = stage_shape(&(shape){.type = SHAPE_SPHERE, .radius = 0.1}, ROTATION_NONE, 2);
    vec place = vec_of(M_SQRT2, M_SQRT2, 0);
    query row = {.path = {place, place}, .shape = &ball, .rewound = true, .lasts = true, .until = 1};
    answer got = stage_ask(w, QUERY_SWEEP, row);
    double angle = M_PI / 4 - asin(0.1);
    cr_assert_eq(got.count, 1);
    cr_assert_float_eq(got.hits->t * M_PI / 2, angle, TOLERANCE / 2);
    cr_assert_float_eq(got.hits->normal.x, -sin(angle), 1e-3);
    world_destroy(w);
}

static bool count_calls(void *calls) {
    ++*(size_t *)calls;
    return false;
}

// A plank starts in the hub of a compound that turns by a right angle. Its other part, a ball, comes round to the
// plank.
Test(until, a_part_that_the_shape_starts_in_is_skipped_at_no_cost) {
    world *w = stage_world(2, 4);
    shape ball = {.type = SHAPE_SPHERE, .radius = 0.5};
    compound_part parts[] = {{&ball, {{0}}, ROTATION_NONE}, {&ball, {{2}}, ROTATION_NONE}};
    const shape *mace = shape_create(&(shape){.type = SHAPE_COMPOUND, .compound = {parts, 2}}, 2);
    for (int tick = 0; tick < 2; tick++) {
        stage_put(w, 1, mace, (pose){.rotation = rotation_from_angle(tick * M_PI / 2), .scale = 1});
        stage_commit(w, tick);
    }
    convex plank = stage_shape(&(shape){.type = SHAPE_BOX, .half = {{0.5, 3}}}, ROTATION_NONE, 2);
    query_options outside = CLOSEST;
    outside.inside = false;
    query row = {.shape = &plank, .options = &outside, .mask = UINT32_MAX, .rewound = true, .lasts = true, .until = 1};
    query_scratch *scratch = query_scratch_create();
    query_answers got;
    size_t calls = 0;
    cr_assert_eq(world_query(w, QUERY_SWEEP, &row, 1, &(query_budget){1, count_calls, &calls}, scratch, &got),
                 QUERY_DONE);
    cr_assert(got.count[0] == 1 && got.hits[got.first[0]].part == 1);
    cr_assert_float_eq(got.hits[got.first[0]].t, 2.0 / 3, TOLERANCE);
    cr_assert_lt(calls, 20);
    query_scratch_destroy(scratch);
    shape_release(mace);
    world_destroy(w);
}

// No sample of time finds this hit, as neither has any thickness.
Test(until, a_point_does_not_slip_through_a_turning_sheet) {
    for (uint64_t seed = 1; seed <= stage_seeds(200); seed++) {
        rng random = {seed};
        world *w = stage_world(2, 4);
        mesh_data line = {(float[]){0, -3, 0, 0, 0, 3}, (uint32_t[]){0, 1, 1, 2}, 3, 2};
        const shape *sheet = shape_create(
            seed % 2 ? &(shape){.type = SHAPE_MESH, .mesh = line} : &(shape){.type = SHAPE_BOX, .half = {{0, 3}}}, 2);
        for (int tick = 0; tick < 3; tick++) {
            stage_put(w, 1, sheet,
                      (pose){.rotation = rotation_from_angle(rng_between(&random, -0.7, 0.7)), .scale = 1});
            stage_commit(w, tick);
        }
        convex point = stage_shape(&POINT, ROTATION_NONE, 2);
        double side = seed % 4 < 2 ? -2 : 2, height = rng_between(&random, -1, 1);
        query row = {.path = {vec_of(side, height, 0), vec_of(-side, height, 0)}, .shape = &point, .until = 2};
        row.rewound = row.lasts = true;
        cr_assert_eq(stage_ask(w, QUERY_SWEEP, row).count, 1, "seed %lu", seed);
        shape_release(sheet);
        world_destroy(w);
    }
}

// Random platforms, shifted and turned by any amount among walls and movers, and judged by overlap queries alone.
// COLLIDED_SEEDS asks for a longer run.
#include <stdlib.h>

#include "engine/base/random.h"
#include "engine/push/scene.h"

enum { MOVER_COUNT = 10, PUSHES = 6, SAMPLES = 40 };

#define ROOM 9.0

typedef struct {
    scene scene;
    rng random;
    uint64_t seed;
    bool open; // There are no walls, and the platform is convex, so everybody can give way.
} trial;

typedef struct {
    size_t carried, pushed, stuck;
} tally;

static double between(trial *t, double low, double high) {
    return rng_between(&t->random, low, high);
}

static bool one_in(trial *t, uint32_t n) {
    return rng_below(&t->random, n) == 0;
}

static vec random_vector(trial *t, double low, double high) {
    vec v = {0};
    for (int a = 0; a < t->scene.dim; a++)
        v.axis[a] = between(t, low, high);
    return v;
}

static rotation random_turn(trial *t, double most) {
    vec axis = one_in(t, 2) ? vec_of(0, 1, 0) : random_vector(t, -1, 1);
    return turn(&t->scene, axis, between(t, -most, most));
}

// With one reference.
static const shape *random_convex(trial *t, double least, double most) {
    vec points[8];
    shape s = {.type = rng_below(&t->random, SHAPE_HULL + 1)};
    if (s.type == SHAPE_BOX) {
        s.half = random_vector(t, least, most);
    } else if (s.type == SHAPE_HULL) {
        for (int i = 0; i < 8; i++)
            points[i] = random_vector(t, -most, most);
        s.hull = (hull_data){points, 8};
    } else {
        s.radius = between(t, least, most);
        s.b = random_vector(t, -most, most);
    }
    return shape_create(&s, t->scene.dim);
}

static void put_owned(trial *t, body_spec spec) {
    put_spec(&t->scene, spec);
    shape_release(spec.shape);
}

static void put_platform(trial *t) {
    scene *s = &t->scene;
    shape deck = box(s, 3, between(t, 0.01, 0.5), 3), post = box(s, 0.2, 1, 2);
    compound_part parts[] = {{&deck, .rotation = ROTATION_NONE}, {&post, {{2, 1, 0}}, ROTATION_NONE}};
    const shape forms[] = {deck, {.type = SHAPE_COMPOUND, .compound = {parts, 2}}};
    uint32_t kind = rng_below(&t->random, t->open ? 2 : 5);
    const shape *form = kind == 0   ? random_convex(t, 0.05, 3)
                        : kind == 2 ? hollow_box(s, at(s, 3, 2, 3))
                                    : shape_create(forms + (kind == 3), s->dim);
    put_owned(t, (body_spec){PLATFORM, .shape = form});
    if (kind == 4)
        put_owned(t, (body_spec){PLATFORM + 1, .shape = random_convex(t, 0.05, 1),
                                 .pose.position = random_vector(t, -3, 3), .parent = PLATFORM});
}

// Somewhere free, and mostly let down onto whatever is below.
static void put_mover(trial *t, uint64_t id) {
    scene *s = &t->scene;
    do {
        pose where = {random_vector(t, -5, 5), one_in(t, 3) ? random_turn(t, M_PI) : ROTATION_NONE};
        put_owned(t, (body_spec){id, .shape = random_convex(t, 0.15, 0.6), .pose = where});
    } while (depth_in(s, id, 1, UINT64_MAX) > 0);
    move_request fall = {id, {{0, -6, 0}}, true, .touch = UINT32_MAX};
    move_result landed;
    body_view view;
    move_body(s->world, &fall, &(query_budget){.max_hits = SIZE_MAX}, s->moves, &landed);
    if (!one_in(t, 4))
        set_pose(s, id, landed.position, spec_of(s, id, &view).pose.rotation);
}

static void build(trial *t) {
    scene *s = &t->scene;
    put_platform(t);
    if (!t->open) {
        put_owned(t, (body_spec){WALL, .shape = hollow_box(s, at(s, ROOM, ROOM, ROOM))});
        for (int i = 1; i < 5; i++)
            put_owned(t, (body_spec){WALL + i, .shape = random_convex(t, 0.05, 1.5),
                                     .pose = {random_vector(t, -7, 7), random_turn(t, M_PI)}});
    }
    for (int i = 0; i < MOVER_COUNT; i++)
        put_mover(t, RIDER + i);
}

// Marks the movers that the platform would go well into if they stayed.
static void sample_way(trial *t, pose from, pose to, bool *in_the_way) {
    scene *s = &t->scene;
    for (int sample = SAMPLES; sample >= 0; sample--) {
        double share = (double)sample / SAMPLES;
        set_pose(s, PLATFORM, vec_lerp(from.position, to.position, share),
                 rotation_between(from.rotation, to.rotation, share, s->dim));
        for (int i = 0; i < MOVER_COUNT; i++)
            in_the_way[i] |= depth_in(s, RIDER + i, PLATFORM, WALL - 1) > 0.1;
    }
}

static void push_once(trial *t, int round, tally *seen) {
    scene *s = &t->scene;
    body_view view;
    pose from = spec_of(s, PLATFORM, &view).pose, to = from;
    double size = one_in(t, 2) ? 0.1 : 3;
    if (!one_in(t, 4))
        to.position = vec_add(vec_scale(from.position, size < 1 ? 1 : 0.5), random_vector(t, -2 * size, 2 * size));
    if (one_in(t, 2))
        to.rotation = rotation_compose(random_turn(t, size), from.rotation, s->dim);
    bool in_the_way[MOVER_COUNT] = {0};
    sample_way(t, from, to, in_the_way);
    push_request request = push_to(&to.position, &to.rotation);
    request.mask = t->open || one_in(t, 2) ? LEVEL : UINT32_MAX;
    request.step = round % 2 ? 0.5 : 0;
    push(s, request);

    bool stuck[MOVER_COUNT] = {0};
    for (int i = 0; i < MOVER_COUNT; i++) {
        const push_hit *h = hit_on(s, RIDER + i);
        double depth = depth_in(s, RIDER + i, PLATFORM, RIDER - 1);
        for (int other = 0; h && request.mask & MOVERS && other < MOVER_COUNT; other++)
            if (!hit_on(s, RIDER + other))
                depth = greater(depth, depth_in(s, RIDER + i, RIDER + other, RIDER + other));
        stuck[i] = h && h->stuck;
        const char *fault = in_the_way[i] && !h                                  ? "the platform went through it"
                            : !stuck[i] && depth > 2 * TOLERANCE                 ? "it is inside another, and not stuck"
                            : h && !t->open && vec_reach(h->position) > ROOM + 1 ? "it went through a wall"
                            : stuck[i] && t->open && !h->carried                 ? "it is stuck in the open"
                                                                                 : NULL;
        if (fault)
            cr_assert_fail("seed %llu, round %d, mover %d: %s (depth %g)", (unsigned long long)t->seed, round, i, fault,
                           depth);
        seen->stuck += stuck[i];
        seen->carried += h && !h->stuck && h->carried;
        seen->pushed += h && !h->stuck && !h->carried;
    }
    for (int i = 0; i < MOVER_COUNT; i++)
        if (stuck[i] || depth_in(s, RIDER + i, RIDER, UINT64_MAX) > 0)
            put_mover(t, RIDER + i);
}

static void run_trials(int dim) {
    const char *asked = getenv("COLLIDED_SEEDS");
    uint64_t seeds = asked ? strtoull(asked, NULL, 10) : 120;
    tally seen = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        trial t = {scene_open(dim), {seed}, seed, seed % 4 == 0};
        build(&t);
        for (int round = 0; round < PUSHES; round++)
            push_once(&t, round, &seen);
        scene_close(&t.scene);
    }
    cr_log_info("%zu carried, %zu pushed, %zu stuck", seen.carried, seen.pushed, seen.stuck);
    cr_assert(seen.carried > seeds && seen.pushed > seeds && seen.stuck > seeds / 50);
    cr_assert_lt(seen.stuck, (seen.carried + seen.pushed) / 4);
}

Test(random_pushes, in_2d, .timeout = 280) {
    run_trials(2);
}

Test(random_pushes, in_3d, .timeout = 280) {
    run_trials(3);
}

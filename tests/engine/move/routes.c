// A character gets wherever its step, slope and size allow, and nowhere else. Each scene is generated together with
// the place where the walk must end, which depends neither on the pace nor on what the scene is built of.
#include "engine/move/scene.h"

#define CLOSE 2e-3
// A heightfield of put_profile has a sample this often, so corners are put on that grid.
#define GRID (1.0 / 32)
// Longer than any figure at any yaw, so that it never touches two features at once.
#define LANDING 1.25

TestSuite(routes, .timeout = 280);

typedef struct {
    figure figure;
    double step, snap, max_slope;
    vec by; // One tick's motion.
} gait;

static gait random_gait(scene *s, rng *r) {
    gait g = {rng_below(r, FIGURE_COUNT), rng_between(r, 0.25, 0.5), 0, M_PI / 4, {{0}}};
    g.max_slope = rng_below(r, 2) ? g.max_slope : rng_between(r, 0.6, 1);
    double pace = pow(10, rng_between(r, -2, 0.2));
    g.by = flatten(
        s, vec_of(pace, -pow(10, rng_between(r, -3, -1)), rng_below(r, 3) ? pace * rng_between(r, -0.6, 0.6) : 0));
    g.snap = g.step + 3 * pace;
    return g;
}

static move_result pace(scene *s, const gait *g) {
    return tick(s, g->by, g->step, g->snap, g->max_slope);
}

static vec foot_of(scene *s, const gait *g) {
    vec at = to_site(s, position_of(s));
    return vec_of(at.x, foot_height(g->figure, at), at.z);
}

// It must keep its course, its pace and its footing until it is past `x`.
static void must_reach(scene *s, const gait *g, double x, double height) {
    for (vec at = foot_of(s, g); (x - at.x) * g->by.x > 0;) {
        vec expected = vec_add(at, g->by);
        require(s, pace(s, g).grounded);
        at = foot_of(s, g);
        require(s, fabs(at.x - expected.x) < CLOSE && fabs(at.z - expected.z) < CLOSE);
    }
    require(s, fabs(foot_of(s, g).y - height) < CLOSE && !is_overlapped(s));
}

// It must stay on the level, before `x`, however long it pushes.
static void must_stop(scene *s, const gait *g, double x, double height) {
    for (int left = 8 + (int)((x - foot_of(s, g).x) / g->by.x); left > 0; left--) {
        require(s, pace(s, g).grounded);
        require(s, foot_of(s, g).x < x && fabs(foot_of(s, g).y - height) < CLOSE);
    }
}

typedef struct {
    double points[64][2];
    int count;
} course;

static const double *end_of(const course *c) {
    return c->points[c->count - 1];
}

// Goes on in a straight line, which is sometimes cut in two.
static void extend(course *c, rng *r, double run, double rise) {
    double x = end_of(c)[0], y = end_of(c)[1], cut = rng_between(r, 0.1, 0.9);
    for (int last = rng_below(r, 3) > 0; last < 2; last++, c->count++) {
        c->points[c->count][0] = x + run * (last ? 1 : cut);
        c->points[c->count][1] = y + rise * (last ? 1 : cut);
    }
}

// A face that is upright, or else too steep to walk.
static void add_face(course *c, rng *r, const gait *g, double rise) {
    double run = rng_below(r, 3) ? fabs(rise) / tan(rng_between(r, g->max_slope + 0.02, M_PI / 2)) : 0;
    extend(c, r, floor(run / GRID) * GRID, rise);
}

static void add_ramp(course *c, rng *r, double run, double angle) {
    run = ceil(run / GRID) * GRID;
    extend(c, r, run, run * tan(angle));
}

static void add_passable(course *c, rng *r, const gait *g) {
    double rise = g->step * rng_between(r, 0.1, 0.99);
    switch (rng_below(r, 4)) {
    case 0: // A kerb.
        add_face(c, r, g, rise);
        break;
    case 1: // A rail.
        add_face(c, r, g, rise);
        add_ramp(c, r, rng_between(r, 0.05, 0.3), 0);
        add_face(c, r, g, -rise);
        break;
    case 2: // Stairs.
        for (int i = 0; i < 3; i++) {
            add_face(c, r, g, rise);
            add_ramp(c, r, rng_between(r, 0.2, 0.5), 0);
        }
        break;
    default:
        add_ramp(c, r, rng_between(r, 0.1, 1.5), g->max_slope * rng_between(r, -0.99, 0.99));
    }
    add_ramp(c, r, LANDING, 0);
}

static void obstacle_course(scene *s, rng *r) {
    gait g = random_gait(s, r);
    course c = {{{-4, 0}, {0, 0}}, 2};
    add_passable(&c, r, &g);
    add_passable(&c, r, &g);
    double goal = end_of(&c)[0], height = end_of(&c)[1];
    add_ramp(&c, r, 2.5, 0);
    add_face(&c, r, &g, g.step * (rng_below(r, 2) ? rng_between(r, 1.02, 1.3) : rng_between(r, 1.3, 5)));
    double barrier = end_of(&c)[0];
    add_ramp(&c, r, 3, 0);

    choose_site(s, r);
    put_profile(s, random_material(s, r), (const double(*)[2])c.points, c.count);
    put_figure(s, g.figure, vec_of(-0.7, 0, rng_between(r, -1, 1)));
    must_reach(s, &g, goal, height);
    // Further on, a slant could take it off the side of the course.
    g.by.z *= -0.5;
    must_stop(s, &g, barrier, height);
    g.by.x *= -1;
    must_reach(s, &g, -0.7, 0);
}

Test(routes, crosses_kerbs_rails_stairs_and_ramps_up_to_its_limits) {
    for_seeds(400, obstacle_course);
}

static void doorway(scene *s, rng *r) {
    gait g = random_gait(s, r);
    g.by.z = 0;
    choose_site(s, r);
    bool fits = rng_below(r, 3);
    double sill = g.step * rng_between(r, 0.02, 0.99), deep = fits ? rng_between(r, 0.05, 2) : 2;
    double lintel =
        sill + (g.figure == FIGURE_BALL ? 0.8 : 1.8) + (fits ? 1 : -1) * pow(10, rng_between(r, -2.5, -0.5));
    const vec blocks[][2] = {{{{-9, -1, -9}}, {{9, 0, 9}}},
                             {{{0, 0, -9}}, {{deep, sill, 9}}},
                             {{{0, lintel, -9}}, {{deep, 4, 9}}},
                             {{{0, 0, 0.6}}, {{deep, 4, 9}}},
                             {{{0, 0, -9}}, {{deep, 4, -0.6}}}};
    material made_of = rng_below(r, 2);
    for (int i = 0; i < (s->dim == 3 ? 5 : 3); i++)
        put_block(s, blocks[i][0], blocks[i][1], made_of, false, (body_spec){0});
    put_figure(s, g.figure, vec_of(-rng_between(r, 0.6, 1), 0, 0));
    if (fits) {
        must_reach(s, &g, deep + 0.6, 0);
        return;
    }
    for (int i = 0; i < 8 + 1.5 / g.by.x; i++)
        pace(s, &g);
    require(s, foot_of(s, &g).x < 0 && !is_overlapped(s));
}

Test(routes, passes_a_doorway_if_it_fits) {
    for_seeds(300, doorway);
}

// Two tall walls that lean away from each other, and meet or nearly meet ahead.
static void notch(scene *s, rng *r) {
    if (s->dim == 2)
        return;
    gait g = random_gait(s, r);
    choose_site(s, r);
    put_box(s, vec_of(-20, -1, -20), vec_of(20, 0, 20));
    double lean = rng_between(r, 0.05, 1.2), gap = rng_below(r, 2) * rng_between(r, 0, 0.2),
           back = rng_below(r, 2) * rng_between(r, 0, 0.6);
    for (int side = -1; side <= 1; side += 2) {
        double wide = rng_between(r, 0.7, 3);
        vec corners[] = {{{1, 0, gap}}, {{0, 0, wide}}, {{1, 0, wide}}, {{0}}, {{0}}, {{0}}};
        for (int i = 0; i < 3; i++) {
            corners[3 + i] = vec_add(corners[i], vec_of(back, 3, lean));
            corners[i].z *= side;
            corners[3 + i].z *= side;
        }
        put(s, (body_spec){0}, (shape){.type = SHAPE_HULL, .hull = {corners, 6, NULL}});
    }
    put_figure(s, g.figure, vec_of(-0.7, 0, 0));
    g.by = vec_of(lesser(g.by.x, 0.3), g.by.y, g.by.z / 20);
    must_stop(s, &g, 1, 0);
}

Test(routes, does_not_climb_a_notch) {
    for_seeds(200, notch);
}

// Jumps at a ledge while pushing towards it. Gives the greatest height of the foot, and leaves it where it lands.
static double jump(scene *s, const gait *g, double x, double speed) {
    put_figure(s, g->figure, vec_of(x, 0, 0));
    double highest = 0;
    for (int i = 0; i < 60; i++) {
        speed -= 0.01;
        if (tick(s, vec_of(g->by.x, speed, 0), g->step, g->snap, g->max_slope).grounded && speed < 0)
            speed = 0;
        highest = greater(highest, foot_of(s, g).y);
    }
    return highest;
}

static void jump_at_a_ledge(scene *s, rng *r) {
    gait g = random_gait(s, r);
    g.by.x = rng_between(r, 0.02, 0.15);
    double speed = rng_between(r, 0.1, 0.2), apex = speed * speed / 0.02, x = -rng_between(r, 0.6, 0.8);
    // Either one that a step would climb anyway, or one near the top of the jump.
    double ledge = rng_below(r, 3) ? greater(apex + rng_between(r, -0.2, 0.5), 1.1 * g.step) : 0.9 * g.step;
    choose_site(s, r);
    put_profile(s, random_material(s, r), (const double[][2]){{-2, 0}, {0, 0}, {0, ledge}, {12, ledge}}, 4);
    gait plain = {g.figure, 0, 0, g.max_slope, g.by};
    double without = jump(s, &plain, x, speed), lands_at = foot_of(s, &g).y;
    require(s, jump(s, &g, x, speed) < greater(without, ledge < g.step ? ledge : 0) + CLOSE);
    require(s, fabs(foot_of(s, &g).y - (ledge < g.step ? ledge : lands_at)) < CLOSE);
}

Test(routes, step_and_snap_add_nothing_to_a_jump) {
    for_seeds(200, jump_at_a_ledge);
}

static void one_way_block(scene *s, rng *r) {
    gait g = random_gait(s, r);
    g.snap = g.step;
    choose_site(s, r);
    scene solid = scene_open(s->dim);
    solid.site = s->site;
    double bottom = rng_below(r, 3) * rng_between(r, 0.02, 0.6), top = bottom + rng_between(r, 0.1, 1.2);
    body_spec spec = {.one_way = UP, .one_way_margin = rng_below(r, 2) * 0.1};
    put_block(s, vec_of(0, bottom, -9), vec_of(3, top, 9), MADE_OF_MESH, rng_below(r, 2), spec);
    put_block(&solid, vec_of(0, bottom, -9), vec_of(3, top, 9), MADE_OF_SOLIDS, false, spec);
    put_box(s, vec_of(-20, -1, -20), vec_of(20, 0, 20));
    put_box(&solid, vec_of(-20, -1, -20), vec_of(20, 0, 20));
    put_figure(s, g.figure, vec_of(-0.7, 0, 0));
    put_figure(&solid, g.figure, vec_of(-0.7, 0, 0));
    double speed = 0;
    for (int i = 0; i < 80; i++) {
        vec by = vec_of(rng_between(r, 0, 0.12), speed -= 0.01, rng_between(r, -0.05, 0.05));
        move_request request = request_walk(s, along_site(s, by), g.step, g.snap);
        move_result got = ask(s, request), want = run(&solid, request);
        require(s, vec_reach(vec_sub(got.position, want.position)) < CLOSE && got.grounded == want.grounded);
        place(s, want.position);
        if (want.grounded)
            speed = rng_below(r, 6) ? 0 : rng_between(r, 0.05, 0.2);
    }
    scene_close(&solid);
}

Test(routes, a_closed_one_way_mesh_acts_as_the_solid_does) {
    for_seeds(200, one_way_block);
}

// Open sheets have no inside, whichever way they are wound.
Test(routes, each_sheet_of_an_open_one_way_mesh_carries) {
    for (uint32_t winding = 0; winding < 8; winding++) {
        scene s = scene_open(2);
        uint32_t indices[6];
        for (uint32_t i = 0; i < 6; i++)
            indices[i] = i ^ (winding >> i / 2 & 1);
        mesh_data shelves = {(float[]){-4, 0, 4, 0, -4, 3, 4, 3, -4, 6, 4, 6}, indices, 6, 3};
        put(&s, (body_spec){.one_way = UP}, (shape){.type = SHAPE_MESH, .mesh = shelves});
        for (int shelf = 0; shelf < 3; shelf++) {
            put_figure(&s, FIGURE_BOX, vec_of(0, 3 * shelf + 0.5, 0));
            assert_near(ask(&s, request_by(&s, vec_of(0, -9, 0))).position, vec_of(0, 3 * shelf + 0.9, 0), 1e-9);
        }
        scene_close(&s);
    }
}

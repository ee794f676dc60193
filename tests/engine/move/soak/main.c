// move_soak MOVES [LEVEL.obj]: random moves of a capsule through a level, or through a generated one.
// Fails if a move ends in a triangle, passes through one, is stuck, or ends where it cannot leave the way it came.
#include <stdio.h>
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/move/move.h"
#include "judge.h"

#define RADIUS 0.4
#define HALF 0.5
#define TOLERANCE 1e-4
#define MOVES_PER_LIFE 200

typedef struct {
    world *world;
    move_scratch *scratch;
    judge *judge;
    rng random;
    vec position;
    double heading;
    long contacts, grounded, faults;
} soak;

static void put(soak *s, uint64_t id, const shape *outline, vec position) {
    body_spec spec = {.id = id, .shape = outline, .pose = {position, ROTATION_NONE, 1}, .layers = 1};
    insist(outline && world_put(s->world, &spec, false) && world_settle(s->world), "out of memory");
    world_keep(s->world);
}

static void put_level(soak *s, const level *l) {
    uint32_t count = (uint32_t)l->count, *indices = memory_zeroed(3 * l->count, sizeof *indices);
    for (uint32_t i = 0; indices && i < 3 * count; i++)
        indices[i] = i;
    insist(indices, "out of memory");
    const shape *mesh = shape_create(
        &(shape){.type = SHAPE_MESH, .mesh = {l->corners, indices, .vertex_count = 3 * count, .facet_count = count}},
        3);
    put(s, 1, mesh, vec_of(0, 0, 0));
    shape_release(mesh);
    memory_free(indices);
}

static void place(soak *s, vec position) {
    s->position = position;
    put(s, 2, &(shape){.type = SHAPE_CAPSULE, .radius = RADIUS, .a.y = -HALF, .b.y = HALF}, position);
}

// Somewhere free, just above a triangle.
static void respawn(soak *s) {
    const level *l = s->judge->level;
    vec at;
    do {
        size_t t = rng_below(&s->random, (uint32_t)l->count);
        at = vec_lerp(vec_lerp(level_corner(l, t, 0), level_corner(l, t, 1), 0.5), level_corner(l, t, 2), 0.3);
        at.y += HALF + RADIUS + rng_between(&s->random, 0, 1);
    } while (judge_clearance(s->judge, (segment){at, at}, HALF, RADIUS) < RADIUS);
    place(s, at);
}

// Mostly a walk that keeps its heading, so as to press into corners; now and then a leap.
static move_request random_request(soak *s, bool character) {
    rng *r = &s->random;
    s->heading += rng_below(r, 10) ? rng_between(r, -0.1, 0.1) : rng_between(r, -3, 3);
    double pace = pow(10, rng_between(r, -2, rng_below(r, 20) || character ? 0 : 1.5));
    double rise = rng_below(r, 8) ? rng_between(r, -0.5, 0) : rng_between(r, -pace, pace);
    move_request request = {
        .body = 2, .goal = {{pace * cos(s->heading), rise, pace * sin(s->heading)}}, .relative = true, .mask = 1};
    if (character) {
        request.up = vec_of(0, 1, 0);
        request.max_slope = M_PI / 4;
        request.step = request.snap = 0.35;
    } else {
        request.bounce = rng_below(r, 16) == 0;
    }
    return request;
}

static move_result ask(soak *s, const move_request *request) {
    move_result result;
    insist(move_body(s->world, request, &(query_budget){.max_hits = UINT32_MAX}, s->scratch, &result) == QUERY_DONE,
           "a move failed");
    return result;
}

// A plain mover goes straight from hit to hit, so the whole capsule is checked all the way. A character also goes
// over steps and crests between hits, so there it is the centre that must stay well clear.
static const char *fault_of(soak *s, const move_result *result, bool character) {
    vec end = result->position, from = s->position, came_from = end;
    if (result->stuck || (result->hit_count > 0 && result->hits[0].inside))
        return "began overlapped";
    if (judge_clearance(s->judge, (segment){end, end}, HALF, RADIUS) < RADIUS - TOLERANCE)
        return "ended in a triangle";
    double least = character ? RADIUS / 8 : RADIUS - TOLERANCE;
    for (size_t i = 0; i <= result->hit_count; i++) {
        vec to = i < result->hit_count ? result->hits[i].where : end;
        if (vec_equal(from, to))
            continue;
        if (judge_clearance(s->judge, (segment){from, to}, character ? 0 : HALF, least) < least)
            return "passed through a triangle";
        came_from = from;
        from = to;
    }
    place(s, end);
    // What it grazed within the tolerance on the way here may turn it a little on the way back.
    double allowed = 10 * TOLERANCE + 0.1 * vec_length(vec_sub(end, came_from));
    move_request back = {.body = 2, .goal = came_from, .mask = 1};
    if (!character && vec_length(vec_sub(ask(s, &back).position, came_from)) > allowed)
        return "cannot go back";
    return NULL;
}

static void run(soak *s, long moves) {
    for (long i = 0; i < moves; i++) {
        if (i % MOVES_PER_LIFE == 0 || s->position.y < s->judge->extent.low.y - 2)
            respawn(s);
        bool character = i / MOVES_PER_LIFE % 2;
        move_request request = random_request(s, character);
        move_result result = ask(s, &request);
        s->contacts += result.hit_count > 0;
        s->grounded += result.grounded;
        vec from = s->position, by = request.goal;
        const char *fault = fault_of(s, &result, character);
        if (!fault)
            continue;
        if (s->faults++ < 10)
            printf("move %ld of a %s from %.17g %.17g %.17g by %.17g %.17g %.17g %s\n", i,
                   character ? "character" : "plain mover", from.x, from.y, from.z, by.x, by.y, by.z, fault);
        respawn(s);
    }
}

int main(int argc, char **argv) {
    long moves = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    insist(moves > 0 && argc <= 3, "usage: move_soak MOVES [LEVEL.obj]");
    level l = {0};
    if (argc == 3)
        insist(level_read(&l, argv[2]) && l.count > 0, "no level to move through");
    else
        level_generate(&l);
    soak s = {.world = world_create(&(world_settings){.dim = 3, .tolerance = TOLERANCE}),
              .scratch = move_scratch_create(),
              .judge = judge_create(&l)};
    insist(s.world && s.scratch && s.judge, "out of memory");
    put_level(&s, &l);
    run(&s, moves);
    printf("%ld moves among %zu triangles: %ld met something, %ld ended grounded, %ld faults\n", moves, l.count,
           s.contacts, s.grounded, s.faults);
    judge_destroy(s.judge);
    move_scratch_destroy(s.scratch);
    world_destroy(s.world);
    memory_free(l.corners);
    return s.faults > 0 || s.contacts == 0;
}

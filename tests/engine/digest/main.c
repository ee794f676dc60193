// Prints a hash of the engine's answers to seeded queries, rewound queries and moves, one line for each kind. Every
// build must print expected.txt. It is a plain program, so that it also runs under qemu and as WebAssembly.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/move/move.h"
#include "scene.h"

enum { SEEDS = 6, QUERIES = 400, MOVERS = 10, MOVES = 40 };
enum { LINE_REWIND = QUERY_NEAREST + 1, LINE_MOVE, LINE_CHARACTER, LINES };

typedef struct {
    const char *name;
    uint64_t hash;
    unsigned long hits;
} line;

static line lines[LINES] = {
    [QUERY_RAY] = {.name = "ray"},           [QUERY_SWEEP] = {.name = "sweep"},  [QUERY_OVERLAP] = {.name = "overlap"},
    [QUERY_NEAREST] = {.name = "nearest"},   [LINE_REWIND] = {.name = "rewind"}, [LINE_MOVE] = {.name = "move"},
    [LINE_CHARACTER] = {.name = "character"}};

static const query_budget UNLIMITED = {.max_hits = UINT32_MAX};

static void add_bits(line *l, uint64_t bits) {
    l->hash = mix64(l->hash + bits + 1);
}

static void add_number(line *l, double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    add_bits(l, bits);
}

static void add_vec(line *l, vec v) {
    for (int axis = 0; axis < 3; axis++)
        add_number(l, v.axis[axis]);
}

static void add_hit(line *l, const hit *h) {
    l->hits++;
    add_bits(l, h->body);
    add_bits(l, (uint64_t)h->part << 2 | (uint64_t)h->inside << 1 | h->back);
    add_number(l, h->t);
    add_number(l, h->exit);
    add_vec(l, h->point);
    add_vec(l, h->normal);
    add_vec(l, h->exit_normal);
}

static void add_move(line *l, const move_result *result) {
    add_vec(l, result->position);
    add_vec(l, result->ground_normal);
    add_bits(l, result->ground << 2 | (uint64_t)result->grounded << 1 | result->stuck);
    for (size_t i = 0; i < result->hit_count; i++) {
        const move_hit *h = result->hits + i;
        add_hit(l, &(hit){.body = h->body, .part = h->part, .depth = h->depth, .point = h->point, .normal = h->normal});
        add_vec(l, h->where);
    }
}

// `any` is left out: which hit it finds may differ between builds.
static void ask(scene *s, query_scratch *scratch, query_kind kind, bool rewound) {
    query_options options = {.mode = MODE_ALL, .limit = 8};
    if ((kind == QUERY_RAY || kind == QUERY_SWEEP) && scene_one_in(s, 2))
        options.mode = MODE_CLOSEST;
    options.inside = !scene_one_in(s, 3);
    options.graze = !scene_one_in(s, 3);
    shape storage;
    frame turn;
    convex form;
    frame_init(&turn, &(pose){.rotation = scene_rotation(s), .scale = 1}, s->dim);
    shape_place(scene_convex(s, &storage), &turn, &form);
    query row = {.shape = &form, .options = &options, .within = 3, .mask = UINT32_MAX, .rewound = rewound};
    row.path.from = scene_position(s);
    row.path.to = vec_add(row.path.from, scene_offset(s, 8));
    row.at = rng_between(&s->random, 0, SCENE_TICKS - 1);
    query_answers answers;
    require(world_query(s->world, kind, &row, 1, &UNLIMITED, scratch, &answers) == QUERY_DONE);
    for (uint32_t i = 0; i < answers.count[0]; i++)
        add_hit(lines + (rewound ? LINE_REWIND : kind), answers.hits + answers.first[0] + i);
}

static void walk_about(scene *s, move_scratch *scratch, bool character) {
    shape form = {.type = SHAPE_CAPSULE, .radius = 0.4, .a.y = -0.5, .b.y = 0.5};
    body_spec mover = {.id = SCENE_BODIES + 2, .pose = {vec_add(s->centre, scene_offset(s, 6)), ROTATION_NONE, 1}};
    mover.pose.position.y = s->centre.y + 1.5;
    mover.shape = scene_one_in(s, 2) ? scene_convex(s, &form) : &form;
    vec heading = scene_offset(s, 0.5);
    for (int i = 0; i < MOVES; i++) {
        scene_put(s, &mover);
        move_request request = {.body = mover.id, .relative = true, .mask = 1, .cross = 2, .bounce = character ? 0 : 4};
        request.goal = vec_add(heading, scene_offset(s, character ? 0.1 : 2));
        request.goal.y = character ? -0.2 : request.goal.y - 0.5;
        if (character) {
            request.up = vec_of(0, 1, 0);
            request.max_slope = 0.7;
            request.step = request.snap = 0.35;
        }
        move_result result;
        require(move_body(s->world, &request, &UNLIMITED, scratch, &result) == QUERY_DONE &&
                result.state == MOVER_MOVED);
        add_move(lines + (character ? LINE_CHARACTER : LINE_MOVE), &result);
        mover.pose.position = result.position;
    }
}

int main(void) {
    query_scratch *queries = query_scratch_create();
    move_scratch *moves = move_scratch_create();
    require(queries && moves);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        scene s = scene_create(seed, seed % 3 ? 3 : 2);
        for (int i = 0; i < 8 * QUERIES; i++)
            ask(&s, queries, (query_kind)(i % 4), i % 8 >= 4);
        for (int i = 0; i < 2 * MOVERS; i++)
            walk_about(&s, moves, i % 2);
        scene_destroy(&s);
    }
    query_scratch_destroy(queries);
    move_scratch_destroy(moves);
    for (const line *l = lines; l < lines + LINES; l++)
        printf("%-9s %016" PRIx64 " %lu hits\n", l->name, l->hash, l->hits);
    return 0;
}

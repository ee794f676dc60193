// Prints a hash of the engine's answers to seeded queries, moves, pushes and parents, one line for each kind. Every
// build must print expected.txt. It is a plain program, so that it also runs under qemu and as WebAssembly.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "engine/push/push.h"
#include "scene.h"

enum { SEEDS = 6, QUERIES = 400, MOVERS = 10, MOVES = 40, PUSHES = 30, RIDERS = 4, CHAIN = 6 };
enum {
    LINE_REWIND = QUERY_NEAREST + 1,
    LINE_UNTIL,
    LINE_SIGHT,
    LINE_COLUMN,
    LINE_MOVE,
    LINE_CHARACTER,
    LINE_PUSH,
    LINE_PARENT,
    LINES
};

typedef struct {
    const char *name;
    uint64_t hash;
    unsigned long hits;
} line;

static line lines[LINES] = {[QUERY_RAY] = {.name = "ray"},
                            [QUERY_SWEEP] = {.name = "sweep"},
                            [QUERY_OVERLAP] = {.name = "overlap"},
                            [QUERY_NEAREST] = {.name = "nearest"},
                            [LINE_REWIND] = {.name = "rewind"},
                            [LINE_MOVE] = {.name = "move"},
                            [LINE_CHARACTER] = {.name = "character"},
                            [LINE_UNTIL] = {.name = "until"},
                            [LINE_SIGHT] = {.name = "sight"},
                            [LINE_COLUMN] = {.name = "column"},
                            [LINE_PUSH] = {.name = "push"},
                            [LINE_PARENT] = {.name = "parent"}};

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

static void add_answers(line *l, const scene *s, query_scratch *scratch, query_kind kind, const query *rows,
                        size_t count) {
    query_answers answers;
    require(world_query(s->world, kind, rows, count, &UNLIMITED, scratch, &answers) == QUERY_DONE);
    for (size_t row = 0; row < count; row++)
        for (uint32_t i = 0; i < answers.count[row]; i++)
            add_hit(l, answers.hits + answers.first[row] + i);
}

static segment random_path(scene *s) {
    vec from = scene_position(s);
    return (segment){from, vec_add(from, scene_offset(s, 8))};
}

// `any` is left out: which hit it finds may differ between builds.
static void ask(scene *s, query_scratch *scratch, query_kind kind, int line_number) {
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
    query row = {.path = random_path(s), .shape = &form, .options = &options, .within = 3, .mask = UINT32_MAX};
    row.at = rng_between(&s->random, 0, SCENE_TICKS - 1.5);
    row.until = lesser(row.at + rng_between(&s->random, 0.1, 2), SCENE_TICKS - 1);
    row.lasts = line_number == LINE_UNTIL;
    row.rewound = row.lasts || line_number == LINE_REWIND;
    row.sight = line_number == LINE_SIGHT ? 2 : 0;
    add_answers(lines + line_number, s, scratch, kind, &row, 1);
}

// Rows that are asked together are tested in vector registers, whose width differs between builds.
static void ask_together(scene *s, query_scratch *scratch, query_kind kind) {
    static query rows[QUERY_ROWS];
    query_options options = {.mode = MODE_CLOSEST, .limit = 1, .graze = true};
    convex capsule;
    convex_capsule(&capsule, vec_of(0, -0.5, 0), vec_of(0, 0.5, 0), 0.4, &(frame){.scale = 1});
    for (size_t i = 0; i < QUERY_ROWS; i++)
        rows[i] = (query){.path = random_path(s), .shape = &capsule, .options = &options, .mask = UINT32_MAX};
    add_answers(lines + LINE_COLUMN, s, scratch, kind, rows, QUERY_ROWS);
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

// A platform with riders on it, in a layer of their own, shifts and turns among the scene's bodies.
static void push_about(scene *s, push_scratch *scratch) {
    enum { PLATFORM = SCENE_BODIES + 3, RIDER_LAYER = 8 };
    shape slab = {.type = SHAPE_BOX, .half = {{2, 0.25, s->dim == 3 ? 2 : 0}}};
    shape rider = {.type = SHAPE_CAPSULE, .radius = 0.4, .a.y = 0.4, .b.y = 1.4};
    vec centre = scene_position(s), goal = vec_add(centre, scene_offset(s, 2));
    scene_put(s, &(body_spec){.id = PLATFORM, .shape = &slab, .pose = {centre, ROTATION_NONE, 1}, .layers = 1});
    for (uint64_t id = PLATFORM + 1; id <= PLATFORM + RIDERS; id++) {
        vec place = vec_add(centre, scene_offset(s, 3));
        place.y = centre.y + (id % 2 ? 0.25 : -0.5);
        scene_put(s, &(body_spec){.id = id, .shape = &rider, .pose = {place, ROTATION_NONE, 1}, .layers = RIDER_LAYER});
    }
    rotation turn = scene_rotation(s);
    push_request request = {.body = PLATFORM, .position = &goal, .rotation = &turn, .movers = RIDER_LAYER, .mask = 1};
    request.up = vec_of(0, 1, 0);
    request.max_slope = 0.7;
    push_result result;
    require(push_body(s->world, &request, &UNLIMITED, scratch, &result) == QUERY_DONE && result.found);
    for (const push_hit *h = result.hits; h < result.hits + result.hit_count; h++)
        add_hit(lines + LINE_PUSH,
                &(hit){.body = h->body, .point = h->position, .inside = h->stuck, .back = h->carried});
}

// Each link of a chain is put anew, from the last to the root, and takes those after it along.
static void swing_chain(scene *s) {
    enum { ROOT = SCENE_BODIES + 100 };
    for (unsigned step = 0; step < 2 * CHAIN; step++) {
        uint64_t id = ROOT + (step < CHAIN ? step : 2 * CHAIN - 1 - step);
        body_spec link = {.id = id, .shape = s->hulls[0], .pose.scale = 1, .parent = id == ROOT ? 0 : id - 1};
        link.pose.position = link.local.position = id == ROOT ? scene_position(s) : scene_offset(s, 2);
        link.pose.rotation = link.local.rotation = scene_rotation(s);
        scene_put(s, &link);
    }
    for (uint64_t id = ROOT; id < ROOT + CHAIN; id++) {
        body_view view;
        require(world_get(s->world, id, &view));
        rotation r = view.spec.pose.rotation;
        add_hit(lines + LINE_PARENT,
                &(hit){.body = id, .t = r.w, .point = view.spec.pose.position, .normal = vec_of(r.x, r.y, r.z)});
    }
}

int main(void) {
    query_scratch *queries = query_scratch_create();
    move_scratch *moves = move_scratch_create();
    push_scratch *pushes = push_scratch_create(queries, moves);
    require(queries && moves && pushes);
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        scene s = scene_create(seed, seed % 3 ? 3 : 2);
        for (int i = 0; i < 8 * QUERIES; i++)
            ask(&s, queries, (query_kind)(i % 4), i % 8 >= 4 ? LINE_REWIND : i % 4);
        for (int i = 0; i < QUERIES / 4; i++) {
            ask(&s, queries, QUERY_SWEEP, LINE_UNTIL);
            ask(&s, queries, QUERY_NEAREST, LINE_SIGHT);
        }
        for (int i = 0; i < 4; i++)
            ask_together(&s, queries, i % 2 ? QUERY_RAY : QUERY_SWEEP);
        for (int i = 0; i < 2 * MOVERS; i++)
            walk_about(&s, moves, i % 2);
        for (int i = 0; i < PUSHES; i++) {
            push_about(&s, pushes);
            swing_chain(&s);
        }
        scene_destroy(&s);
    }
    push_scratch_destroy(pushes);
    query_scratch_destroy(queries);
    move_scratch_destroy(moves);
    for (const line *l = lines; l < lines + LINES; l++)
        printf("%-9s %016" PRIx64 " %lu hits\n", l->name, l->hash, l->hits);
    return 0;
}

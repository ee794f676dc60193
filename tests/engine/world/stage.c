#include "engine/world/stage.h"

#include <criterion/criterion.h>
#include <stdlib.h>

const query_options CLOSEST = {.mode = MODE_CLOSEST, .limit = UINT32_MAX, .inside = true, .graze = true};
const query_options ALL = {.mode = MODE_ALL, .limit = UINT32_MAX, .inside = true, .graze = true};
const shape POINT = {.type = SHAPE_SPHERE};

// Criterion's asserts are slow even where they hold.
static void require(bool succeeded) {
    if (!succeeded)
        cr_assert_fail("the world refused a call");
}

uint64_t stage_seeds(uint64_t usual) {
    const char *asked = getenv("COLLIDED_SEEDS");
    return asked ? strtoull(asked, NULL, 10) : usual;
}

world *stage_world(int dim, uint32_t history) {
    return world_create(&(world_settings){dim, TOLERANCE, history, simd_best(), 1});
}

void stage_put(world *w, uint64_t id, const shape *s, pose where) {
    body_spec spec = {.id = id, .shape = s, .pose = where, .layers = 1u << id % 2};
    require(world_put(w, &spec, false) && world_settle(w));
    world_keep(w);
}

void stage_commit(world *w, int64_t tick) {
    require(world_commit(w, tick) && world_settle(w));
    world_keep(w);
}

convex stage_shape(const shape *s, rotation turn, int dim) {
    frame f = {0};
    convex placed = {0};
    frame_init(&f, &(pose){.rotation = turn, .scale = 1}, dim);
    shape_place(s, &f, &placed);
    return placed;
}

pose stage_pose(dice *d) {
    vec position = dice_position(d);
    return (pose){position, dice_rotation(d), 1};
}

answer stage_ask(const world *w, query_kind kind, query row) {
    static query_scratch *scratch;
    if (!scratch)
        scratch = query_scratch_create();
    row.mask = row.mask ? row.mask : UINT32_MAX;
    row.options = row.options ? row.options : &ALL;
    query_answers got;
    require(world_query(w, kind, &row, 1, &(query_budget){.max_hits = STAGE_HITS}, scratch, &got) == QUERY_DONE);
    answer f;
    f.count = got.count[0];
    memcpy(f.hits, got.hits + got.first[0], f.count * sizeof(hit));
    return f;
}

const hit *hit_on(const answer *f, uint64_t id) {
    for (size_t i = 0; i < f->count; i++)
        if (f->hits[i].body == id)
            return f->hits + i;
    return NULL;
}

#include "engine/world/trial.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/memory.h"

enum { WORLDS = 3 };

typedef struct {
    world *world;
    model model;
} twins;

typedef struct {
    dice dice;
    uint32_t bodies; // Ids go up to this.
    twins twins[WORLDS];
    query_scratch *scratch;
    trial_result result;
} trial;

static bool put(trial *t, twins *w, uint64_t id) {
    model_body b = dice_body(&t->dice, id), *kept = w->model.now.bodies + id - 1;
    body_spec spec = b.spec;
    spec.shape = model_shape(&b);
    bool teleport = dice_one_in(&t->dice, 4);
    b.jumped = kept->jumped || teleport;
    *kept = b;
    return world_put(w->world, &spec, teleport);
}

static bool drop(trial *t, twins *w, uint64_t id) {
    model_body *kept = w->model.now.bodies + id - 1;
    bool found;
    if (!world_remove(w->world, id, &found))
        return false;
    if (found != kept->present)
        t->result.difference = "whether a body was there to remove";
    kept->jumped = true;
    kept->present = false;
    return true;
}

static bool set(trial *t, twins *w, uint64_t first, size_t count, uint64_t stride) {
    static uint64_t ids[MODEL_BODIES], missing[MODEL_BODIES];
    static vec positions[MODEL_BODIES];
    static rotation rotations[MODEL_BODIES];
    static uint32_t layers[MODEL_BODIES];
    static const shape *shapes[MODEL_BODIES];
    static uint8_t teleports[MODEL_BODIES];
    dice *d = &t->dice;
    body_changes rows = {count,
                         ids,
                         dice_one_in(d, 8) ? NULL : positions,
                         dice_one_in(d, 3) ? rotations : NULL,
                         dice_one_in(d, 6) ? layers : NULL,
                         dice_one_in(d, 6) ? shapes : NULL,
                         dice_one_in(d, 6) ? teleports : NULL,
                         .following = dice_one_in(d, 4) ? MODEL_BODIES : 0};
    size_t absent = 0, missing_count = 0;
    for (size_t i = 0; i < count; i++) {
        model_body *b = w->model.now.bodies + (ids[i] = first + i * stride) - 1;
        absent += !b->present;
        if (rows.position)
            b->spec.pose.position = positions[i] =
                dice_one_in(d, 10) ? dice_position(d) : vec_add(b->spec.pose.position, dice_offset(d, 1));
        if (rows.rotation)
            b->spec.pose.rotation = rotations[i] = dice_rotation(d);
        if (rows.layers)
            b->spec.layers = layers[i] = dice_below(d, 8);
        if (rows.shape)
            dice_shape(d, b), shapes[i] = model_shape(b);
        if (rows.teleport)
            b->jumped |= teleports[i] = dice_one_in(d, 2);
    }
    if (!world_set(w->world, &rows, missing, &missing_count))
        return false;
    if (missing_count != absent)
        t->result.difference = "the number of missing bodies";
    return true;
}

static bool write_once(trial *t, twins *w) {
    dice *d = &t->dice;
    uint32_t choice = dice_below(d, 10);
    if (choice < 2 && w->model.commit_count < MODEL_COMMITS) {
        model_commit(&w->model, w->model.now.tick + 1 + (dice_one_in(d, 4) ? dice_below(d, 5) : 0));
        return world_commit(w->world, w->model.now.tick);
    }
    uint64_t stride = 1 + dice_one_in(d, 3), first = 1 + (dice_one_in(d, 2) ? 0 : dice_below(d, t->bodies));
    size_t room = (t->bodies - first) / stride + 1;
    size_t count = dice_one_in(d, 3) ? room : 1 + dice_below(d, room < 6 ? room : 6);
    if (choice < 7)
        return set(t, w, first, count, stride);
    bool ok = choice == 7 || world_expect(w->world, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = (choice == 7 ? drop : put)(t, w, first + i * stride);
    return ok;
}

static void check(trial *t, twins *w) {
    if (!t->result.difference)
        t->result.difference = compare_bodies(w->world, &w->model, &t->dice);
    if (!t->result.difference)
        t->result.difference = compare_queries(w->world, &w->model, &t->dice, t->bodies, t->scratch, &t->result.agreed);
}

static void transact(trial *t, twins *w) {
    static model_state before;
    dice *d = &t->dice;
    memcpy(&before, &w->model.now, sizeof before);
    int commits = w->model.commit_count;
    bool starved = dice_one_in(d, 4), ok = true;
    if (starved)
        memory_fail_at(1 + dice_below(d, dice_one_in(d, 2) ? 8 : 200));
    for (uint32_t writes = 1 + dice_below(d, 5); ok && writes; writes--) {
        ok = write_once(t, w);
        if (ok && !starved && dice_one_in(d, 6) && (ok = world_settle(w->world)))
            check(t, w);
    }
    ok = ok && world_settle(w->world);
    if (!ok && !starved)
        t->result.difference = "a write failed with memory to spare";
    if (ok && !dice_one_in(d, 8)) {
        world_keep(w->world);
    } else {
        world_undo(w->world);
        memcpy(&w->model.now, &before, sizeof before);
        model_drop_commits(&w->model, commits);
        t->result.undone++;
    }
    memory_fail_at(0);
}

static void end(twins *w) {
    world_destroy(w->world);
    w->world = NULL;
    model_drop_commits(&w->model, 0);
}

static void copy(trial *t, twins *from, twins *to) {
    end(to);
    to->model.settings = from->model.settings;
    to->model.settings.history = dice_below(&t->dice, 8);
    memcpy(&to->model.now, &from->model.now, sizeof to->model.now);
    if (dice_one_in(&t->dice, 4))
        memory_fail_at(1 + dice_below(&t->dice, 12));
    to->world = world_copy(from->world, &to->model.settings);
    memory_fail_at(0);
}

trial_result trial_run(uint64_t seed, int dim, simd_level simd, int rounds) {
    size_t memory_before = memory_in_use();
    trial *t = calloc(1, sizeof *t);
    dice *d = &t->dice;
    dice_init(d, seed, dim);
    t->bodies = seed % 3 == 0 ? MODEL_BODIES : 1 + dice_below(d, 100);
    t->scratch = query_scratch_create();
    twins *first = t->twins;
    first->model.settings = (world_settings){dim, 1e-4, (uint32_t[]){0, 1, 5, 40}[dice_below(d, 4)], simd, seed};
    first->model.now.tick = -3;
    first->world = world_create(&first->model.settings);
    for (; t->result.round < rounds && !t->result.difference; t->result.round++) {
        twins *w = t->twins + dice_below(d, WORLDS), *other = t->twins + 1 + dice_below(d, WORLDS - 1);
        if (!w->world)
            w = first;
        if (seed % 2 && w != other && dice_one_in(d, 6))
            dice_one_in(d, 2) ? copy(t, w, other) : end(other);
        transact(t, w);
        check(t, w);
        if (other->world)
            check(t, other);
    }
    trial_result result = t->result;
    for (int i = 0; i < WORLDS; i++)
        end(t->twins + i);
    query_scratch_destroy(t->scratch);
    dice_clear(d);
    free(t);
    if (!result.difference && memory_in_use() != memory_before)
        result.difference = "memory was not given back";
    return result;
}

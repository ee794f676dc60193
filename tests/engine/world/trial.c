#include "engine/world/trial.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/memory.h"
#include "engine/world/validate.h"

enum { WORLDS = 3 };

typedef struct {
    world *world;
    model model;
} twins;

typedef struct {
    dice dice;
    uint32_t bodies; // Ids go up to this.
    bool with_parents;
    twins twins[WORLDS];
    query_scratch *scratch;
    trial_result result;
} trial;

static void differ(trial *t, const char *difference) {
    if (!t->result.difference)
        t->result.difference = difference;
}

// A parent that the body may take, or 0. Mostly it is the body before, so that chains grow to their limit.
static uint64_t choose_parent(trial *t, twins *w, uint64_t id) {
    dice *d = &t->dice;
    if (!t->with_parents || dice_one_in(d, 20))
        return 0;
    uint64_t parent = dice_one_in(d, 6) ? 1 + dice_below(d, t->bodies) : id - 1;
    parent_check expected = model_check_parent(&w->model, id, parent);
    if (world_check_parent(w->world, id, parent) != expected)
        differ(t, "whether a body may take a parent");
    t->result.parent_checks[expected]++;
    return expected == PARENT_OK ? parent : 0;
}

static bool put(trial *t, twins *w, uint64_t id) {
    model_body b = dice_body(&t->dice, id), *kept = w->model.now.bodies + id - 1;
    b.spec.parent = choose_parent(t, w, id);
    b.spec.local = (local_pose){dice_offset(&t->dice, 2), b.spec.pose.rotation};
    body_spec spec = b.spec;
    spec.shape = model_shape(&b);
    bool teleport = dice_one_in(&t->dice, 4);
    b.jumped = kept->jumped;
    *kept = b;
    if (teleport)
        model_jump(&w->model, id, false);
    return world_put(w->world, &spec, teleport);
}

static bool drop(trial *t, twins *w, uint64_t id) {
    bool found;
    if (!world_remove(w->world, id, &found))
        return false;
    if (found != w->model.now.bodies[id - 1].present)
        differ(t, "whether a body was there to remove");
    model_jump(&w->model, id, true);
    return true;
}

typedef struct {
    uint64_t id[MODEL_BODIES], owner[MODEL_BODIES];
    vec position[MODEL_BODIES], one_way[MODEL_BODIES];
    rotation rotation[MODEL_BODIES];
    uint32_t layers[MODEL_BODIES];
    const shape *shape[MODEL_BODIES];
    uint8_t teleport[MODEL_BODIES];
    double scale[MODEL_BODIES], one_way_margin[MODEL_BODIES];
    uint16_t material[MODEL_BODIES];
    text label[MODEL_BODIES];
} columns;

// Makes up row `i` for the keys that `rows` has, and applies it to the model.
static void change_row(dice *d, model *m, const body_changes *rows, columns *c, size_t i) {
    model_body *b = m->now.bodies + c->id[i] - 1;
    body_spec *spec = &b->spec;
    if (rows->position && spec->parent)
        spec->local.position = c->position[i] = dice_offset(d, 2);
    else if (rows->position)
        spec->pose.position = c->position[i] =
            dice_one_in(d, 10) ? dice_position(d) : vec_add(spec->pose.position, dice_offset(d, 1));
    if (rows->rotation)
        spec->local.rotation = spec->pose.rotation = c->rotation[i] = dice_rotation(d);
    if (rows->layers)
        spec->layers = c->layers[i] = dice_below(d, 8);
    if (rows->shape)
        dice_shape(d, b), c->shape[i] = model_shape(b);
    if (rows->teleport && (c->teleport[i] = dice_one_in(d, 2)))
        model_jump(m, c->id[i], false);
    if (rows->owner)
        spec->owner = c->owner[i] = dice_below(d, 6);
    if (rows->scale)
        spec->pose.scale = c->scale[i] = 0.5 * (1 + dice_below(d, 4));
    if (rows->one_way)
        spec->one_way = c->one_way[i] = dice_offset(d, 1);
    if (rows->one_way_margin)
        spec->one_way_margin = c->one_way_margin[i] = 0.25 * dice_below(d, 2);
    if (rows->material)
        spec->material = c->material[i] = dice_material(d);
    if (rows->label)
        spec->label = c->label[i] = dice_label(d);
}

// With a `parent`, there is one row.
static bool set(trial *t, twins *w, uint64_t first, size_t count, uint64_t stride, const uint64_t *parent) {
    static columns c;
    static uint64_t missing[MODEL_BODIES];
    dice *d = &t->dice;
    body_changes rows = {.count = count, .id = c.id, .parent = parent};
    rows.position = dice_one_in(d, parent ? 2 : 8) ? NULL : c.position;
    rows.rotation = dice_one_in(d, 3) ? c.rotation : NULL;
    rows.layers = dice_one_in(d, 6) ? c.layers : NULL;
    rows.shape = dice_one_in(d, 6) ? c.shape : NULL;
    rows.teleport = dice_one_in(d, 6) ? c.teleport : NULL;
    rows.following = dice_one_in(d, 4) ? MODEL_BODIES : 0;
    rows.owner = dice_one_in(d, 30) ? c.owner : NULL;
    rows.scale = dice_one_in(d, 30) ? c.scale : NULL;
    rows.one_way = dice_one_in(d, 30) ? c.one_way : NULL;
    rows.one_way_margin = dice_one_in(d, 30) ? c.one_way_margin : NULL;
    rows.material = dice_one_in(d, 30) ? c.material : NULL;
    rows.label = dice_one_in(d, 30) ? c.label : NULL;
    if (parent)
        model_reparent(&w->model, first, *parent);
    size_t absent = 0, missing_count = 0;
    for (size_t i = 0; i < count; i++) {
        c.id[i] = first + i * stride;
        absent += !w->model.now.bodies[c.id[i] - 1].present;
        change_row(d, &w->model, &rows, &c, i);
    }
    if (!world_set(w->world, &rows, missing, &missing_count))
        return false;
    if (missing_count != absent)
        differ(t, "the number of missing bodies");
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
    if (choice == 6 && t->with_parents)
        return set(t, w, first, 1, 1, &(uint64_t){choose_parent(t, w, first)});
    if (choice < 7)
        return set(t, w, first, count, stride, NULL);
    bool ok = choice == 7 || world_expect(w->world, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = (choice == 7 ? drop : put)(t, w, first + i * stride);
    return ok;
}

static void check(trial *t, twins *w) {
    differ(t, world_validate(w->world));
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
        if ((ok = write_once(t, w))) {
            differ(t, world_validate(w->world));
            differ(t, model_follow(&w->model, w->world));
        }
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
    t->with_parents = seed % 4 >= 2;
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

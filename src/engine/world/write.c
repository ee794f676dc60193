// Each write first makes room for all that it and its undoing need, so it never fails half way through a body.
#include "engine/base/memory.h"
#include "engine/world/placement.h"
#include "engine/world/state.h"

// Lifting a body, noting it and changing it.
#define STEPS_A_WRITE 3

static bool room_for_steps(world *w, size_t steps) {
    journal *j = &w->journal;
    w->unsettled = true;
    return j->count + steps <= j->capacity ||
           memory_reserve(&j->steps, &j->capacity, j->count + steps, sizeof *j->steps);
}

static bool room_in_queue(tier *t, size_t more) {
    return t->queue_count + more <= t->queue_capacity ||
           memory_reserve(&t->queue, &t->queue_capacity, t->queue_count + more, sizeof *t->queue);
}

static undo_step *add_step(world *w, undo_kind kind, uint32_t slot) {
    undo_step *step = w->journal.steps + w->journal.count++;
    step->kind = kind;
    step->slot = slot;
    return step;
}

static bool save_body(world *w, undo_kind kind, uint32_t slot) {
    journal *j = &w->journal;
    if (j->saved_count == j->saved_capacity &&
        !memory_reserve(&j->saved, &j->saved_capacity, j->saved_count + 1, sizeof *j->saved))
        return false;
    j->saved[j->saved_count++] = w->top->bodies[slot];
    add_step(w, kind, slot);
    return true;
}

static uint32_t add_body(world *w, undo_kind kind, const body *b, uint64_t since, uint32_t change_number) {
    uint32_t slot = tier_occupy(w->top, b, since, change_number);
    id_map_put(&w->top->slots, b->id, slot);
    tier_enqueue(w->top, slot);
    add_step(w, kind, slot);
    return slot;
}

static bool look_up(world *w, uint64_t id, uint32_t *slot) {
    const tier *holder = tier_find(w->top, id, slot);
    if (!holder)
        *slot = NO_SLOT;
    if (!holder || holder == w->top)
        return true;
    if (!tier_reserve(w->top, 1) || !id_map_reserve(&w->top->hidden, 1))
        return false;
    id_map_put(&w->top->hidden, id, 0);
    body_retain(holder->bodies + *slot);
    *slot = add_body(w, UNDO_LIFT, holder->bodies + *slot, holder->states[*slot].since, holder->states[*slot].change);
    return true;
}

static bool note(world *w, uint32_t slot, bool holds) {
    slot_state old = w->top->states[slot];
    if (!history_note(&w->history, w->top, slot, holds))
        return false;
    undo_step *step = add_step(w, UNDO_NOTE, slot);
    step->since = old.since;
    step->change = old.change;
    return true;
}

// Readies a body for a write: it is in the top tier, and the history has its old state. NO_SLOT if there is none.
static inline __attribute__((always_inline)) bool open_body(world *w, uint64_t id, bool holds, uint32_t *slot) {
    tier *t = w->top;
    if (!room_for_steps(w, STEPS_A_WRITE) || !room_in_queue(t, 1))
        return false;
    uint32_t found = w->next_slot;
    if (found >= t->used || t->bodies[found].id != id) {
        if (!look_up(w, id, slot))
            return false;
        if ((found = *slot) == NO_SLOT)
            return true;
    }
    *slot = found;
    w->next_slot = found + 1;
    return !history_wants(&w->history, t->states + found, holds) || note(w, found, holds);
}

// The shape as a body can hold it. Borrowed; NULL if memory ran out.
static const shape *holdable(world *w, const shape *s, rotation r) {
    if (body_can_hold(s, r))
        return s;
    const shape *last = w->capsule;
    // By bits, so that -0 reads back as it was given.
    if (last && !memcmp(&last->radius, &s->radius, sizeof s->radius + sizeof s->a + sizeof s->b)) // NOLINT
        return last;
    shape_release(last);
    return w->capsule = shape_create(s, w->settings.dim);
}

bool world_expect(world *w, size_t puts) {
    // Puts that replace need no slots, so room is made only where most must be new.
    return room_for_steps(w, puts + STEPS_A_WRITE) &&
           (puts <= w->body_count || (tier_reserve(w->top, puts) && room_in_queue(w->top, puts)));
}

bool world_put(world *w, const body_spec *spec, bool teleport) {
    tier *t = w->top;
    const shape *s = holdable(w, spec->shape, spec->pose.rotation);
    uint32_t slot;
    body made;
    if (!s || !open_body(w, spec->id, teleport, &slot) || !body_init(&made, spec, s, t->dim))
        return false;
    if (!(slot == NO_SLOT ? tier_reserve(t, 1) : save_body(w, UNDO_REPLACE, slot))) {
        body_release(&made);
        return false;
    }
    if (slot == NO_SLOT) {
        add_body(w, UNDO_ADD, &made, history_now(&w->history), 0);
        w->body_count++;
        return true;
    }
    bool same_layers = t->bodies[slot].layers == made.layers;
    w->journal.leftovers = true;
    t->bodies[slot] = made;
    tier_expect_moves(t, 1, 0);
    tier_moved(t, slot);
    if (!same_layers)
        tier_refresh(t, slot);
    return true;
}

static bool edit_body(world *w, uint32_t slot, const body_changes *rows, size_t row) {
    tier *t = w->top;
    body *b = t->bodies + slot;
    rotation r = rows->rotation ? rows->rotation[row] : body_rotation(b);
    shape storage;
    const shape *s = rows->shape                                 ? rows->shape[row]
                     : rows->rotation && b->form == FORM_CAPSULE ? body_shape(b, &storage)
                                                                 : NULL;
    if (s && !(s = holdable(w, s, r)))
        return false;
    if (!save_body(w, s ? UNDO_REPLACE : UNDO_EDIT, slot))
        return false;
    if (s) {
        // The saved body keeps the old references, so this one needs its own.
        w->journal.leftovers = true;
        b->shape = NULL;
        body_retain(b);
        body_set_shape(b, s, r, t->dim);
    } else if (rows->rotation) {
        body_turn(b, r, t->dim);
    }
    if (rows->position)
        b->position = rows->position[row];
    if (s || rows->rotation || rows->position)
        tier_moved(t, slot);
    if (rows->layers && rows->layers[row] != b->layers) {
        b->layers = rows->layers[row];
        tier_refresh(t, slot);
    }
    return true;
}

// For a world without commits: moves the rows from `row` on for as long as they name live bodies in slot order.
// Returns the first row that it left.
static size_t shift_run(world *w, const body_changes *rows, size_t row) {
    tier *t = w->top;
    if (!t->in_bulk || rows->teleport || !room_for_steps(w, rows->count - row))
        return row;
    // Copies, which the stores below cannot alias.
    const body_changes given = *rows;
    const uint32_t used = t->used;
    const int dim = t->dim;
    tree live = t->trees[HOME_LIVE];
    body *bodies = t->bodies;
    slot_state *states = t->states;
    undo_step *step = w->journal.steps + w->journal.count;
    uint32_t slot = w->next_slot;
    for (; row < given.count && slot < used; row++, slot++, step++) {
        body *b = bodies + slot;
        if (b->id != given.id[row] || states[slot].home != HOME_LIVE)
            break;
        step->kind = UNDO_MOVE;
        step->slot = slot;
        step->position = b->position;
        b->position = given.position[row];
        states[slot].active = true;
        tree_shift(&live, slot, body_box(b, dim));
    }
    w->journal.count = (size_t)(step - w->journal.steps);
    w->next_slot = slot;
    return row;
}

bool world_set(world *w, const body_changes *rows, uint64_t *missing, size_t *missing_count) {
    tier *t = w->top;
    bool only_position = rows->position && !rows->rotation && !rows->layers && !rows->shape;
    bool in_order = only_position && !w->history.count;
    tier_expect_moves(t, rows->count, rows->following);
    for (size_t row = 0; row < rows->count; row++) {
        if (in_order) {
            size_t first = row;
            if ((row = shift_run(w, rows, row)) == rows->count)
                break;
            in_order = row > first || row == 0;
        }
        uint32_t slot;
        if (!open_body(w, rows->id[row], rows->teleport && rows->teleport[row], &slot))
            return false;
        if (slot == NO_SLOT) {
            missing[(*missing_count)++] = rows->id[row];
        } else if (only_position) {
            add_step(w, UNDO_MOVE, slot)->position = t->bodies[slot].position;
            t->bodies[slot].position = rows->position[row];
            tier_moved(t, slot);
        } else if (!edit_body(w, slot, rows, row)) {
            return false;
        }
    }
    return true;
}

bool world_remove(world *w, uint64_t id, bool *found) {
    uint32_t slot;
    if (!open_body(w, id, true, &slot))
        return false;
    if (!(*found = slot != NO_SLOT))
        return true;
    add_step(w, UNDO_REMOVE, slot)->id = id;
    w->journal.leftovers = true;
    w->body_count--;
    id_map_erase(&w->top->slots, id);
    w->top->bodies[slot].id = 0;
    tier_refresh(w->top, slot);
    return true;
}

// Takes the reference to `named`, which comes if `defined` and else goes.
static bool change_name(world *w, const shape *named, bool defined) {
    names *changed;
    if (!room_for_steps(w, 1) || !names_change(w->names, named->name, named->name_size, defined ? named : NULL,
                                               rng_next(&w->random), &changed)) {
        shape_release(named);
        return false;
    }
    add_step(w, UNDO_NAME, 0)->named = named;
    // Undoing goes back to the set before the first change, so the ones between need not be kept.
    if (!w->journal.renamed)
        w->journal.names = w->names;
    else
        names_release(w->names);
    w->journal.renamed = w->journal.leftovers = true;
    w->names = changed;
    return true;
}

bool world_define(world *w, const char *name, size_t name_size, const shape *s) {
    const shape *named = shape_named(s, name, name_size);
    return named && change_name(w, named, true);
}

bool world_undefine(world *w, const char *name, size_t name_size) {
    const shape *named = names_find(w->names, name, name_size);
    return !named || change_name(w, shape_retain(named), false);
}

bool world_commit(world *w, int64_t tick) {
    undo_step step = {UNDO_COMMIT, .tick = w->history.tick, .ticked = w->history.ticked};
    if (!room_for_steps(w, 1) || !history_commit(&w->history, tick, w->top))
        return false;
    *add_step(w, UNDO_COMMIT, 0) = step;
    return true;
}

size_t world_commit_time(const world *w) {
    return w->history.pending_count * 100;
}

void world_restore_tick(world *w, int64_t tick) {
    w->history.ticked = true;
    w->history.tick = tick;
}

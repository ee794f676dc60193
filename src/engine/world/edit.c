#include "engine/world/edit.h"

static bool save_body(world *w, undo_kind kind, change_scope scope, uint32_t slot) {
    undo_log *log = &w->undo;
    if (log->saved_count == log->saved_capacity &&
        !memory_reserve(&log->saved, &log->saved_capacity, log->saved_count + 1, sizeof *log->saved))
        return false;
    log->saved[log->saved_count++] = w->top->bodies[slot];
    log->needs_cleanup |= kind == UNDO_REPLACE;
    add_step(w, kind, scope, slot);
    return true;
}

static uint32_t add_body(world *w, const body *b, uint64_t since, uint32_t change_number) {
    assert(id_map_get(&w->top->slots, b->id) == NO_SLOT);
    uint32_t slot = tier_occupy(w->top, b, since, change_number);
    id_map_put(&w->top->slots, b->id, slot);
    tier_enqueue(w->top, slot);
    return slot;
}

bool find_or_copy_up(world *w, uint64_t id, uint32_t *slot) {
    const tier *holder = tier_find(w->top, id, slot);
    if (!holder)
        *slot = NO_SLOT;
    if (!holder || holder == w->top)
        return true;
    if (!tier_reserve(w->top, 1) || !id_map_reserve(&w->top->hidden, 1))
        return false;
    id_map_put(&w->top->hidden, id, 0);
    body_retain(holder->bodies + *slot);
    *slot = add_body(w, holder->bodies + *slot, holder->states[*slot].since, holder->states[*slot].change);
    add_step(w, UNDO_COPY_UP, CHANGED_NOTHING, *slot);
    return true;
}

bool record_old_state(world *w, uint32_t slot, bool holds) {
    slot_state old = w->top->states[slot];
    if (!history_record(&w->history, w->top, slot, holds))
        return false;
    undo_step *step = add_step(w, UNDO_RECORD, CHANGED_NOTHING, slot);
    step->since = old.since;
    step->change = old.change;
    return true;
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

bool reshape_body(world *w, uint32_t slot, const shape *s, const rotation *r, change_scope scope) {
    body *b = w->top->bodies + slot;
    rotation turn = r ? *r : body_rotation(b);
    shape storage;
    if (!s && r && b->form == FORM_CAPSULE)
        s = body_shape(b, &storage); // It lies where the rotation goes, so it may have to move to the heap.
    if (s && !(s = holdable(w, s, turn)))
        return false;
    if (!save_body(w, s ? UNDO_REPLACE : UNDO_EDIT, scope, slot))
        return false;
    if (s) {
        // The saved body keeps the old references, so this one needs its own.
        b->shape = NULL;
        body_retain(b);
        body_set_shape(b, s, turn, w->settings.dim);
    } else if (r) {
        body_turn(b, turn, w->settings.dim);
    }
    return true;
}

bool place_body(world *w, uint32_t *slot, const body *made, change_scope scope) {
    tier *t = w->top;
    if (!(*slot == NO_SLOT ? tier_reserve(t, 1) : save_body(w, UNDO_REPLACE, scope, *slot))) {
        body_release(made);
        return false;
    }
    if (*slot == NO_SLOT) {
        *slot = add_body(w, made, history_now(&w->history), 0);
        add_step(w, UNDO_ADD, scope, *slot);
        w->body_count++;
        return true;
    }
    bool same_layers = t->bodies[*slot].layers == made->layers;
    t->bodies[*slot] = *made;
    tier_expect_moves(t, 1, 0);
    tier_moved(t, *slot);
    if (!same_layers)
        tier_refresh(t, *slot);
    return true;
}

bool store_body(world *w, uint32_t *slot, const body_spec *spec, const body_links *links, change_scope scope) {
    const shape *s = holdable(w, spec->shape, spec->pose.rotation);
    body made;
    return s && body_init(&made, spec, s, links, w->settings.dim) && place_body(w, slot, &made, scope);
}

bool relink_body(world *w, uint32_t slot, const body_links *links) {
    body made;
    if (!body_with_links(&made, w->top->bodies + slot, links))
        return false;
    if (!save_body(w, UNDO_REPLACE, CHANGED_NOTHING, slot)) {
        body_release(&made);
        return false;
    }
    w->top->bodies[slot] = made;
    return true;
}

void remove_body(world *w, uint32_t slot) {
    body *b = w->top->bodies + slot;
    add_step(w, UNDO_REMOVE, CHANGED_ANYTHING, slot)->id = b->id;
    w->undo.needs_cleanup = true;
    w->body_count--;
    id_map_erase(&w->top->slots, b->id);
    b->id = 0;
    tier_refresh(w->top, slot);
}

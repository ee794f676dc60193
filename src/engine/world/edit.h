// The steps that writes are made of. Each changes one slot of the top tier, and logs how to take that back.
//
// A write first opens the body, which makes room for one more step on it. So a step either is done and logged, or has
// failed and changed nothing.
#pragma once

#include <assert.h>

#include "engine/base/memory.h"
#include "engine/world/placement.h"
#include "engine/world/state.h"

// Copying a body up, recording it in the history and changing it.
#define STEPS_A_WRITE 3

static inline bool room_for_steps(world *w, size_t steps) {
    undo_log *log = &w->undo;
    w->unsettled = true;
    return log->count + steps <= log->capacity ||
           memory_reserve(&log->steps, &log->capacity, log->count + steps, sizeof *log->steps);
}

static inline bool room_in_queue(tier *t, size_t more) {
    return t->queue_count + more <= t->queue_capacity ||
           memory_reserve(&t->queue, &t->queue_capacity, t->queue_count + more, sizeof *t->queue);
}

static inline undo_step *add_step(world *w, undo_kind kind, change_scope scope, uint32_t slot) {
    assert(w->undo.count < w->undo.capacity);
    undo_step *step = w->undo.steps + w->undo.count++;
    step->kind = (uint8_t)kind;
    step->scope = (uint8_t)scope;
    step->slot = slot;
    return step;
}

// Finds a body's slot in the top tier, and copies it there if it is below. NO_SLOT if there is no such body.
bool find_or_copy_up(world *w, uint64_t id, uint32_t *slot);
bool record_old_state(world *w, uint32_t slot, bool holds);

// Readies a body for a change that the history need not see. `guess` is a slot to try before looking the id up.
ALWAYS_INLINE bool reach_body(world *w, uint64_t id, uint32_t guess, uint32_t *slot) {
    tier *t = w->top;
    if (!room_for_steps(w, STEPS_A_WRITE) || !room_in_queue(t, 1))
        return false;
    if (guess >= t->used || t->bodies[guess].id != id)
        return find_or_copy_up(w, id, slot);
    *slot = guess;
    return true;
}

// Then records the body's old state in the history, once a tick. With `holds`, it is about to teleport or be removed.
ALWAYS_INLINE bool record_body(world *w, uint32_t slot, bool holds) {
    return !history_must_record(&w->history, w->top->states + slot, holds) || record_old_state(w, slot, holds);
}

// Readies a body for any write. NO_SLOT if there is none, and then one may be added.
ALWAYS_INLINE bool open_body(world *w, uint64_t id, bool holds, uint32_t *slot) {
    if (!reach_body(w, id, w->next_slot, slot))
        return false;
    if (*slot == NO_SLOT)
        return true;
    w->next_slot = *slot + 1;
    return record_body(w, *slot, holds);
}

// The steps on an open body. Those that return false ran out of memory.

ALWAYS_INLINE void translate_body(world *w, uint32_t slot, vec position, change_scope scope) {
    body *b = w->top->bodies + slot;
    add_step(w, UNDO_MOVE, scope, slot)->position = b->position;
    b->position = position;
    tier_moved(w->top, slot);
}

// Saves the body, and gives it a shape and a rotation, where they are not NULL. The caller may then change its position
// and layers, and must tell the tier.
bool reshape_body(world *w, uint32_t slot, const shape *s, const rotation *r, change_scope scope);
// Replaces the body, or adds one for NO_SLOT and sets `slot`. It takes the references of `made`, also if it fails.
bool place_body(world *w, uint32_t *slot, const body *made, change_scope scope);
// The same from a spec, at `spec->pose`. `links` may be NULL for none.
bool store_body(world *w, uint32_t *slot, const body_spec *spec, const body_links *links, change_scope scope);
bool relink_body(world *w, uint32_t slot, const body_links *links);
void remove_body(world *w, uint32_t slot);

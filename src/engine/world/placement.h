// Keeps a tier's trees in step with its bodies, and each body in the tree that suits it.
#pragma once

#include "engine/world/tier.h"

#define LEAST_WRITES_TO_REVIEW 256

// Says that so many bodies are about to move, and more after them. Past a point, refitting the whole live tree costs
// less than noting which of its nodes changed.
static inline void tier_expect_moves(tier *t, size_t count, size_t following) {
    t->moves += count;
    t->in_bulk |= t->moves + following > TREE_WIDTH + t->trees[HOME_LIVE].count / 8;
}

// There must be room in the queue.
static inline void tier_enqueue(tier *t, uint32_t slot) {
    if (!t->states[slot].queued)
        t->queue[t->queue_count++] = slot;
    t->states[slot].queued = true;
}

// After any change to the body in a slot. A removed one stays in its tree, unseen, until the slot is vacated.
void tier_refresh(tier *t, uint32_t slot);

// After the body in a slot has moved, but kept its layers. There must be room in the queue.
static inline void tier_moved(tier *t, uint32_t slot) {
    slot_state *state = t->states + slot;
    state->active = true;
    if (state->home == HOME_LIVE && t->in_bulk) {
        tree_shift(t->trees + HOME_LIVE, slot, body_box(t->bodies + slot, t->dim));
        return;
    }
    if (state->home == HOME_STILL)
        tier_enqueue(t, slot);
    tier_refresh(t, slot);
}

// Moves bodies to a tree, out of the other one if they are in it. If memory runs out, they stay and it returns false.
bool tier_house(tier *t, const uint32_t *slots, size_t count, body_home home);
// Inserts the queued bodies in their trees, and refits those. False if memory ran out.
bool tier_settle(tier *t);
// Roughly how many nanoseconds settling and reviewing may take, after so many writes.
size_t tier_settle_time(const tier *t, size_t writes);
// Refits the trees and empties the queue, whose bodies must each be in a tree or gone.
void tier_maintain(tier *t);
// Counts writes, and now and then sends the bodies that have rested to the still tree.
void tier_review(tier *t, size_t writes);

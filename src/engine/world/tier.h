// Bodies in numbered slots, with the trees over them. A world writes to its top tier only. Tiers below are frozen and
// shared with its copies; a body there that the world changes is hidden, and lives on in the top tier.
//
// Each body is in one of two trees by how it behaves: one that moves goes to the live tree, which is cheap to
// rebuild, and one that has rested goes back to the still tree, which is built for the fastest walk.
#pragma once

#include "engine/tree/tree.h"
#include "engine/world/body.h"
#include "engine/world/frozen.h"
#include "engine/world/id_map.h"
#include "engine/world/names.h"

#define NO_SLOT ID_ABSENT

typedef enum { HOME_STILL, HOME_LIVE, HOME_NONE } body_home;

typedef struct {
    uint64_t since;  // See world/history.h.
    uint32_t change; // Likewise. In a free slot, the next one.
    uint8_t home;    // A body_home.
    bool queued;     // It waits for tier_settle to give it a tree, or a better one.
    bool active;     // It has moved since the last review.
} slot_state;

// Of the world that a frozen tier shows, as it was frozen.
typedef struct {
    size_t bodies, children;
    uint64_t commits; // The number of its latest one.
} tier_totals;

struct tier {
    atomic_uint references;
    int dim;
    tier *below;
    id_map slots, hidden;
    body *bodies;
    slot_state *states;
    size_t capacity;
    uint32_t used, free_slot, free_count;
    tree trees[2]; // By body_home.
    uint32_t *queue;
    size_t queue_count, queue_capacity;
    size_t moves; // Since the trees were last fit for a walk.
    bool in_bulk; // The live tree has not noted which of its nodes changed.
    int64_t writes_to_review;
    uint64_t released_bytes;          // world_released_bytes, here and below.
    attachment_slot world_attachment; // Only while it is a top tier.

    // Only while it is frozen.
    names *names; // All of that world's.
    tier_totals totals;
    size_t weight;          // How many bodies and names it adds or hides.
    _Atomic(tier *) merged; // A shallower stack that shows the same, with a reference, or NULL.
    attachment_slot attachment;
};

// Takes a reference to `below`, which may be NULL. NULL if memory ran out.
tier *tier_create(tier *below, int dim, uint64_t seed);

// Makes room for so many more bodies, with their ids.
bool tier_reserve(tier *t, size_t more);
// Puts a body, whose references it takes, in a slot and in no tree. There must be room.
uint32_t tier_occupy(tier *t, const body *b, uint64_t since, uint32_t change);
// Releases the body in a slot, and frees the slot. Its id must already be out of `slots`.
void tier_vacate(tier *t, uint32_t slot);

// Whether a tier from `top` down to above `holder` hides the id.
static inline bool tier_hides(const tier *top, const tier *holder, uint64_t id) {
    for (; top != holder; top = top->below)
        if (id_map_get(&top->hidden, id) != ID_ABSENT)
            return true;
    return false;
}

// The tier that shows the id from `top`, and the slot there. NULL if there is no such body.
const tier *tier_find(const tier *top, uint64_t id, uint32_t *slot);

// Makes `target`, which nobody else may be reading, show what `upper` would show over it. If memory runs out, it
// returns false and `target` shows what it did.
bool tier_absorb(tier *target, const tier *upper);

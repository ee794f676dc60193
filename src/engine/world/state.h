// What a world is made of. Only the files of this folder see it.
#pragma once

#include "engine/world/history.h"
#include "engine/world/names.h"

typedef enum {
    UNDO_MOVE,    // A slot's position changed.
    UNDO_EDIT,    // Its body changed but kept its references. The old one is in `saved`.
    UNDO_REPLACE, // Likewise, but the old one has references of its own.
    UNDO_ADD,     // A slot was filled.
    UNDO_COPY_UP, // Likewise, with a body from a tier below, which was hidden.
    UNDO_REMOVE,  // Its body was removed. The slot is vacated when the transaction is kept.
    UNDO_RECORD,  // The history recorded its old state.
    UNDO_COMMIT,
    UNDO_NAME,
} undo_kind;

// How much of a body's own description a step changed, for world_visit_changes.
typedef enum { CHANGED_NOTHING, CHANGED_POSE_OR_LAYERS, CHANGED_ANYTHING } change_scope;

typedef struct {
    uint8_t kind;  // An undo_kind.
    uint8_t scope; // A change_scope.
    uint32_t slot;
    union {
        vec position;
        uint64_t id;
        struct {
            uint64_t since;
            uint32_t change;
        };
        struct {
            int64_t tick;
            bool ticked;
        };
        const shape *named; // The shape that came or went, with a reference.
    };
} undo_step;

// What it takes to undo the open transaction, without allocating.
typedef struct {
    undo_step *steps;
    size_t count, capacity;
    body *saved;
    size_t saved_count, saved_capacity;
    size_t follow_count; // See world_follow_count.
    size_t child_count;  // As it was.
    names *names;        // As they were, if `renamed`.
    bool renamed;
    bool needs_cleanup; // Some steps hold references or slots, which keeping the transaction must release.
} undo_log;

struct world {
    world_settings settings;
    tier *top;
    size_t body_count, child_count;
    names *names;
    rng random;
    history history;
    undo_log undo;
    bool unsettled;
    uint32_t next_slot;   // Clients tend to write their bodies in the same order each tick.
    const shape *capsule; // The last one that was given as a value, for the next body that is given the same.
};

// Folds the top tier into those below that no copy shares, so that having been copied costs nothing for long.
void world_thaw(world *w);

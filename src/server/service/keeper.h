// Where durable worlds are kept: a data directory, or a cluster. But for `admit`, the service calls a keeper only on
// threads that may block. A false return, with its failure, means that nothing changed, unless it is `unavailable`.
#pragma once

#include "server/service/registry.h"

typedef struct keeper keeper;
struct create_params;

// Takes a batch's writes back, and makes them again. That fails only if memory runs out.
typedef struct {
    void (*undo)(void *context);
    bool (*redo)(void *context);
    void *context;
} batch_again;

struct keeper {
    // A batch has written to a durable world, which is write-locked and settled, with the transaction still open.
    // The reply is ready, and its revision is one more than the entry's. The batch also holds the entry's turn, so the
    // keeper may undo it and let go of the lock while it waits.
    bool (*save)(keeper *k, world_entry *entry, const batch_again *again, failure *why);
    // Optional: that batch was kept. The world is still write-locked.
    void (*kept)(keeper *k, world_entry *entry);
    // Optional: the service is being destroyed, and no request is running.
    void (*close)(keeper *k);

    // A keeper that leaves the names to the service has these two.

    // A new world is about to take a name, and it or the world it replaces is durable. Nobody else can reach `entry`
    // yet. `replaced` is NULL or write-locked.
    bool (*install)(keeper *k, world_entry *entry, world_entry *replaced, failure *why);
    // A durable world, write-locked, is about to be dropped.
    bool (*remove)(keeper *k, world_entry *entry, failure *why);

    // One that decides where every world lives, durable or not, has all of these instead.

    // Whether this server may answer for the world now. `exact`: the answer rests on its revision. Never blocks.
    bool (*admit)(keeper *k, world_entry *entry, bool exact, failure *why);
    // For a name that is not in the registry. True if it is worth looking again.
    bool (*locate)(keeper *k, text name, failure *why);
    // As worlds_create and worlds_drop.
    bool (*create)(keeper *k, const struct create_params *params, world_info *out, bool *created, failure *why);
    bool (*drop)(keeper *k, text name, bool only_if_expired, failure *why);
    // The worlds after a name, in order. `count` comes in as the room in `out`.
    bool (*list)(keeper *k, text after, world_info *out, size_t *count, failure *why);
};

static inline bool keeper_admits(keeper *k, world_entry *entry, bool exact, failure *why) {
    return !k || !k->admit || k->admit(k, entry, exact, why);
}

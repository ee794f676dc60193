// Where durable worlds are stored: a data directory, or a cluster's database. The service calls these only on threads
// that may block. A false return means that nothing changed, unless its failure says `may_have_applied`.
#pragma once

#include "server/service/registry.h"

// A batch's writes on their way to the database. It no longer reads the world.
typedef struct pending_save {
    // Waits until a time by clock_now at most. True if `finish` would now return at once.
    bool (*wait)(struct pending_save *save, int64_t deadline);
    // Waits for the outcome, and frees the pending_save.
    bool (*finish)(struct pending_save *save, failure *why);
} pending_save;

typedef struct persistence persistence;

struct persistence {
    // Stores the open transaction of a durable world, which is write-locked and settled, as the revision after the
    // entry's. If it sets `*pending`, it has only begun to. That takes a placement, which can load a world again.
    bool (*save)(persistence *p, world_entry *entry, pending_save **pending, failure *why);
    // A durable world has kept a batch or been copied, and is still write-locked: the moment to start a snapshot.
    void (*changed)(persistence *p, world_entry *entry);
    // The service is being destroyed, and no request is running.
    void (*close)(persistence *p);

    // These two are for a service without a placement, which creates and drops worlds itself.

    // A new world is about to take a name, and it or the world it replaces is durable. Nobody else can reach `entry`
    // yet. `replaced` is NULL or write-locked.
    bool (*install)(persistence *p, world_entry *entry, world_entry *replaced, failure *why);
    // A durable world, write-locked, is about to be dropped.
    bool (*remove)(persistence *p, world_entry *entry, failure *why);
};

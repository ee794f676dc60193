// Where durable worlds are kept. The service calls a keeper only on threads that may block, and takes a false return,
// with its failure, to mean that nothing changed.
#pragma once

#include "service/registry.h"

typedef struct keeper keeper;

struct keeper {
    // A new world is about to take a name, and it or the world it replaces is durable. Nobody else can reach `entry`
    // yet. `replaced` is NULL or write-locked.
    bool (*install)(keeper *k, world_entry *entry, world_entry *replaced, failure *why);
    // A durable world, write-locked, is about to be dropped.
    bool (*remove)(keeper *k, world_entry *entry, failure *why);
    // A batch has written to a durable world, which is write-locked and settled, with the transaction still open.
    // The reply is ready, and its revision is one more than the entry's.
    bool (*save)(keeper *k, world_entry *entry, failure *why);
    // Optional: that batch was kept. The world is still write-locked.
    void (*kept)(keeper *k, world_entry *entry);
};

// Keeps the worlds in this node's memory in step with the directory.
#pragma once

#include "server/cluster/directory.h"

// True if this node now holds the world. If not, `why` tells the client where it is.
bool holding_sync(node *n, text name, failure *why);
// The same under the name's lock. `built` is NULL, or an entry that saves loading the world if it is still the same.
bool holding_sync_locked(node *n, name_lock *lock, world_entry *built, failure *why);
// A world of this node's, which is loaded if need be, and counts as used. NULL if it is not this node's.
world_entry *holding_use(node *n, text name, failure *why);
// Does not block. NULL unless the world is here, in step and covered by the lease.
world_entry *holding_find(node *n, text name);
// Under the name's lock: forgets the world, if it is here.
void holding_evict(node *n, text name);
// Does not block. The world takes no writes until it has been compared with the directory.
void holding_mark_out_of_step(node *n, world_entry *entry);

// Compares every world that may be out of step.
void holding_resync(node *n);
// Loads the worlds that were given to this node.
void holding_adopt(node *n);

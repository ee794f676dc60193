// Other nodes' worlds that this node has read lately: to copy them, or because it is about to be handed them. While one
// is here, loading a world with the same shapes and frozen bodies reads and builds none of them again.
#pragma once

#include "server/cluster/directory.h"

// The world as the row's records have it, with a reference for the caller. It fails as records_load does.
world_entry *cache_load(node *n, const directory_row *row, uint64_t revision, failure *why);
void cache_forget(node *n, text name);
// Forgets the worlds that have not been asked for in some seconds, or all.
void cache_expire(node *n);
void cache_clear(node *n);

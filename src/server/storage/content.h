// The shapes and frozen tiers of this process, by the hash of their stored form. The table holds no references: an
// object leaves it when its last user lets go. Any thread may call these.
#pragma once

#include "server/storage/blob.h"

// One of the two is set.
typedef struct {
    const shape *shape; // On the heap, without a name.
    tier *tier;
} content;

content content_retain(content c);
void content_release(content c);

// NULL if the object is not in the table.
const blob_hash *content_hash(content c);
// Enters the object, unless it is there, and returns its hash. NULL if memory ran out.
const blob_hash *content_enter(content c, const blob_hash *hash);
// An object with that hash, with a reference. Neither member is set if there is none.
content content_find(const blob_hash *hash);
// Takes over a reference, and returns one to the object that the process goes on to use for that hash: an earlier
// one if there is one. Neither member is set if memory ran out.
content content_share(content c, const blob_hash *hash);

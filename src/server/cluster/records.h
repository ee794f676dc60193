// Reading and writing whole worlds, over the node's shared connections.
#pragma once

#include "server/cluster/directory.h"

// The row of a world that this node owns. It takes $1 to $3 from sql_own_world.
#define SQL_OWN_WORLD " WHERE name = $1 AND epoch = $2 AND owner = $3"

static inline sql_statement sql_own_world(const node *n, const world_entry *entry, const char *statement) {
    return (sql_statement){.text = statement,
                           {sql_name(entry_name(entry)), sql_integer(entry->info.epoch), sql_integer(n->id)}};
}

enum { RECORD_REVISION, RECORD_BYTES, RECORD_NEEDS, RECORD_BODIES, RECORD_TICK, RECORD_VALUES };
// A record's revision, its bytes, the hashes of the blobs that it refers to, and its world's bodies and tick.
void sql_record_values(const stored_record *r, sql_value out[RECORD_VALUES]);

// Reads a world into a new entry, unless the claim has changed or its records are gone: then it gives no_world.
world_entry *records_load(node *n, text name, int64_t claim, failure *why);

// Makes a snapshot of a world, which is locked only for as long as it takes to copy, and uploads its blobs.
// The caller frees the record, also after a failure.
bool records_take_snapshot(node *n, world_entry *entry, stored_record *out, failure *why);
// The statement that puts it in place of the world's earlier records.
sql_statement records_put_snapshot(const node *n, const world_entry *entry, const stored_record *snapshot);
// The same for its history, which the next owner takes away.
sql_statement records_put_history(const node *n, const world_entry *entry, const stored_record *history);
// Takes a snapshot and puts it.
bool records_store_snapshot(node *n, world_entry *entry, failure *why);

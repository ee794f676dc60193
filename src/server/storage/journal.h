// What ties a served world to its records, whichever database holds them: making them, and compacting them.
#pragma once

#include "server/service/service.h"
#include "server/storage/store.h"

// A store, and the thread that makes its snapshots.
typedef struct {
    store *store;
    pool *compactor;
} storage;

// Takes over the backend, also when it fails.
bool storage_start(storage *s, store_backend *backend, counters *tally, failure *why);
void storage_stop(storage *s);

// An entry's `persistence_state`.
typedef struct {
    // For the compactor, which has the task, and a reference to the entry, while a snapshot is pending.
    task task;
    store *store;
    world_entry *entry;
    _Atomic(struct pending_snapshot *) pending;
    atomic_int compactions; // Pending or under way.

    _Atomic int64_t claim;

    // Under the write lock.
    size_t backlog;    // What the changes since the snapshot cost a restart, in bytes.
    uint64_t released; // world_released_bytes at the snapshot.
    bool outdated;     // The snapshot has an older format.
} journal;

static inline journal *journal_of(const world_entry *entry) {
    return entry->persistence_state;
}

bool journal_attach(world_entry *entry, failure *why);
// An entry with a journal, for a world that was read back. It takes over the world, also when it fails.
world_entry *journal_restore(text name, world *w, const replay *from, int64_t claim, failure *why);

// These want the world's write lock. The caller ends the record with record_free.
bool journal_snapshot(const world_entry *entry, stored_record *out, failure *why);
bool journal_history(const world_entry *entry, stored_record *out, failure *why);
// The write that stores the open transaction.
bool journal_changes(const world_entry *entry, store_write *out, failure *why);

// Under the write lock, after world_keep. Starts writing a new snapshot if the changes outweigh the old one,
// or if the world has just been copied.
void journal_compact_if_due(storage *s, world_entry *entry);

// Turns the outcome of a write into the client's error, and logs it. True for STORE_DONE.
bool journal_outcome(text name, const store_write *write, failure *why);

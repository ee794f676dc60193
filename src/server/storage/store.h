// Where records are kept: one thread that writes them to a database, in the order submitted.
//
// Whatever arrives during one commit goes into the next (group commit). If a group fails, its writes are tried one
// by one, so that a world which does not fit on the disk fails alone.
//
// No commit is long. Blobs go ahead of their record in small lots, and what is no longer needed is deleted in small
// steps, so the writes of other worlds get their turn in between.
#pragma once

#include "engine/base/text.h"
#include "server/storage/record.h"

typedef enum {
    STORE_CREATE,  // A snapshot, in place of any world of that name. A cluster creates through its directory instead.
    STORE_APPEND,  // The changes that lead to the next revision.
    STORE_COMPACT, // A snapshot, in place of the records up to its revision.
    STORE_DROP,
    STORE_FIND_BLOBS, // As a blob_sink's `find`.
    STORE_PUT_BLOBS,  // As its `put`.
} store_action;

typedef enum {
    STORE_DONE,
    STORE_FAILED,      // The database refused it, and nothing changed.
    STORE_UNREACHABLE, // It was never sent.
    STORE_UNKNOWN,     // It was sent, and no answer came.
    STORE_SUPERSEDED,  // The claim is void: the world was dropped, replaced or taken over. Nothing changed.
    STORE_INCOMPLETE,  // It needs a blob that the database lacks. Nothing changed.
    STORE_NO_MEMORY,   // Its blobs could not be encoded. Nothing changed.
} store_outcome;

typedef struct store_write {
    store_action action;
    // The right to write one stored world. Never 0, and never used again. STORE_CREATE sets it.
    int64_t claim;
    text name;            // For STORE_CREATE.
    stored_record record; // Stays the caller's.

    // For finding and putting blobs.
    const blob *blobs;
    size_t blob_count;
    bool *found;
    uint64_t upload; // Which one they are part of. Uploads are numbered from 1, as they begin.

    store_outcome outcome;
    char problem[200];

    bool finished;
    struct store_write *next;
} store_write;

typedef struct store_backend {
    // Makes one transaction of a list of writes and sets each outcome. Called on the store's thread only.
    void (*commit)(struct store_backend *backend, store_write *group);
    void (*close)(struct store_backend *backend);
} store_backend;

// For backends: gives a whole group the same outcome.
void store_set_outcome(store_write *group, store_outcome outcome, const char *problem);

typedef struct store store;

// Told of each commit, on the store's thread.
typedef void store_observer(void *context, const store_write *group, int64_t nanoseconds);

// Takes over the backend, also when it fails for lack of memory or threads.
store *store_start(store_backend *backend, store_observer *observe, void *context);
// Deletes a little of what nothing needs, and returns whether there is more. It must leave the blobs that were found or
// put by `oldest_upload` or a later one.
typedef bool store_tidier(store_backend *backend, uint64_t oldest_upload);
// From now on the store's thread calls `tidy` between commits, whenever there may be something to delete.
void store_keep_tidy(store *s, store_tidier *tidy);
// Finishes what was submitted, and closes the backend.
void store_stop(store *s);

// The write must stay in place until store_wait has returned true for it.
void store_submit(store *s, store_write *write);
// Waits until a time by clock_now at most, or CLOCK_NEVER. False if the write is still under way.
bool store_wait(store *s, const store_write *write, int64_t deadline);
// Submits and waits.
store_outcome store_run(store *s, store_write *write);
// The same, but if the record needs blobs that the database lacks, it uploads them and tries again.
store_outcome store_save(store *s, store_write *write);
// Waits until the backend has nothing left to tidy, or until the deadline.
void store_wait_until_tidy(store *s, int64_t deadline);

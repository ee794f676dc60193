// Durable worlds in a directory: one SQLite file, worlds.db, which one process holds at a time.
#pragma once

#include "engine/base/error.h"
#include "server/storage/store.h"

typedef struct {
    text name;
    int64_t claim;
    world *world; // Passes to the visitor.
    const replay *replay;
} stored_world;

typedef bool stored_world_visitor(void *context, const stored_world *found, failure *why);

// Makes the directory and the file if they are missing, and loads every world with the `simd` and `seed` of
// `settings`. It refuses a directory in use, a damaged file and a newer format, and then has written nothing.
store_backend *sqlite_open(const char *directory, const world_settings *settings, stored_world_visitor *visit,
                           void *context, failure *why);

store_tidier sqlite_tidy;

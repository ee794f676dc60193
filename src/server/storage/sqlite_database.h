// What the files of the SQLite backend share.
#pragma once

#include "server/storage/store.h"

#include <sqlite3.h>

// "clld", in the header of the file.
#define SQLITE_APPLICATION "1668050020"

enum { SQLITE_STATEMENTS = 7 };

typedef struct {
    store_backend backend;
    int directory; // Holds the lock.
    bool had_log, has_reserve;
    sqlite3 *connection;
    sqlite3_stmt *statements[SQLITE_STATEMENTS];
} sqlite_database;

// Prepares the statements of sqlite_commit.
bool sqlite_prepare(sqlite_database *d);
void sqlite_commit(store_backend *backend, store_write *group);
// False if the write-ahead log is damaged in a way that no crash can cause.
bool sqlite_log_is_sound(int directory, const char *name);
// The connection's latest error, with the system's reason where there is one.
const char *sqlite_problem(sqlite3 *connection, char *out, size_t capacity);

// These do what they can, and nothing depends on their success.
void sqlite_hold_reserve(sqlite_database *d);
// False if there was none.
bool sqlite_release_reserve(sqlite_database *d);
void sqlite_empty_log(sqlite_database *d);
// Cuts unused pages off the file: all of them if `fully`, and otherwise only when they are most of it.
void sqlite_shrink(sqlite_database *d, bool fully);

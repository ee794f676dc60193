// What opening the file (sqlite_open.c) and writing to it (sqlite_commit.c) share.
#pragma once

#include "store/store.h"

#include <sqlite3.h>

// "clld", in the header of the file.
#define SQLITE_APPLICATION "1668050020"

enum { SQLITE_STATEMENTS = 7 };

typedef struct {
    store_backend backend;
    int directory; // Holds the lock.
    bool had_log;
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

// What the files of the SQLite backend share.
#pragma once

#include "server/storage/store.h"

#include <sqlite3.h>

// "clld", in the header of the file.
#define SQLITE_APPLICATION "1668050020"
enum { SQLITE_FORMAT_VERSION = 2 };

typedef enum {
    FIND_WORLD,
    ADD_WORLD,
    ADVANCE_WORLD,
    CHECK_WORLD,
    DELETE_WORLD,
    ADD_RECORD,
    ADD_RECORD_NEED,
    DELETE_RECORD,
    MARK_OBSOLETE,
    NEXT_OBSOLETE,
    NEXT_OBSOLETE_RECORD,
    UNMARK_OBSOLETE,
    HAS_BLOB,
    GET_BLOB,
    COUNT_BLOB_USERS,
    ADD_BLOB,
    ADD_BLOB_NEED,
    DELETE_BLOB,
    MARK_BLOB,
    NEXT_MARKED_BLOB,
    UNMARK_BLOB,
    SQLITE_STATEMENTS
} sqlite_statement;

typedef struct {
    store_backend backend;
    int directory; // Holds the lock.
    bool had_log, has_reserve;
    bool shrinking; // Tidying has begun to cut unused pages off the file.
    sqlite3 *connection;
    sqlite3_stmt *statements[SQLITE_STATEMENTS];
} sqlite_database;

// Format version 1, and the steps from there to 2.
extern const char sqlite_schema[], sqlite_upgrade[];

// A statement's parameters, as far as it takes them.
typedef struct {
    int64_t id, number;    // ?1 and ?2
    const blob_hash *hash; // ?3
    text bytes;            // ?4
} sqlite_parameters;

// The first row that it gives.
typedef struct {
    bool found;
    int64_t first, second; // Its first two columns, as numbers.
    buffer *bytes;         // Optional, and set by the caller: its third column is appended to this.
} sqlite_row;

bool sqlite_prepare(sqlite_database *d);
// `row` may be NULL.
bool sqlite_run(sqlite_database *d, sqlite_statement which, sqlite_parameters p, sqlite_row *row);
bool sqlite_execute(sqlite_database *d, const char *statements);
// After a failure within a transaction.
void sqlite_roll_back(sqlite_database *d);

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

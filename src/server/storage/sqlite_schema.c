// The tables of worlds.db, and the statements on them.
#include "server/storage/sqlite_database.h"

#include <stdio.h>
#include <string.h>

// AUTOINCREMENT, because an id is a claim and must not come back. `revision` tells if a world's last records are lost.
const char sqlite_schema[] = "PRAGMA auto_vacuum = INCREMENTAL;"
                             "PRAGMA journal_mode = OFF;"
                             "PRAGMA application_id = " SQLITE_APPLICATION ";"
                             "CREATE TABLE worlds (id INTEGER PRIMARY KEY AUTOINCREMENT, name BLOB NOT NULL UNIQUE,"
                             "                     revision INTEGER NOT NULL);"
                             "CREATE TABLE records (world INTEGER NOT NULL, revision INTEGER NOT NULL,"
                             "                      data BLOB NOT NULL, PRIMARY KEY (world, revision));";

// Deleting much at once would keep other worlds' writes waiting. So a commit only lists what can go, and tidying
// deletes it in steps. The lists are in the file, so a crash neither loses space nor frees what is in use.
//
// obsolete      A world's records below a revision: a snapshot has replaced them, or the world was dropped.
// marked_blobs  Blobs that are new or have lost a user, and go if nothing needs them. `upload` is the latest upload
//               that counts on the blob, which keeps it until that has ended.
const char sqlite_upgrade[] =
    "CREATE TABLE blobs (hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);"
    "CREATE TABLE blob_needs (blob BLOB, needed BLOB, PRIMARY KEY (blob, needed)) WITHOUT ROWID;"
    "CREATE INDEX blob_users ON blob_needs (needed);"
    "CREATE TABLE record_needs (world INTEGER, revision INTEGER, needed BLOB, PRIMARY KEY (world, revision, needed))"
    "  WITHOUT ROWID;"
    "CREATE INDEX record_users ON record_needs (needed);"
    "CREATE TABLE obsolete (world INTEGER PRIMARY KEY, below INTEGER NOT NULL);"
    "CREATE TABLE marked_blobs (hash BLOB PRIMARY KEY, upload INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX marked_blobs_by_upload ON marked_blobs (upload);"
    "CREATE TRIGGER record_deleted AFTER DELETE ON records BEGIN"
    "  INSERT OR IGNORE INTO marked_blobs"
    "    SELECT needed, 0 FROM record_needs WHERE world = old.world AND revision = old.revision;"
    "  DELETE FROM record_needs WHERE world = old.world AND revision = old.revision;"
    "END;"
    "CREATE TRIGGER blob_deleted AFTER DELETE ON blobs BEGIN"
    "  INSERT OR IGNORE INTO marked_blobs SELECT needed, 0 FROM blob_needs WHERE blob = old.hash;"
    "  DELETE FROM blob_needs WHERE blob = old.hash;"
    "END;"
    "PRAGMA user_version = 2;";

static const char *const statement_text[SQLITE_STATEMENTS] = {
    [FIND_WORLD] = "SELECT id FROM worlds WHERE name = ?4",
    [ADD_WORLD] = "INSERT INTO worlds (name, revision) VALUES (?4, ?2)",
    [ADVANCE_WORLD] = "UPDATE worlds SET revision = ?2 WHERE id = ?1 AND revision = ?2 - 1",
    [CHECK_WORLD] = ("SELECT 1 FROM worlds JOIN records ON world = id WHERE id = ?1 AND records.revision = ?2"
                     " AND ?2 >= coalesce((SELECT below FROM obsolete WHERE obsolete.world = ?1), 0)"),
    [DELETE_WORLD] = "DELETE FROM worlds WHERE id = ?1",
    [ADD_RECORD] = "INSERT INTO records (world, revision, data) VALUES (?1, ?2, ?4)",
    [ADD_RECORD_NEED] = "INSERT OR IGNORE INTO record_needs VALUES (?1, ?2, ?3)",
    [DELETE_RECORD] = "DELETE FROM records WHERE world = ?1 AND revision = ?2",
    [MARK_OBSOLETE] = "INSERT OR REPLACE INTO obsolete VALUES (?1, ?2)",
    [NEXT_OBSOLETE] = "SELECT world, below FROM obsolete LIMIT 1",
    [NEXT_OBSOLETE_RECORD] = "SELECT revision, length(data) FROM records WHERE world = ?1 AND revision < ?2 LIMIT 1",
    [UNMARK_OBSOLETE] = "DELETE FROM obsolete WHERE world = ?1",
    [HAS_BLOB] = "SELECT length(data) FROM blobs WHERE hash = ?3",
    [GET_BLOB] = "SELECT 0, 0, data FROM blobs WHERE hash = ?3",
    // Up to 2.
    [COUNT_BLOB_USERS] = ("SELECT count(*) FROM (SELECT 1 FROM record_needs WHERE needed = ?3"
                          "                      UNION ALL SELECT 1 FROM blob_needs WHERE needed = ?3 LIMIT 2)"),
    [ADD_BLOB] = "INSERT OR IGNORE INTO blobs VALUES (?3, ?4)",
    [ADD_BLOB_NEED] = "INSERT OR IGNORE INTO blob_needs VALUES (?4, ?3)",
    [DELETE_BLOB] = "DELETE FROM blobs WHERE hash = ?3",
    [MARK_BLOB] = "INSERT INTO marked_blobs VALUES (?3, ?2) ON CONFLICT (hash) DO UPDATE SET upload = max(upload, ?2)",
    [NEXT_MARKED_BLOB] = "SELECT 0, 0, hash FROM marked_blobs WHERE upload < ?2 LIMIT 1",
    [UNMARK_BLOB] = "DELETE FROM marked_blobs WHERE hash = ?3",
};

bool sqlite_prepare(sqlite_database *d) {
    for (int i = 0; i < SQLITE_STATEMENTS; i++)
        if (sqlite3_prepare_v2(d->connection, statement_text[i], -1, &d->statements[i], NULL) != SQLITE_OK)
            return false;
    return true;
}

bool sqlite_run(sqlite_database *d, sqlite_statement which, sqlite_parameters p, sqlite_row *row) {
    sqlite3_stmt *statement = d->statements[which];
    int count = sqlite3_bind_parameter_count(statement);
    if (count >= 1)
        sqlite3_bind_int64(statement, 1, p.id);
    if (count >= 2)
        sqlite3_bind_int64(statement, 2, p.number);
    if (count >= 3)
        sqlite3_bind_blob(statement, 3, p.hash, sizeof *p.hash, SQLITE_STATIC);
    if (count >= 4 && sqlite3_bind_blob64(statement, 4, p.bytes.data, p.bytes.size, SQLITE_STATIC) != SQLITE_OK)
        return false;
    int code = sqlite3_step(statement);
    if (row && (row->found = code == SQLITE_ROW)) {
        row->first = sqlite3_column_int64(statement, 0);
        row->second = sqlite3_column_count(statement) > 1 ? sqlite3_column_int64(statement, 1) : 0;
        const void *bytes = row->bytes ? sqlite3_column_blob(statement, 2) : NULL;
        if (bytes)
            buffer_append(row->bytes, bytes, (size_t)sqlite3_column_bytes(statement, 2));
    }
    return sqlite3_reset(statement) == SQLITE_OK && (code == SQLITE_ROW || code == SQLITE_DONE);
}

bool sqlite_execute(sqlite_database *d, const char *statements) {
    return sqlite3_exec(d->connection, statements, NULL, NULL, NULL) == SQLITE_OK;
}

const char *sqlite_problem(sqlite3 *connection, char *out, size_t capacity) {
    int code = sqlite3_errcode(connection) & 0xff, cause = sqlite3_system_errno(connection);
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        snprintf(out, capacity, "%s (%s)", sqlite3_errmsg(connection), strerror(cause));
    else
        snprintf(out, capacity, "%s", sqlite3_errmsg(connection));
    return out;
}

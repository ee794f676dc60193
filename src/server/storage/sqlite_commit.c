#include "server/storage/sqlite_database.h"

#include <stdio.h>
#include <string.h>

enum { FIND_WORLD, ADD_WORLD, ADVANCE_WORLD, TOUCH_WORLD, DELETE_WORLD, ADD_RECORD, DELETE_RECORDS };

// Every statement is given ?1 the world's id, ?2 a revision and ?3 bytes, as far as it takes them.
static const char *const statement_text[SQLITE_STATEMENTS] = {
    [FIND_WORLD] = "SELECT id FROM worlds WHERE name = ?3",
    [ADD_WORLD] = "INSERT INTO worlds (name, revision) VALUES (?3, ?2)",
    [ADVANCE_WORLD] = "UPDATE worlds SET revision = ?2 WHERE id = ?1 AND revision = ?2 - 1",
    [TOUCH_WORLD] = "UPDATE worlds SET revision = revision WHERE id = ?1 AND revision >= ?2",
    [DELETE_WORLD] = "DELETE FROM worlds WHERE id = ?1",
    [ADD_RECORD] = "INSERT INTO records (world, revision, data) VALUES (?1, ?2, ?3)",
    [DELETE_RECORDS] = "DELETE FROM records WHERE world = ?1 AND revision <= ?2",
};

bool sqlite_prepare(sqlite_database *d) {
    for (int i = 0; i < SQLITE_STATEMENTS; i++)
        if (sqlite3_prepare_v2(d->connection, statement_text[i], -1, &d->statements[i], NULL) != SQLITE_OK)
            return false;
    return true;
}

const char *sqlite_problem(sqlite3 *connection, char *out, size_t capacity) {
    int code = sqlite3_errcode(connection) & 0xff, cause = sqlite3_system_errno(connection);
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        snprintf(out, capacity, "%s (%s)", sqlite3_errmsg(connection), strerror(cause));
    else
        snprintf(out, capacity, "%s", sqlite3_errmsg(connection));
    return out;
}

// A row's first column, if the statement gives a row, replaces *id.
static bool run_with(sqlite_database *d, int which, int64_t *id, uint64_t revision, const void *bytes, size_t size) {
    sqlite3_stmt *statement = d->statements[which];
    int parameters = sqlite3_bind_parameter_count(statement);
    sqlite3_bind_int64(statement, 1, *id);
    if (parameters >= 2)
        sqlite3_bind_int64(statement, 2, (int64_t)revision);
    if (parameters >= 3 && sqlite3_bind_blob64(statement, 3, bytes, size, SQLITE_STATIC) != SQLITE_OK)
        return false;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        *id = sqlite3_column_int64(statement, 0);
    return sqlite3_reset(statement) == SQLITE_OK && (code == SQLITE_ROW || code == SQLITE_DONE);
}

static bool run(sqlite_database *d, int which, store_write *w) {
    return run_with(d, which, &w->claim, w->record.head.revision, w->record.data, w->record.size);
}

static bool delete_world(sqlite_database *d, int64_t id) {
    return run_with(d, DELETE_RECORDS, &id, INT64_MAX, NULL, 0) && run_with(d, DELETE_WORLD, &id, 0, NULL, 0);
}

static bool create_world(sqlite_database *d, store_write *w) {
    int64_t old = 0;
    if (!run_with(d, FIND_WORLD, &old, 0, w->name.data, w->name.size) || (old && !delete_world(d, old)) ||
        !run_with(d, ADD_WORLD, &old, w->record.head.revision, w->name.data, w->name.size))
        return false;
    w->claim = sqlite3_last_insert_rowid(d->connection);
    return run(d, ADD_RECORD, w);
}

static bool apply(sqlite_database *d, store_write *w) {
    w->outcome = STORE_DONE;
    if (w->action == STORE_CREATE)
        return create_world(d, w);
    if (w->action == STORE_DROP)
        return delete_world(d, w->claim);
    if (!run(d, w->action == STORE_APPEND ? ADVANCE_WORLD : TOUCH_WORLD, w))
        return false;
    if (sqlite3_changes(d->connection) == 0) {
        w->outcome = STORE_SUPERSEDED;
        snprintf(w->problem, sizeof w->problem, "the world is no longer stored");
        return true;
    }
    return (w->action == STORE_APPEND || run(d, DELETE_RECORDS, w)) && run(d, ADD_RECORD, w);
}

static bool execute(sqlite_database *d, const char *statement) {
    return sqlite3_exec(d->connection, statement, NULL, NULL, NULL) == SQLITE_OK;
}

static void recover(sqlite_database *d) {
    bool unsynced = sqlite3_extended_errcode(d->connection) == SQLITE_IOERR_FSYNC;
    if (!sqlite3_get_autocommit(d->connection))
        execute(d, "ROLLBACK");
    // A commit whose sync failed may lie whole in the log, where a restart would find it. The next one overwrites it.
    if (unsynced)
        execute(d, "PRAGMA application_id = " SQLITE_APPLICATION);
    // On a full disk the log's own space is the only room there is: this frees it for reuse.
    sqlite_empty_log(d);
}

static bool transact(sqlite_database *d, store_write *group) {
    bool good = execute(d, "BEGIN IMMEDIATE");
    for (store_write *w = group; good && w; w = w->next)
        good = apply(d, w);
    if (good && execute(d, "COMMIT"))
        return true;
    char problem[sizeof group->problem];
    store_set_outcome(group, STORE_FAILED, sqlite_problem(d->connection, problem, sizeof problem));
    recover(d);
    return false;
}

void sqlite_commit(store_backend *backend, store_write *group) {
    sqlite_database *d = (sqlite_database *)backend;
    bool frees = false, drops = false;
    for (const store_write *w = group; w; w = w->next) {
        frees |= w->action != STORE_APPEND;
        drops |= w->action == STORE_DROP;
    }
    bool done = transact(d, group);
    if (!done && drops && !group->next && sqlite_release_reserve(d)) {
        sqlite_empty_log(d);
        done = transact(d, group);
    }
    if (done && frees)
        sqlite_shrink(d, drops && !d->has_reserve);
    if (drops && !d->has_reserve)
        sqlite_hold_reserve(d);
}

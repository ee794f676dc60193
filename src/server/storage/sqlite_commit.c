// A group of writes as one transaction. Each function returns false if the database failed, which ends the group. A
// write that is merely refused gets its own outcome, before it has changed anything that matters.
#include "server/storage/sqlite_database.h"

#include <stdio.h>

static void refuse(store_write *w, store_outcome outcome, const char *problem) {
    w->outcome = outcome;
    snprintf(w->problem, sizeof w->problem, "%s", problem);
}

static bool check_needs(sqlite_database *d, store_write *w, const blob_hash *needs, size_t count) {
    sqlite_row row = {.found = true};
    for (size_t i = 0; i < count && row.found; i++)
        if (!sqlite_run(d, HAS_BLOB, (sqlite_parameters){.hash = needs + i}, &row))
            return false;
    if (!row.found)
        refuse(w, STORE_INCOMPLETE, "a blob that it needs is missing");
    return true;
}

static bool keep_for_upload(sqlite_database *d, const store_write *w, const blob *b) {
    return sqlite_run(d, MARK_BLOB, (sqlite_parameters){.number = (int64_t)w->upload, .hash = &b->hash}, NULL);
}

static bool find_blobs(sqlite_database *d, store_write *w) {
    for (size_t i = 0; i < w->blob_count; i++) {
        sqlite_row row = {0};
        if (!sqlite_run(d, HAS_BLOB, (sqlite_parameters){.hash = &w->blobs[i].hash}, &row) ||
            (row.found && !keep_for_upload(d, w, w->blobs + i)))
            return false;
        w->found[i] = row.found;
    }
    return true;
}

static bool put_blob(sqlite_database *d, store_write *w, const blob *b) {
    if (!check_needs(d, w, b->needs, b->need_count))
        return false;
    if (w->outcome != STORE_DONE)
        return true;
    text data = {(const char *)b->data, b->size}, user = {(const char *)&b->hash, sizeof b->hash};
    bool good = sqlite_run(d, ADD_BLOB, (sqlite_parameters){.hash = &b->hash, .bytes = data}, NULL);
    for (size_t i = 0; good && i < b->need_count; i++)
        good = sqlite_run(d, ADD_BLOB_NEED, (sqlite_parameters){.hash = b->needs + i, .bytes = user}, NULL);
    return good && keep_for_upload(d, w, b);
}

static bool put_blobs(sqlite_database *d, store_write *w) {
    bool good = true;
    for (size_t i = 0; good && i < w->blob_count && w->outcome == STORE_DONE; i++)
        good = put_blob(d, w, w->blobs + i);
    return good;
}

static sqlite_parameters place_of(const store_write *w) {
    return (sqlite_parameters){
        w->claim, (int64_t)w->record.head.revision, NULL, {(const char *)w->record.data, w->record.size}};
}

static bool add_record(sqlite_database *d, const store_write *w) {
    sqlite_parameters p = place_of(w);
    bool good = sqlite_run(d, ADD_RECORD, p, NULL);
    for (size_t i = 0; good && i < w->record.need_count; i++) {
        p.hash = w->record.needs + i;
        good = sqlite_run(d, ADD_RECORD_NEED, p, NULL);
    }
    return good;
}

static bool delete_world(sqlite_database *d, int64_t id) {
    sqlite_parameters all_records = {.id = id, .number = INT64_MAX};
    return sqlite_run(d, MARK_OBSOLETE, all_records, NULL) && sqlite_run(d, DELETE_WORLD, all_records, NULL);
}

static bool create_world(sqlite_database *d, store_write *w) {
    sqlite_parameters named = {.number = (int64_t)w->record.head.revision, .bytes = w->name};
    sqlite_row old = {0};
    if (!sqlite_run(d, FIND_WORLD, named, &old) || (old.found && !delete_world(d, old.first)) ||
        !sqlite_run(d, ADD_WORLD, named, NULL))
        return false;
    w->claim = sqlite3_last_insert_rowid(d->connection);
    return add_record(d, w);
}

static bool supersede(store_write *w) {
    refuse(w, STORE_SUPERSEDED, "the world is no longer stored");
    return true;
}

static bool append(sqlite_database *d, store_write *w) {
    return sqlite_run(d, ADVANCE_WORLD, place_of(w), NULL) &&
           (sqlite3_changes(d->connection) ? add_record(d, w) : supersede(w));
}

static bool compact(sqlite_database *d, store_write *w) {
    sqlite_row row = {0};
    if (!sqlite_run(d, CHECK_WORLD, place_of(w), &row))
        return false;
    if (!row.found)
        return supersede(w);
    return sqlite_run(d, MARK_OBSOLETE, place_of(w), NULL) && sqlite_run(d, DELETE_RECORD, place_of(w), NULL) &&
           add_record(d, w);
}

static bool drop(sqlite_database *d, store_write *w) {
    return delete_world(d, w->claim);
}

static bool apply(sqlite_database *d, store_write *w) {
    static bool (*const actions[])(sqlite_database *, store_write *) = {
        [STORE_CREATE] = create_world, [STORE_APPEND] = append,         [STORE_COMPACT] = compact,
        [STORE_DROP] = drop,           [STORE_FIND_BLOBS] = find_blobs, [STORE_PUT_BLOBS] = put_blobs};
    w->outcome = STORE_DONE;
    return check_needs(d, w, w->record.needs, w->record.need_count) &&
           (w->outcome != STORE_DONE || actions[w->action](d, w));
}

void sqlite_roll_back(sqlite_database *d) {
    bool unsynced = sqlite3_extended_errcode(d->connection) == SQLITE_IOERR_FSYNC;
    if (!sqlite3_get_autocommit(d->connection))
        sqlite_execute(d, "ROLLBACK");
    // A commit whose sync failed may lie whole in the log, where a restart would find it. The next one overwrites it.
    if (unsynced)
        sqlite_execute(d, "PRAGMA application_id = " SQLITE_APPLICATION);
    // On a full disk the log's own space is the only room there is: this frees it for reuse.
    sqlite_empty_log(d);
}

static bool transact(sqlite_database *d, store_write *group) {
    bool good = sqlite_execute(d, "BEGIN IMMEDIATE");
    for (store_write *w = group; good && w; w = w->next)
        good = apply(d, w);
    if (good && sqlite_execute(d, "COMMIT"))
        return true;
    char problem[sizeof group->problem];
    store_set_outcome(group, STORE_FAILED, sqlite_problem(d->connection, problem, sizeof problem));
    sqlite_roll_back(d);
    return false;
}

void sqlite_commit(store_backend *backend, store_write *group) {
    sqlite_database *d = (sqlite_database *)backend;
    if (!transact(d, group) && group->action == STORE_DROP && !group->next && sqlite_release_reserve(d)) {
        sqlite_empty_log(d);
        transact(d, group);
    }
}

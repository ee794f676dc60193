// Deleting what nothing needs, giving its space back to the file system, and keeping a little in reserve: on a full
// disk even a drop needs room.
#include "server/storage/sqlite.h"
#include "server/storage/sqlite_database.h"

#include <fcntl.h>
#include <unistd.h>

#define RESERVE_NAME "worlds.db-reserve"

// Enough to fold a whole log into the file, which in turn frees the log's space.
enum { RESERVE_BYTES = 6 << 20 };
// Compaction frees pages that the next changes fill again, so some are worth keeping.
enum { SPARE_PAGES = 128, SPARE_PER_USED = 2 };
// One step of tidying deletes about this much, counting each row as a page, and takes a few milliseconds. That is more
// than one commit of an upload adds, so tidying keeps up.
enum { STEP_BYTES = 2 << 20, ROW_BYTES = 4096 };

void sqlite_hold_reserve(sqlite_database *d) {
    int file = openat(d->directory, RESERVE_NAME, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    d->has_reserve = file >= 0 && posix_fallocate(file, 0, RESERVE_BYTES) == 0;
    if (file >= 0)
        close(file);
    if (!d->has_reserve)
        unlinkat(d->directory, RESERVE_NAME, 0);
}

bool sqlite_release_reserve(sqlite_database *d) {
    bool released = d->has_reserve && unlinkat(d->directory, RESERVE_NAME, 0) == 0;
    d->has_reserve = false;
    return released;
}

void sqlite_empty_log(sqlite_database *d) {
    sqlite3_wal_checkpoint_v2(d->connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
}

static int64_t count_pages(sqlite_database *d, const char *pragma) {
    sqlite3_stmt *statement;
    int64_t count = 0;
    if (sqlite3_prepare_v2(d->connection, pragma, -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        count = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return count;
}

// In steps, since every page that moves goes through the log. False if nothing is left to do.
static bool shrink_a_step(sqlite_database *d) {
    int64_t spare = count_pages(d, "PRAGMA freelist_count"), used = count_pages(d, "PRAGMA page_count") - spare;
    d->shrinking = spare > 0 && (d->shrinking || !d->has_reserve || spare > SPARE_PAGES + SPARE_PER_USED * used) &&
                   sqlite_execute(d, "PRAGMA incremental_vacuum(256)");
    return d->shrinking;
}

// Each of these two adds to `deleted` if it found work, and returns false if the database failed.

static bool delete_obsolete_record(sqlite_database *d, int64_t *deleted) {
    sqlite_row range = {0}, next = {0};
    if (!sqlite_run(d, NEXT_OBSOLETE, (sqlite_parameters){0}, &range))
        return false;
    if (!range.found)
        return true;
    if (!sqlite_run(d, NEXT_OBSOLETE_RECORD, (sqlite_parameters){.id = range.first, .number = range.second}, &next))
        return false;
    *deleted += ROW_BYTES + next.second;
    return sqlite_run(d, next.found ? DELETE_RECORD : UNMARK_OBSOLETE,
                      (sqlite_parameters){.id = range.first, .number = next.first}, NULL);
}

static bool delete_unused_blob(sqlite_database *d, uint64_t oldest_upload, int64_t *deleted) {
    buffer hash = {0};
    sqlite_row marked = {.bytes = &hash}, users = {0}, size = {0};
    bool good = sqlite_run(d, NEXT_MARKED_BLOB, (sqlite_parameters){.number = (int64_t)oldest_upload}, &marked);
    if (good && hash.size == sizeof(blob_hash)) {
        sqlite_parameters p = {.hash = (const blob_hash *)hash.data};
        good = sqlite_run(d, UNMARK_BLOB, p, NULL) && sqlite_run(d, COUNT_BLOB_USERS, p, &users) &&
               (users.first || (sqlite_run(d, HAS_BLOB, p, &size) && sqlite_run(d, DELETE_BLOB, p, NULL)));
        *deleted += ROW_BYTES + size.first;
    }
    buffer_free(&hash);
    return good;
}

static bool delete_a_step(sqlite_database *d, uint64_t oldest_upload, int64_t *deleted) {
    bool good = sqlite_execute(d, "BEGIN IMMEDIATE");
    *deleted = 0;
    for (int64_t before = -1; good && *deleted > before && *deleted < STEP_BYTES;) {
        before = *deleted;
        good = delete_obsolete_record(d, deleted) && delete_unused_blob(d, oldest_upload, deleted);
    }
    if (good && sqlite_execute(d, "COMMIT"))
        return true;
    sqlite_roll_back(d);
    return false;
}

bool sqlite_tidy(store_backend *backend, uint64_t oldest_upload) {
    sqlite_database *d = (sqlite_database *)backend;
    int64_t deleted;
    bool good = delete_a_step(d, oldest_upload, &deleted);
    if (!good && sqlite_release_reserve(d)) {
        sqlite_empty_log(d);
        good = delete_a_step(d, oldest_upload, &deleted);
    }
    bool more = good && (deleted >= STEP_BYTES || shrink_a_step(d));
    // Without the reserve the disk is full, and the log must not take what was freed.
    if (!d->has_reserve)
        sqlite_empty_log(d);
    if (!more && !d->has_reserve)
        sqlite_hold_reserve(d);
    return more;
}

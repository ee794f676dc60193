// Giving space back to the file system, and keeping a little in reserve: on a full disk even a drop needs room.
#include "server/storage/sqlite_database.h"

#include <fcntl.h>
#include <unistd.h>

#define RESERVE_NAME "worlds.db-reserve"

// Enough to fold a whole log into the file, which in turn frees the log's space.
enum { RESERVE_BYTES = 6 << 20 };
// Compaction frees pages that the next changes fill again, so some are worth keeping.
enum { SPARE_PAGES = 128, SPARE_PER_USED = 2 };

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

// In steps, since every page that moves goes through the log.
void sqlite_shrink(sqlite_database *d, bool fully) {
    int64_t spare = count_pages(d, "PRAGMA freelist_count"), used = count_pages(d, "PRAGMA page_count") - spare;
    if (!fully && spare <= SPARE_PAGES + SPARE_PER_USED * used)
        return;
    for (; spare > 0; spare -= 512) {
        if (sqlite3_exec(d->connection, "PRAGMA incremental_vacuum(512)", NULL, NULL, NULL) != SQLITE_OK)
            break;
        if (fully)
            sqlite_empty_log(d);
    }
}

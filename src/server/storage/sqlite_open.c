#include "common/system/log.h"
#include "engine/base/memory.h"
#include "engine/base/text.h"
#include "server/storage/sqlite.h"
#include "server/storage/sqlite_database.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "worlds.db"

static const char settings_for_writing[] = "PRAGMA journal_mode = WAL;"
                                           "PRAGMA synchronous = FULL;"
                                           "PRAGMA secure_delete = OFF;"
                                           "PRAGMA journal_size_limit = 4194304;"
                                           // The uploads of the last run have ended.
                                           "UPDATE marked_blobs SET upload = 0 WHERE upload > 0;";

typedef struct {
    sqlite_database *database;
    char path[PATH_MAX];
    const world_settings *settings;
    stored_world_visitor *visit;
    void *context;
    failure *why;
    bool upgraded;
} opening;

static bool fail_system(const opening *o, const char *action, const char *path) {
    return fail(o->why, ERROR_STORAGE, "cannot %s %s: %s", action, path, strerror(errno));
}

static bool fail_damaged(const opening *o, const char *problem) {
    return fail(o->why, ERROR_STORAGE, "%s is damaged, and was left as it is: %s", o->path, problem);
}

static bool fail_sqlite(const opening *o, sqlite3 *connection) {
    char problem[200];
    sqlite_problem(connection, problem, sizeof problem);
    int code = sqlite3_errcode(connection) & 0xff;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return fail_damaged(o, problem);
    if (code == SQLITE_BUSY)
        return fail(o->why, ERROR_STORAGE, "%s is in use by another program", o->path);
    return fail(o->why, ERROR_STORAGE, "cannot open %s: %s", o->path, problem);
}

static bool sync_file(int directory, const char *name) {
    int file = openat(directory, name, O_RDONLY | O_CLOEXEC);
    bool synced = file >= 0 && fsync(file) == 0;
    if (file >= 0)
        close(file);
    return synced;
}

static bool make_directory(const char *path) {
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s/", path);
    for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(part, F_OK) != 0 && mkdir(part, 0700) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

static bool lock_directory(const opening *o, const char *directory) {
    if (!make_directory(directory))
        return fail_system(o, "make the data directory", directory);
    o->database->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (o->database->directory < 0)
        return fail_system(o, "open the data directory", directory);
    if (flock(o->database->directory, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(o->why, ERROR_STORAGE, "the data directory %s is in use by another server", directory);
    return fail_system(o, "lock the data directory", directory);
}

// The file takes its name only once it is whole. So one that is empty or lacks a table was damaged, and is not new.
static bool create_file(const opening *o) {
    char draft[sizeof o->path + 8];
    snprintf(draft, sizeof draft, "%s.new", o->path);
    unlink(draft);
    // SQLite gives its log the mode of this file.
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 || close(file) != 0)
        return fail_system(o, "create", o->path);
    sqlite3 *connection;
    bool made = sqlite3_open(draft, &connection) == SQLITE_OK &&
                sqlite3_exec(connection, sqlite_schema, NULL, NULL, NULL) == SQLITE_OK &&
                sqlite3_exec(connection, sqlite_upgrade, NULL, NULL, NULL) == SQLITE_OK;
    if (!made)
        fail_sqlite(o, connection);
    sqlite3_close(connection);
    int directory = o->database->directory;
    if (made && (!sync_file(AT_FDCWD, draft) || rename(draft, o->path) != 0 || fsync(directory) != 0))
        made = fail_system(o, "create", o->path);
    sync_file(directory, ".."); // For a new directory. Its parent need not be readable.
    unlink(draft);
    return made;
}

// SQLite would take these for a fresh start, and throw the log away.
static bool check_files(const opening *o) {
    struct stat file, log;
    int directory = o->database->directory;
    bool has_log = fstatat(directory, FILE_NAME "-wal", &log, 0) == 0 && log.st_size > 0;
    if (fstatat(directory, FILE_NAME, &file, 0) != 0) {
        if (errno != ENOENT)
            return fail_system(o, "open", o->path);
        return has_log ? fail(o->why, ERROR_STORAGE, "%s is missing, but its log, " FILE_NAME "-wal, is there", o->path)
                       : create_file(o);
    }
    if (file.st_size == 0)
        return fail_damaged(o, "it is empty");
    return !has_log || sqlite_log_is_sound(directory, FILE_NAME "-wal") ||
           fail_damaged(o, "its log, " FILE_NAME "-wal, fails a checksum ahead of later commits");
}

static bool ask(const opening *o, const char *question, char *answer, size_t capacity) {
    sqlite3 *connection = o->database->connection;
    sqlite3_stmt *statement;
    bool answered = sqlite3_prepare_v2(connection, question, -1, &statement, NULL) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_text(statement, 0);
    if (answered)
        snprintf(answer, capacity, "%s", sqlite3_column_text(statement, 0));
    else
        fail_sqlite(o, connection);
    sqlite3_finalize(statement);
    return answered;
}

static bool check_database(opening *o) {
    char answer[200];
    // With one connection that never lets go of the file, the log needs no shared memory.
    if (!ask(o, "PRAGMA locking_mode = EXCLUSIVE", answer, sizeof answer) ||
        !ask(o, "PRAGMA application_id", answer, sizeof answer))
        return false;
    if (strcmp(answer, SQLITE_APPLICATION) != 0)
        return fail(o->why, ERROR_STORAGE, "%s is another program's database", o->path);
    if (!ask(o, "PRAGMA user_version", answer, sizeof answer))
        return false;
    long version = strtol(answer, NULL, 10);
    if (version < 1 || version > SQLITE_FORMAT_VERSION)
        return fail(o->why, ERROR_STORAGE,
                    "%s has format version %s, and this server reads up to version %d: use a newer collided", o->path,
                    answer, SQLITE_FORMAT_VERSION);
    if (!ask(o, "PRAGMA integrity_check(1)", answer, sizeof answer))
        return false;
    if (strcmp(answer, "ok") != 0)
        return fail_damaged(o, quote(text_of(answer)).string);
    // The upgrade is committed only when every world has loaded, so a file that is refused stays as it was.
    o->upgraded = version == 1;
    if (!sqlite_execute(o->database, "BEGIN") || (o->upgraded && !sqlite_execute(o->database, sqlite_upgrade)) ||
        !sqlite_prepare(o->database))
        return fail_sqlite(o, o->database->connection);
    if (!ask(o,
             "SELECT count(*) FROM records"
             " WHERE world NOT IN (SELECT id FROM worlds) AND world NOT IN (SELECT world FROM obsolete)",
             answer, sizeof answer))
        return false;
    return strcmp(answer, "0") == 0 || fail_damaged(o, "some records belong to no world");
}

typedef struct {
    blob_source source;
    sqlite_database *database;
    buffer shared; // Tiers, each with a reference.
} blob_reader;

static bool get_blob(blob_source *source, const blob_hash *hash, buffer *out) {
    sqlite_row row = {.bytes = out};
    return sqlite_run(((blob_reader *)source)->database, GET_BLOB, (sqlite_parameters){.hash = hash}, &row) &&
           row.found;
}

// Or else the first world on a shared tier would thaw it, and the next would build it again.
static void keep_if_shared(blob_source *source, const blob_hash *hash, tier *frozen) {
    blob_reader *reader = (blob_reader *)source;
    sqlite_row users = {0};
    if (sqlite_run(reader->database, COUNT_BLOB_USERS, (sqlite_parameters){.hash = hash}, &users) && users.first > 1 &&
        buffer_reserve(&reader->shared, sizeof frozen))
        buffer_append(&reader->shared, &(tier *){tier_retain(frozen)}, sizeof frozen);
}

static bool load_world(const opening *o, sqlite3_stmt *row, sqlite3_stmt *records, blob_source *blobs) {
    replay r = {.blobs = blobs, .head.settings = *o->settings};
    stored_world found = {
        .claim = sqlite3_column_int64(row, 0), .name.data = sqlite3_column_blob(row, 1), .replay = &r};
    found.name.size = (size_t)sqlite3_column_bytes(row, 1);
    sqlite3_bind_int64(records, 1, found.claim);
    while (sqlite3_step(records) == SQLITE_ROW) {
        const void *data = sqlite3_column_blob(records, 0);
        replay_add(&r, data, (size_t)sqlite3_column_bytes(records, 0));
    }
    found.world = replay_finish(&r, (uint64_t)sqlite3_column_int64(row, 2));
    if (sqlite3_reset(records) != SQLITE_OK) {
        if (found.world)
            world_destroy(found.world);
        return fail_sqlite(o, o->database->connection);
    }
    if (found.world)
        return o->visit(o->context, &found, o->why);
    return fail(o->why, ERROR_STORAGE, "%s%s: cannot load world %s: %s", o->path,
                r.status == RECORD_DAMAGED ? " is damaged, and was left as it is" : "", quote(found.name).string,
                r.problem);
}

static bool load_worlds(const opening *o) {
    sqlite3 *connection = o->database->connection;
    sqlite3_stmt *worlds = NULL, *records = NULL;
    const char *current_records = "SELECT data FROM records WHERE world = ?1"
                                  " AND revision >= coalesce((SELECT below FROM obsolete WHERE world = ?1), 0)"
                                  " ORDER BY revision";
    bool good =
        (sqlite3_prepare_v2(connection, "SELECT id, name, revision FROM worlds", -1, &worlds, NULL) == SQLITE_OK &&
         sqlite3_prepare_v2(connection, current_records, -1, &records, NULL) == SQLITE_OK) ||
        fail_sqlite(o, connection);
    blob_reader blobs = {.source = {get_blob, keep_if_shared}, .database = o->database};
    while (good && sqlite3_step(worlds) == SQLITE_ROW)
        good = load_world(o, worlds, records, &blobs.source);
    for (size_t i = 0; i < blobs.shared.size / sizeof(tier *); i++)
        tier_release(((tier **)blobs.shared.data)[i]);
    buffer_free(&blobs.shared);
    if (good && sqlite3_reset(worlds) != SQLITE_OK)
        good = fail_sqlite(o, connection);
    sqlite3_finalize(worlds);
    sqlite3_finalize(records);
    return good;
}

static bool open_database(opening *o) {
    sqlite_database *d = o->database;
    if (sqlite3_open_v2(o->path, &d->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return fail_sqlite(o, d->connection);
    if (sqlite3_db_readonly(d->connection, "main"))
        return fail(o->why, ERROR_STORAGE, "%s is read-only", o->path);
    // Closing would fold the log into a file that we refuse.
    sqlite3_db_config(d->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (!check_database(o) || !load_worlds(o))
        return false;
    sqlite3_db_config(d->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    // Version 1 let others read its files. A file that belongs to another user keeps its mode.
    fchmodat(d->directory, FILE_NAME, 0600, 0);
    fchmodat(d->directory, FILE_NAME "-wal", 0600, 0);
    if (!sqlite_execute(d, "COMMIT") || !sqlite_execute(d, settings_for_writing))
        return fail_sqlite(o, d->connection);
    if (o->upgraded)
        log_info("upgraded %s to format version %d, which release 1.0.0 cannot open", quote(text_of(o->path)).string,
                 SQLITE_FORMAT_VERSION);
    return true;
}

static void close_database(store_backend *backend) {
    sqlite_database *d = (sqlite_database *)backend;
    for (int i = 0; i < SQLITE_STATEMENTS; i++)
        sqlite3_finalize(d->statements[i]);
    bool opened = d->connection;
    sqlite3_close(d->connection);
    // Merely reading the file makes an empty log.
    struct stat log;
    if (opened && !d->had_log && fstatat(d->directory, FILE_NAME "-wal", &log, 0) == 0 && log.st_size == 0)
        unlinkat(d->directory, FILE_NAME "-wal", 0);
    if (d->directory >= 0)
        close(d->directory);
    memory_free(d);
}

static void release_and_close(store_backend *backend) {
    sqlite_release_reserve((sqlite_database *)backend);
    close_database(backend);
}

store_backend *sqlite_open(const char *directory, const world_settings *settings, stored_world_visitor *visit,
                           void *context, failure *why) {
    opening o = {.settings = settings, .visit = visit, .context = context, .why = why};
    // The "./" keeps SQLite from reading a name that starts with "file:" as a URI.
    const char *prefix = strncmp(directory, "file:", 5) == 0 ? "./" : "";
    if (!*directory || snprintf(o.path, sizeof o.path, "%s%s/" FILE_NAME, prefix, directory) >= (int)sizeof o.path) {
        fail(why, ERROR_STORAGE, "the data directory's name is empty or too long");
        return NULL;
    }
    sqlite_database *d = o.database = memory_alloc(sizeof *d);
    if (!d) {
        fail_no_memory(why);
        return NULL;
    }
    *d = (sqlite_database){.backend = {sqlite_commit, release_and_close}, .directory = -1};
    if (lock_directory(&o, directory) && check_files(&o)) {
        d->had_log = faccessat(d->directory, FILE_NAME "-wal", F_OK, 0) == 0;
        if (open_database(&o)) {
            sqlite_hold_reserve(d);
            return &d->backend;
        }
    }
    close_database(&d->backend);
    return NULL;
}

#include "server/storage/disk.h"

#include "common/system/clock.h"
#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/service/worlds.h"
#include "server/storage/journal.h"
#include "server/storage/sqlite.h"

typedef struct {
    persistence persistence;
    storage storage;
} disk;

static bool write_through(persistence *p, const world_entry *entry, store_write *write, failure *why) {
    store_save(((disk *)p)->storage.store, write);
    record_free(&write->record);
    return journal_outcome(entry_name(entry), write, why);
}

// Whoever drops a world to make room wants the room when the reply comes. A huge one takes longer, and goes on after.
static bool remove_world(persistence *p, world_entry *entry, failure *why) {
    if (!write_through(p, entry, &(store_write){.action = STORE_DROP, .claim = journal_of(entry)->claim}, why))
        return false;
    store_wait_until_tidy(((disk *)p)->storage.store, clock_now() + CLOCK_SECOND);
    return true;
}

static bool install_world(persistence *p, world_entry *entry, world_entry *replaced, failure *why) {
    if (!entry->info.durable)
        return remove_world(p, replaced, why);
    store_write write = {.action = STORE_CREATE, .name = entry_name(entry)};
    if (!journal_attach(entry, why) || !journal_snapshot(entry, &write.record, why) ||
        !write_through(p, entry, &write, why))
        return false;
    journal_of(entry)->claim = write.claim;
    return true;
}

static bool save_batch(persistence *p, world_entry *entry, pending_save **pending, failure *why) {
    (void)pending;
    store_write write;
    return journal_changes(entry, &write, why) && write_through(p, entry, &write, why);
}

static void compact_if_due(persistence *p, world_entry *entry) {
    journal_compact_if_due(&((disk *)p)->storage, entry);
}

static void close_disk(persistence *p) {
    storage_stop(&((disk *)p)->storage);
    memory_free(p);
}

// --max-worlds only stops new worlds: lowering it must not cost any that are stored.
static bool restore_world(void *context, const stored_world *found, failure *why) {
    service *s = context;
    text name = found->name;
    world_entry *entry = journal_restore(name, found->world, found->replay, found->claim, why);
    if (!entry)
        return false;
    name_lock lock;
    registry_lock_name(s->worlds, &lock, name);
    bool has_room = registry_make_room(s->worlds, &lock, SIZE_MAX, why);
    if (has_room)
        registry_install(s->worlds, &lock, entry);
    registry_unlock_name(s->worlds, &lock);
    entry_release(entry);
    return has_room;
}

// Worlds that come back can take a little more memory than they had. Past the limit, none could even be dropped.
static void restore_memory_limit(size_t limit) {
    memory_set_limit(limit);
    if (memory_overdraw())
        log_warning(
            "the stored worlds take %zu MiB, and --max-memory is %zu MiB: no world can grow until some are dropped",
            memory_in_use() >> 20, limit >> 20);
}

// No request is running yet, so no lock is needed.
static bool start_snapshot(void *d, world_entry *entry) {
    compact_if_due(d, entry);
    return true;
}

bool disk_open(service *s, const char *directory, failure *why) {
    int64_t start = clock_now();
    disk *d = memory_alloc(sizeof *d);
    if (!d)
        return fail_no_memory(why);
    d->persistence = (persistence){.install = install_world,
                                   .remove = remove_world,
                                   .save = save_batch,
                                   .changed = compact_if_due,
                                   .close = close_disk};
    world_settings settings = worlds_settings(s, 0, 0, 0);
    memory_set_limit(0);
    store_backend *backend = sqlite_open(directory, &settings, restore_world, s, why);
    restore_memory_limit(s->settings.limits.memory_bytes);
    if (!backend || !storage_start(&d->storage, backend, &s->counters, why)) {
        memory_free(d);
        return false;
    }
    store_keep_tidy(d->storage.store, sqlite_tidy);
    s->persistence = &d->persistence;
    registry_visit(s->worlds, text_of(""), start_snapshot, d);
    log_info("loaded %zu durable worlds from %s in %.3f s", registry_count(s->worlds), quote(text_of(directory)).string,
             (double)(clock_now() - start) / CLOCK_SECOND);
    return true;
}

#include "server/storage/disk.h"

#include "common/system/clock.h"
#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/service/worlds.h"
#include "server/storage/journal.h"
#include "server/storage/sqlite.h"

typedef struct {
    keeper keeper;
    storage storage;
} disk;

static bool write_through(keeper *k, const world_entry *entry, store_write *write, failure *why) {
    store_run(((disk *)k)->storage.store, write);
    memory_free(write->record.data);
    return journal_outcome(entry_name(entry), write, why);
}

static bool remove_world(keeper *k, world_entry *entry, failure *why) {
    return write_through(k, entry, &(store_write){.action = STORE_DROP, .claim = journal_of(entry)->claim}, why);
}

static bool install_world(keeper *k, world_entry *entry, world_entry *replaced, failure *why) {
    if (!entry->info.durable)
        return remove_world(k, replaced, why);
    store_write write = {.action = STORE_CREATE, .name = entry_name(entry)};
    if (!journal_attach(entry, why) || !journal_snapshot(entry, &write.record, why) ||
        !write_through(k, entry, &write, why))
        return false;
    journal_of(entry)->claim = write.claim;
    journal_of(entry)->snapshot_size = write.record.size;
    return true;
}

static bool save_batch(keeper *k, world_entry *entry, const batch_again *again, failure *why) {
    (void)again;
    store_write write;
    return journal_changes(entry, &write, why) && write_through(k, entry, &write, why);
}

static void kept_batch(keeper *k, world_entry *entry) {
    journal_compact_if_due(&((disk *)k)->storage, entry);
}

static void close_disk(keeper *k) {
    storage_stop(&((disk *)k)->storage);
    memory_free(k);
}

// --max-worlds only stops new worlds: lowering it must not cost any that are stored.
static bool restore_world(void *context, const stored_world *found, failure *why) {
    service *s = context;
    text name = found->name;
    world_entry *entry = journal_restore(name, found->world, found->replay, found->claim, why);
    if (!entry)
        return false;
    name_claim claim;
    registry_claim(s->worlds, &claim, name);
    bool has_room = registry_make_room(s->worlds, &claim, SIZE_MAX, why);
    if (has_room)
        registry_install(s->worlds, &claim, entry);
    registry_unclaim(s->worlds, &claim);
    entry_release(entry);
    return has_room;
}

bool disk_open(service *s, const char *directory, failure *why) {
    int64_t start = clock_now();
    disk *d = memory_alloc(sizeof *d);
    if (!d)
        return fail_no_memory(why);
    d->keeper = (keeper){
        .install = install_world, .remove = remove_world, .save = save_batch, .kept = kept_batch, .close = close_disk};
    world_settings settings = worlds_settings(s, 0, 0, 0);
    store_backend *backend = sqlite_open(directory, &settings, restore_world, s, why);
    if (!backend || !storage_start(&d->storage, backend, &s->counters, why)) {
        memory_free(d);
        return false;
    }
    s->keeper = &d->keeper;
    log_info("loaded %zu durable worlds from %s in %.3f s", registry_count(s->worlds), quote(text_of(directory)).string,
             (double)(clock_now() - start) / CLOCK_SECOND);
    return true;
}

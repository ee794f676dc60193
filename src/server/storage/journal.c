#include "server/storage/journal.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

// A record costs more than its bytes to keep and to read, and a removal leaves a dead body in the snapshot.
enum { LEAST_BACKLOG = 256 << 10, RECORD_COST = 64, REMOVAL_COST = 128 };
// About what a body takes in a snapshot.
enum { BODY_COST = 48 };

static void count_commit(void *tally, const store_write *group, int64_t nanoseconds) {
    counters_add(tally, COUNTER(disk_commits), 1);
    counters_add(tally, COUNTER(disk_commit_ns), (uint64_t)nanoseconds);
    if (group->outcome == STORE_FAILED || group->outcome == STORE_UNREACHABLE || group->outcome == STORE_UNKNOWN)
        counters_add(tally, COUNTER(disk_failures), 1);
    for (const store_write *w = group; w; w = w->next) {
        size_t size = w->record.size;
        for (size_t i = 0; w->action == STORE_PUT_BLOBS && i < w->blob_count; i++)
            size += w->blobs[i].size;
        if (w->outcome == STORE_DONE)
            counters_add(tally, COUNTER(disk_bytes), size);
    }
}

bool storage_start(storage *s, store_backend *backend, counters *tally, failure *why) {
    s->store = store_start(backend, count_commit, tally);
    s->compactor = s->store ? pool_create("compactor", 1) : NULL;
    if (s->compactor)
        return true;
    storage_stop(s);
    return fail_no_memory(why);
}

void storage_stop(storage *s) {
    if (s->compactor) {
        pool_drain(s->compactor);
        pool_destroy(s->compactor);
    }
    if (s->store)
        store_stop(s->store);
    *s = (storage){0};
}

bool journal_attach(world_entry *entry, failure *why) {
    journal *j = memory_zeroed(1, sizeof *j);
    if (!j)
        return fail_no_memory(why);
    j->released = world_released_bytes(entry->world);
    entry->persistence_state = j;
    entry->destroy_persistence_state = memory_free;
    return true;
}

world_entry *journal_restore(text name, world *w, const replay *from, int64_t claim, failure *why) {
    const world_head *head = &from->head;
    world_info info = {.ttl = head->ttl, .durable = head->durable, .epoch = head->epoch, .revision = head->revision};
    if (!name.size || name.size > sizeof info.name) {
        world_destroy(w);
        fail(why, ERROR_STORAGE, "the stored world %s has a damaged name", quote(name).string);
        return NULL;
    }
    memcpy(info.name, name.data, info.name_size = name.size);
    world_entry *entry = entry_create(w, &info);
    if (!entry || !journal_attach(entry, why)) {
        entry_release(entry);
        fail_no_memory(why);
        return NULL;
    }
    journal *j = journal_of(entry);
    j->claim = claim;
    j->outdated = from->outdated;
    j->backlog = from->changes_size;
    return entry;
}

static world_head head_of(const world_entry *entry, uint64_t revision) {
    world_head head = {.settings = *world_settings_of(entry->world),
                       .durable = entry->info.durable,
                       .ttl = entry->info.ttl,
                       .epoch = entry->info.epoch,
                       .revision = revision,
                       .bodies = world_body_count(entry->world)};
    head.has_tick = world_latest_tick(entry->world, &head.tick);
    return head;
}

bool journal_snapshot(const world_entry *entry, stored_record *out, failure *why) {
    world_head head = head_of(entry, entry->info.revision);
    tier *frozen;
    *out = (stored_record){0};
    bool made = world_freeze(entry->world, &frozen) && record_snapshot(frozen, &head, out);
    tier_release(frozen);
    return made || fail_no_memory(why);
}

bool journal_history(const world_entry *entry, stored_record *out, failure *why) {
    world_head head = head_of(entry, entry->info.revision);
    return record_history(entry->world, &head, out) || fail_no_memory(why);
}

bool journal_changes(const world_entry *entry, store_write *out, failure *why) {
    journal *j = journal_of(entry);
    world_head head = head_of(entry, entry->info.revision + 1);
    *out = (store_write){.action = STORE_APPEND, .claim = j->claim};
    if (!record_changes(entry->world, &head, &out->record))
        return fail_no_memory(why);
    j->backlog += out->record.size + out->record.chunks.size + RECORD_COST + out->record.removals * REMOVAL_COST;
    return true;
}

// A state of a world that is to become its snapshot.
typedef struct pending_snapshot {
    tier *frozen;
    world_head head;
} pending_snapshot;

static void discard(pending_snapshot *snapshot) {
    tier_release(snapshot->frozen);
    memory_free(snapshot);
}

// If this fails, the records stand as they were, and the next backlog brings another try.
static void compact(task *self) {
    journal *j = (journal *)self;
    world_entry *entry = j->entry;
    store *s = j->store;
    pending_snapshot *snapshot = atomic_exchange(&j->pending, NULL);
    store_write write = {.action = STORE_COMPACT, .claim = j->claim, .outcome = STORE_NO_MEMORY};
    if (record_snapshot(snapshot->frozen, &snapshot->head, &write.record))
        store_save(s, &write);
    if (write.outcome != STORE_DONE && write.outcome != STORE_SUPERSEDED)
        log_warning("cannot compact world %s: %s", quote(entry_name(entry)).string,
                    write.outcome == STORE_NO_MEMORY ? "out of memory" : write.problem);
    record_free(&write.record);
    discard(snapshot);
    j->compactions--;
    entry_release(entry);
}

static bool is_due(const journal *j, const world *w) {
    // A copy shares this state in memory. Unless the snapshot has it too, they would not share it after a restart.
    tier *frozen;
    if (j->outdated || (world_is_frozen(w, &frozen) && frozen && !content_hash((content){.tier = frozen})))
        return true;
    size_t backlog = j->backlog + (world_released_bytes(w) - j->released);
    return backlog >= LEAST_BACKLOG && backlog >= world_body_count(w) * BODY_COST && !j->compactions;
}

void journal_compact_if_due(storage *s, world_entry *entry) {
    journal *j = journal_of(entry);
    pending_snapshot *snapshot = is_due(j, entry->world) ? memory_alloc(sizeof *snapshot) : NULL;
    if (!snapshot || !world_freeze(entry->world, &snapshot->frozen)) {
        memory_free(snapshot);
        return;
    }
    snapshot->head = head_of(entry, entry->info.revision);
    j->backlog = 0;
    j->released = world_released_bytes(entry->world);
    j->outdated = false;
    // A snapshot that has not been begun gives way to this one.
    pending_snapshot *overtaken = atomic_exchange(&j->pending, snapshot);
    if (overtaken) {
        discard(overtaken);
        return;
    }
    j->task.run = compact;
    j->store = s->store;
    j->entry = entry_retain(entry);
    j->compactions++;
    pool_post(s->compactor, &j->task);
}

bool journal_outcome(text name, const store_write *write, failure *why) {
    if (write->outcome == STORE_DONE)
        return true;
    if (write->outcome == STORE_NO_MEMORY)
        return fail_no_memory(why);
    log_error("cannot store world %s: %s", quote(name).string, write->problem);
    fail(why, write->outcome == STORE_FAILED ? ERROR_STORAGE : ERROR_UNAVAILABLE, "cannot store world %s: %s",
         quote(name).string, write->problem);
    why->may_have_applied = write->outcome == STORE_UNKNOWN;
    return false;
}

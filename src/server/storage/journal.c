#include "server/storage/journal.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

// A record costs more than its bytes to keep and to read, and a removal leaves a dead body in the snapshot.
enum { LEAST_BACKLOG = 256 << 10, RECORD_COST = 64, REMOVAL_COST = 128 };

static void count_commit(void *tally, const store_write *group, int64_t nanoseconds) {
    counters_add(tally, COUNTER(disk_commits), 1);
    counters_add(tally, COUNTER(disk_commit_ns), (uint64_t)nanoseconds);
    if (group->outcome != STORE_DONE && group->outcome != STORE_SUPERSEDED)
        counters_add(tally, COUNTER(disk_failures), 1);
    for (const store_write *w = group; w; w = w->next)
        if (w->outcome == STORE_DONE)
            counters_add(tally, COUNTER(disk_bytes), w->record.size);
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
    entry->keeping = j;
    entry->keeping_destroy = memory_free;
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
    j->snapshot_size = from->snapshot_size;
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
    return record_snapshot(entry->world, &head, out) || fail_no_memory(why);
}

bool journal_changes(const world_entry *entry, store_write *out, failure *why) {
    journal *j = journal_of(entry);
    world_head head = head_of(entry, entry->info.revision + 1);
    *out = (store_write){.action = STORE_APPEND, .claim = j->claim};
    if (!record_changes(entry->world, &head, &out->record))
        return fail_no_memory(why);
    j->backlog += out->record.size + RECORD_COST + out->record.removals * REMOVAL_COST;
    return true;
}

typedef struct {
    task task;
    store *store;
    world_entry *entry;
    world *copy;
    world_head head;
} compaction;

// If this fails, the records stand as they were, and the next backlog brings another try.
static void compact(task *self) {
    compaction *c = (compaction *)self;
    journal *j = journal_of(c->entry);
    store_write write = {.action = STORE_COMPACT, .claim = j->claim};
    bool encoded = record_snapshot(c->copy, &c->head, &write.record);
    world_destroy(c->copy);
    if (encoded && store_run(c->store, &write) == STORE_DONE)
        j->snapshot_size = write.record.size;
    else if (write.outcome != STORE_SUPERSEDED)
        log_warning("cannot compact world %s: %s", quote(entry_name(c->entry)).string,
                    encoded ? write.problem : "out of memory");
    memory_free(write.record.data);
    j->compacting = false;
    entry_release(c->entry);
    memory_free(c);
}

void journal_compact_if_due(storage *s, world_entry *entry) {
    journal *j = journal_of(entry);
    if (j->backlog < LEAST_BACKLOG || j->backlog < j->snapshot_size || j->compacting)
        return;
    world_head head = head_of(entry, entry->info.revision);
    compaction *c = memory_alloc(sizeof *c);
    world *copy = c ? world_copy(entry->world, &head.settings) : NULL;
    if (!copy) {
        memory_free(c);
        return;
    }
    *c = (compaction){{.run = compact}, s->store, entry_retain(entry), copy, head};
    j->backlog = 0;
    j->compacting = true;
    pool_post(s->compactor, &c->task);
}

bool journal_outcome(text name, const store_write *write, failure *why) {
    if (write->outcome == STORE_DONE)
        return true;
    log_error("cannot store world %s: %s", quote(name).string, write->problem);
    fail(why, write->outcome == STORE_FAILED ? ERROR_STORAGE : ERROR_UNAVAILABLE, "cannot store world %s: %s",
         quote(name).string, write->problem);
    why->may_have_applied = write->outcome == STORE_UNKNOWN;
    return false;
}

// Stores a durable world's batches.
#include "engine/base/memory.h"
#include "server/cluster/holding.h"

// Storing this much takes about as long as a commit does.
enum { MOST_SMALL_BYTES = 128 << 10 };

typedef struct {
    pending_save pending;
    node *node;
    world_entry *entry;
    store_write write;
    // One that is large, or needs blobs, may take several transactions. A task sees it through.
    bool large, finished;
    task task;
} append;

static void save_large(task *t) {
    append *a = (append *)((char *)t - offsetof(append, task));
    node *n = a->node;
    store_save(n->large_writes.store, &a->write);
    pthread_mutex_lock(&n->mutex);
    a->finished = true;
    pthread_cond_broadcast(&n->saved);
    pthread_mutex_unlock(&n->mutex);
}

static bool wait_for_append(pending_save *save, int64_t deadline) {
    append *a = (append *)save;
    node *n = a->node;
    if (!a->large)
        return store_wait(n->small_writes.store, &a->write, deadline);
    pthread_mutex_lock(&n->mutex);
    while (!a->finished && condition_wait_until(&n->saved, &n->mutex, deadline))
        continue;
    bool finished = a->finished;
    pthread_mutex_unlock(&n->mutex);
    return finished;
}

static bool finish_append(pending_save *save, failure *why) {
    append *a = (append *)save;
    wait_for_append(save, CLOCK_NEVER);
    record_free(&a->write.record);
    if (a->write.outcome == STORE_UNKNOWN || a->write.outcome == STORE_SUPERSEDED)
        holding_mark_out_of_step(a->node, a->entry);
    bool saved = journal_outcome(entry_name(a->entry), &a->write, why);
    memory_free(a);
    return saved;
}

bool node_save(persistence *p, world_entry *entry, pending_save **pending, failure *why) {
    node *n = node_of(p);
    if (!n->lease.connected)
        return fail(why, ERROR_UNAVAILABLE, "this node cannot reach PostgreSQL; nothing was changed");
    append *a = memory_alloc(sizeof *a);
    if (!a)
        return fail_no_memory(why);
    *a = (append){.pending = {wait_for_append, finish_append}, .node = n, .entry = entry, .task.run = save_large};
    if (!journal_changes(entry, &a->write, why)) {
        memory_free(a);
        return false;
    }
    a->large = a->write.record.size > MOST_SMALL_BYTES || a->write.record.need_count;
    if (a->large)
        pool_post(n->savers, &a->task);
    else
        store_submit(n->small_writes.store, &a->write);
    *pending = &a->pending;
    return true;
}

void node_changed(persistence *p, world_entry *entry) {
    journal_compact_if_due(&node_of(p)->large_writes, entry);
}

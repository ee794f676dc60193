#include "server/cluster/cluster.h"
#include "server/cluster/node.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

// How long the database may stay silent. A renewal gives up sooner, to try again while the lease lasts.
#define PATIENCE (4 * CLOCK_SECOND)
#define RENEWAL_PATIENCE (2 * CLOCK_SECOND)

static void run_chore(task *t) {
    chore *c = (chore *)t;
    for (unsigned served = c->requests; served; served = atomic_fetch_sub(&c->requests, served) - served)
        c->work(c->node);
}

void chore_request(node *n, chore_kind kind) {
    if (n->chores[kind].requests++ == 0)
        pool_post(n->helpers, &n->chores[kind].task);
}

static void sweep(node *n) {
    directory_sweep(n, lease_may_judge(n) ? REMOVE_EXPIRED : REMOVE_NONE, &(failure){0});
}

static bool admit(keeper *k, world_entry *entry, bool exact, failure *why) {
    const char *obstacle = !lease_covers((node *)k, entry)        ? "this node's lease has run out"
                           : exact && journal_of(entry)->in_doubt ? "the outcome of its last write is not known yet"
                                                                  : NULL;
    if (!obstacle)
        return true;
    entry->last_used = clock_now(); // A world that clients keep asking for is not idle.
    return fail(why, ERROR_UNAVAILABLE, "world: %s is not available here for now: %s", quote(entry_name(entry)).string,
                obstacle);
}

static bool locate(keeper *k, text name, failure *why) {
    return holding_sync((node *)k, name, why);
}

// Most commits return before anyone wants the world, and then the batch runs only once.
static bool wait_unless_in_the_way(node *n, world_entry *entry, const store_write *write) {
    enum { LOOKS = 100 };
    for (int look = 0; look < LOOKS && !lock_has_waiters(&entry->lock); look++)
        if (store_wait(n->storage.store, write, clock_now() + CLOCK_MILLISECOND / 2))
            return true;
    return false;
}

// Queries must not wait for the database. So a batch that is in their way is taken back while it is being stored,
// and run again afterwards. It holds the world's turn throughout, so it meets the same world both times.
static bool save(keeper *k, world_entry *entry, const batch_again *again, failure *why) {
    node *n = (node *)k;
    store_write write;
    if (!n->lease.connected)
        return fail(why, ERROR_UNAVAILABLE, "this node cannot reach PostgreSQL; nothing was changed");
    if (!journal_changes(entry, &write, why))
        return false;
    store_submit(n->storage.store, &write);
    bool stood_aside = !wait_unless_in_the_way(n, entry, &write);
    if (stood_aside) {
        again->undo(again->context);
        lock_release(&entry->lock);
        store_wait(n->storage.store, &write, CLOCK_NEVER);
        lock_take(&entry->lock, LOCK_TO_WRITE);
    }
    memory_free(write.record.data);
    bool lost = write.outcome == STORE_DONE && stood_aside && !again->redo(again->context);
    if (lost || write.outcome == STORE_UNKNOWN || write.outcome == STORE_SUPERSEDED) {
        holding_doubt(n, entry);
        chore_request(n, CHORE_SETTLE);
    }
    if (lost) {
        fail(why, ERROR_UNAVAILABLE, "the batch was stored, but memory ran out: the world is loaded again");
        why->may_have_applied = true;
        return false;
    }
    return journal_outcome(entry_name(entry), &write, why);
}

static void kept(keeper *k, world_entry *entry) {
    journal_compact_if_due(&((node *)k)->storage, entry);
}

static void destroy(node *n) {
    pool_destroy(n->helpers);
    storage_stop(&n->storage);
    postgres_close(&n->lease.database);
    for (int i = 0; i < SHARED_CONNECTIONS; i++)
        postgres_close(&n->connections[i]);
    pthread_cond_destroy(&n->returned);
    pthread_mutex_destroy(&n->mutex);
    memory_free(n);
}

static void close_node(keeper *k) {
    lease_stop((node *)k);
    destroy((node *)k);
}

static void initialise(node *n, service *s, const char *url, const char *address) {
    n->keeper = (keeper){.save = save,
                         .kept = kept,
                         .close = close_node,
                         .admit = admit,
                         .locate = locate,
                         .create = node_create,
                         .drop = node_drop,
                         .list = node_list};
    n->service = s;
    snprintf(n->address, sizeof n->address, "%s", address);
    snprintf(n->session_name, sizeof n->session_name, "collided %" PRId64, n->id);
    snprintf(n->listen_statement, sizeof n->listen_statement, "LISTEN collided_%" PRId64, n->id);
    for (int i = 0; i < SHARED_CONNECTIONS; i++)
        n->connections[i] = (postgres){.url = url, .name = n->session_name, .patience = PATIENCE};
    n->lease.database =
        (postgres){.url = url, .name = n->session_name, .prelude = n->listen_statement, .patience = RENEWAL_PATIENCE};
    pthread_mutex_init(&n->mutex, NULL);
    condition_init(&n->returned);
    void (*const work[CHORES])(node *) = {[CHORE_SETTLE] = holding_settle,
                                          [CHORE_SWEEP] = sweep,
                                          [CHORE_ADOPT] = holding_adopt,
                                          [CHORE_ANSWER] = questions_answer};
    for (int i = 0; i < CHORES; i++)
        n->chores[i] = (chore){.task.run = run_chore, .node = n, .work = work[i]};
}

static bool start(node *n, failure *why) {
    if (!postgres_prepare_schema(&n->connections[0], why))
        return false;
    n->helpers = pool_create("cluster", CHORES);
    store_backend *backend = n->helpers ? postgres_backend(&n->connections[0]) : NULL;
    if (!backend)
        return fail_no_memory(why);
    return storage_start(&n->storage, backend, &n->service->counters, why) && lease_start(n, why);
}

bool cluster_check_url(const char *url, failure *why) {
    return postgres_check_url(url, why);
}

bool cluster_join(service *s, const char *url, const char *address, failure *why) {
    uint64_t random;
    if (getentropy(&random, sizeof random) != 0)
        return fail(why, ERROR_UNAVAILABLE, "the system gave no random number for this node's id");
    node *n = memory_zeroed(1, sizeof *n);
    if (!n)
        return fail_no_memory(why);
    n->id = (int64_t)(random >> 1 | 1);
    initialise(n, s, url, address);
    if (!start(n, why)) {
        destroy(n);
        return false;
    }
    s->keeper = &n->keeper;
    log_info("joined the cluster as node %" PRId64 " at %s", n->id, quote(text_of(address)).string);
    return true;
}

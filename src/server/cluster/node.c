#include "server/cluster/node.h"
#include "server/cluster/cluster.h"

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

static bool admit(placement *p, world_entry *entry, bool exact, failure *why) {
    const char *obstacle = !lease_covers((node *)p, entry)        ? "this node's lease has run out"
                           : exact && journal_of(entry)->in_doubt ? "the outcome of its last write is not known yet"
                                                                  : NULL;
    if (!obstacle)
        return true;
    entry->last_used = clock_now(); // A world that clients keep asking for is not idle.
    return fail(why, ERROR_UNAVAILABLE, "world: %s is not available here for now: %s", quote(entry_name(entry)).string,
                obstacle);
}

static bool locate(placement *p, text name, failure *why) {
    return holding_sync((node *)p, name, why);
}

static void reload(placement *p, world_entry *entry) {
    holding_doubt((node *)p, entry);
    chore_request((node *)p, CHORE_SETTLE);
}

static node *node_of(persistence *p) {
    return (node *)((char *)p - offsetof(node, persistence));
}

typedef struct {
    pending_save pending;
    node *node;
    world_entry *entry;
    store_write write;
} append;

static bool wait_for_append(pending_save *save, int64_t deadline) {
    append *a = (append *)save;
    return store_wait(a->node->storage.store, &a->write, deadline);
}

static bool finish_append(pending_save *save, failure *why) {
    append *a = (append *)save;
    wait_for_append(save, CLOCK_NEVER);
    memory_free(a->write.record.data);
    if (a->write.outcome == STORE_UNKNOWN || a->write.outcome == STORE_SUPERSEDED)
        reload(&a->node->placement, a->entry);
    bool saved = journal_outcome(entry_name(a->entry), &a->write, why);
    memory_free(a);
    return saved;
}

static bool save(persistence *p, world_entry *entry, pending_save **pending, failure *why) {
    node *n = node_of(p);
    if (!n->lease.connected)
        return fail(why, ERROR_UNAVAILABLE, "this node cannot reach PostgreSQL; nothing was changed");
    append *a = memory_alloc(sizeof *a);
    if (!a)
        return fail_no_memory(why);
    *a = (append){.pending = {wait_for_append, finish_append}, .node = n, .entry = entry};
    if (!journal_changes(entry, &a->write, why)) {
        memory_free(a);
        return false;
    }
    store_submit(n->storage.store, &a->write);
    *pending = &a->pending;
    return true;
}

static void compact_if_due(persistence *p, world_entry *entry) {
    journal_compact_if_due(&node_of(p)->storage, entry);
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

static void close_node(persistence *p) {
    lease_stop(node_of(p));
    destroy(node_of(p));
}

static void initialise(node *n, service *s, const char *url, const char *address) {
    n->persistence = (persistence){.save = save, .changed = compact_if_due, .close = close_node};
    n->placement = (placement){.admit = admit,
                               .reload = reload,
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
    s->placement = &n->placement;
    s->persistence = &n->persistence;
    log_info("joined the cluster as node %" PRId64 " at %s", n->id, quote(text_of(address)).string);
    return true;
}

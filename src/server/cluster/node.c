// Joining the cluster, and the node's parts.
#include "server/cluster/node.h"

#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/cluster/blobs.h"
#include "server/cluster/cache.h"
#include "server/cluster/cluster.h"
#include "server/cluster/holding.h"
#include "server/cluster/questions.h"
#include "server/cluster/records.h"
#include "server/cluster/schema.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

// How long the database may stay silent. A renewal gives up sooner, to try again while the lease lasts.
#define PATIENCE (4 * CLOCK_SECOND)
#define RENEWAL_PATIENCE (2 * CLOCK_SECOND)

// More would only wait for a connection.
enum { ANSWERERS = 4, SAVERS = 4 };

static void run_job(task *t) {
    job *j = (job *)t;
    for (unsigned served = j->requests; served; served = atomic_fetch_sub(&j->requests, served) - served)
        j->work(j->node);
}

void job_request(node *n, job_kind kind) {
    if (n->jobs[kind].requests++ == 0)
        pool_post(n->helpers, &n->jobs[kind].task);
}

static void sweep(node *n) {
    directory_sweep(n, REMOVE_EXPIRED, &(failure){0});
}

static bool admit(placement *p, world_entry *entry, bool exact, failure *why) {
    const char *obstacle = !lease_covers((node *)p, entry)      ? "this node's lease has run out"
                           : exact && entry->tenure.out_of_step ? "the outcome of its last write is not known yet"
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
    holding_mark_out_of_step((node *)p, entry);
}

static void drain(pool *p) {
    if (p)
        pool_drain(p);
}

static void destroy(node *n) {
    // The tasks of each pool post to the other.
    drain(n->helpers);
    drain(n->answerers);
    drain(n->helpers);
    pool_destroy(n->savers);
    pool_destroy(n->helpers);
    pool_destroy(n->answerers);
    storage_stop(&n->small_writes);
    storage_stop(&n->large_writes);
    cache_clear(n);
    pthread_mutex_destroy(&n->lease.mutex);
    postgres_close(&n->lease.database);
    for (int i = 0; i < SHARED_CONNECTIONS; i++)
        postgres_close(&n->connections[i]);
    pthread_cond_destroy(&n->returned);
    pthread_cond_destroy(&n->saved);
    pthread_mutex_destroy(&n->mutex);
    memory_free(n);
}

static void close_node(persistence *p) {
    lease_stop(node_of(p));
    destroy(node_of(p));
}

static void initialise(node *n, service *s, const char *url, const char *address) {
    n->persistence = (persistence){.save = node_save, .changed = node_changed, .close = close_node};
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
    postgres model = {.url = url, .name = n->session_name, .settings = SCHEMA_SETTINGS, .patience = PATIENCE};
    for (int i = 0; i < SHARED_CONNECTIONS; i++)
        n->connections[i] = model;
    n->lease.database = model;
    n->lease.database.listen = n->listen_statement;
    n->lease.database.patience = RENEWAL_PATIENCE;
    pthread_mutex_init(&n->lease.mutex, NULL);
    pthread_mutex_init(&n->mutex, NULL);
    condition_init(&n->returned);
    condition_init(&n->saved);
    void (*const work[JOBS])(node *) = {[JOB_RESYNC] = holding_resync,        [JOB_SWEEP] = sweep,
                                        [JOB_ADOPT] = holding_adopt,          [JOB_ANSWER] = questions_answer,
                                        [JOB_FREE_BLOBS] = blobs_free_unused, [JOB_EXPIRE_CACHE] = cache_expire};
    for (int i = 0; i < JOBS; i++)
        n->jobs[i] = (job){.task.run = run_job, .node = n, .work = work[i]};
}

static bool start_writer(node *n, storage *writer, failure *why) {
    store_backend *backend = postgres_backend(&n->connections[0]);
    return backend ? storage_start(writer, backend, &n->service->counters, why) : fail_no_memory(why);
}

static bool start(node *n, failure *why) {
    if (!schema_prepare(n->connections[0].url, n->session_name, why))
        return false;
    n->helpers = pool_create("cluster", JOBS);
    n->answerers = pool_create("answerer", ANSWERERS);
    n->savers = pool_create("saver", SAVERS);
    if (!n->helpers || !n->answerers || !n->savers)
        return fail_no_memory(why);
    return start_writer(n, &n->small_writes, why) && start_writer(n, &n->large_writes, why) && lease_start(n, why);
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

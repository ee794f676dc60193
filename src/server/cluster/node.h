// What the files of the cluster share. Unless it says otherwise, a function here blocks.
//
// Locks are taken in this order: a name's lock in the registry, a world's turn, the world's lock, a connection.
#pragma once

#include "common/system/condition.h"
#include "server/cluster/lease.h"
#include "server/service/worlds.h"
#include "server/storage/journal.h"

enum { ADDRESS_SIZE = sizeof((failure){0}).address, SHARED_CONNECTIONS = 2 };

// Background work that the lease's thread asks for. Asking while it runs makes it run once more.
typedef enum { JOB_RESYNC, JOB_SWEEP, JOB_ADOPT, JOB_ANSWER, JOB_FREE_BLOBS, JOB_EXPIRE_CACHE, JOBS } job_kind;

typedef struct {
    task task;
    node *node;
    void (*work)(node *n);
    atomic_uint requests;
} job;

struct node {
    placement placement;
    persistence persistence;
    service *service;
    int64_t id;
    char address[ADDRESS_SIZE], session_name[32], listen_statement[48];
    lease lease;
    // Each has a thread and a connection, so that snapshots and large batches do not hold up small ones.
    storage small_writes, large_writes;

    pthread_mutex_t mutex;
    pthread_cond_t returned, saved; // A connection came back; a large batch has been stored.
    postgres connections[SHARED_CONNECTIONS];
    bool lent[SHARED_CONNECTIONS];
    struct cached_world *_Atomic cache;

    pool *helpers, *answerers, *savers;
    job jobs[JOBS];
    atomic_bool out_of_step;               // Some world may need comparing with the directory.
    atomic_bool adopt_all;                 // The directory may say that this node holds worlds which it does not.
    int64_t adopt_after;                   // The pause after a world failed to load.
    _Atomic int64_t short_of_memory_until; // Until then, worlds go to other nodes where there are any.

    atomic_bool leaving;
    atomic_int arrivals; // Worlds that are being taken on.
};

// Does not block.
void job_request(node *n, job_kind kind);

// saving.c: the node's persistence.

bool node_save(persistence *p, world_entry *entry, pending_save **pending, failure *why);
void node_changed(persistence *p, world_entry *entry);

static inline node *node_of(persistence *p) {
    return (node *)((char *)p - offsetof(node, persistence));
}

// backend.c: writes records over a connection of its own, like `model`. NULL if memory ran out.
store_backend *postgres_backend(const postgres *model);

// create.c and worlds.c: the methods.

bool node_create(placement *p, const create_params *params, world_info *out, bool *created, failure *why);
bool node_drop(placement *p, text name, bool only_if_expired, failure *why);
bool node_list(placement *p, text after, world_info *out, size_t *count, failure *why);

// handover.c: passes on a world of this node's that it has not loaded.
bool handover_unloaded(node *n, text name, failure *why);

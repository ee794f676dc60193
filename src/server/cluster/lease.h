// This node's lease, and what it has seen of other nodes' leases. Times are by CLOCK_BOOTTIME, which never jumps and
// goes on while the machine sleeps. Nothing here rests on the database's clock.
#pragma once

#include "server/cluster/postgres.h"
#include "server/service/registry.h"

typedef struct node node;

// Each node watches the leases of so many others: the next ones by id, going round.
#define WATCHED_NODES 16

typedef struct {
    int64_t id, renewals;
    int64_t since; // When this count was first seen.
} watched_lease;

typedef struct {
    postgres database;
    pthread_t renewer, stall_detector;
    int stop; // An eventfd.
    _Atomic int64_t valid_until;
    // When this process was last seen running, and how long after a stop it must assume that it has been removed.
    _Atomic int64_t running_at, suspect_until;
    atomic_bool connected; // The last try at renewing reached the database.
    // Rises whenever this node finds that the others have removed it. It then has no right to the worlds it had.
    _Atomic int64_t term;
    // The first term since this process was last stopped for long. It has served its clients all through the later
    // ones.
    _Atomic int64_t unbroken_since_term;
    // When the database server started. It changes with a restart or a failover.
    _Atomic int64_t server_start;

    // The renewer's own.
    int64_t renewals, renewed_at, judges_from;
    watched_lease watched[WATCHED_NODES];
    size_t watched_count;

    // The watched leases that have run out, for whoever removes those nodes.
    pthread_mutex_t mutex;
    watched_lease expired[WATCHED_NODES];
    size_t expired_count;
} lease;

bool lease_start(node *n, failure *why);
void lease_stop(node *n);
// Whether this node may answer for the world. Does not block.
bool lease_covers(node *n, const world_entry *entry);
// Whether the world comes along from an earlier term: it is only in memory, and this node went on serving it while it
// was cut off from the database. Does not block.
bool lease_carries_over(node *n, const world_entry *entry);
// Copies out the leases of other nodes that have run out, and returns how many.
size_t lease_expired_nodes(node *n, watched_lease out[WATCHED_NODES]);

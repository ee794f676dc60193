// What the files of the cluster share. Unless it says otherwise, a function here blocks.
//
// Locks are taken in this order: a name's claim in the registry, a world's turn, the world's lock, a connection.
#pragma once

#include "common/system/condition.h"
#include "server/cluster/postgres.h"
#include "server/service/worlds.h"
#include "server/storage/journal.h"

#define LEASE_SECONDS 5
#define STRING_OF(x) #x
#define SQL_SECONDS(seconds) "interval '" STRING_OF(seconds) " seconds'"

enum { ADDRESS_SIZE = sizeof((failure){0}).address, SHARED_CONNECTIONS = 2 };

typedef struct node node;

// Background work that the lease's thread asks for. Asking while it runs makes it run once more.
typedef enum { CHORE_SETTLE, CHORE_SWEEP, CHORE_ADOPT, CHORE_ANSWER, CHORES } chore_kind;

typedef struct {
    task task;
    node *node;
    void (*work)(node *n);
    atomic_uint requests;
} chore;

typedef struct {
    postgres database;
    pthread_t renewer, watchman;
    int stop; // An eventfd.
    // By CLOCK_BOOTTIME, which goes on while the machine sleeps.
    _Atomic int64_t valid_until;
    _Atomic int64_t awake_at, dazed_until; // To notice that this process was stopped.
    _Atomic int64_t renewed_at, judges_from;
    atomic_bool connected; // The last try at renewing reached the database.
    // Rises whenever this node finds that the others have removed it. What it took on in an earlier term is void.
    _Atomic uint64_t term;
} lease;

struct node {
    placement placement;
    persistence persistence;
    service *service;
    storage storage;
    int64_t id;
    char address[ADDRESS_SIZE], session_name[32], listen_statement[48];
    lease lease;

    pthread_mutex_t mutex;
    pthread_cond_t returned;
    postgres connections[SHARED_CONNECTIONS];
    bool lent[SHARED_CONNECTIONS];

    pool *helpers;
    chore chores[CHORES];
    atomic_bool unsettled; // Some entry may be in doubt, or of an earlier term.
    int64_t adopt_after;   // The pause after a world failed to load.

    atomic_bool leaving;
    atomic_int arrivals; // Worlds that are being taken on.
};

// Does not block.
void chore_request(node *n, chore_kind kind);

// lease.c

bool lease_start(node *n, failure *why);
void lease_stop(node *n);
// These do not block.
bool lease_covers(node *n, const world_entry *entry);
// Whether this node has had the database for so long that every living node has had time to renew.
bool lease_may_judge(node *n);

// directory.c: the tables of nodes and worlds.

// Of three nodes at random, the one with the fewest worlds. One that has missed a renewal comes last.
#define SQL_CHOOSE_NODE                                                                                                \
    "SELECT id, (SELECT count(*) FROM collided_worlds WHERE owner = n.id) AS worlds FROM"                              \
    " (SELECT id, expires < now() + interval '3 seconds' AS late FROM collided_nodes"                                  \
    "  WHERE expires > now() AND NOT leaving ORDER BY late, random() LIMIT 3) n"                                       \
    " ORDER BY late, worlds, random() LIMIT 1"

typedef struct {
    world_info info;
    int64_t owner, claim; // An owner of 0 is none.
    bool held, owner_alive;
    char address[ADDRESS_SIZE];
} directory_row;

// As postgres_run, on a shared connection. While the database is known to be away, it fails at once.
store_outcome directory_run(node *n, sql_statement *statements, size_t count, failure *why);
// For one statement. Gives the first column of its first row, or 0 if it has none.
store_outcome directory_ask(node *n, sql_statement statement, int64_t *answer, failure *why);
// Fails with no_world, in the name of the parameter `key`.
bool directory_find(node *n, const char *key, text name, directory_row *out, failure *why);
// The worlds after a name, in order. `count` comes in as the room in `out`.
bool directory_list(node *n, text after, world_info *out, size_t *count, failure *why);
// Reads a world's records into a new entry, unless the claim has changed or there are none: then it gives no_world.
world_entry *directory_load(node *n, text name, int64_t claim, failure *why);
// Builds an entry from one record.
world_entry *entry_from_snapshot(node *n, text name, text snapshot, failure *why);

typedef enum { REMOVE_NONE, REMOVE_EXPIRED, REMOVE_SELF } node_removal;
// Removes nodes, with the worlds that lived only in their memory, and deals out all worlds that have no owner.
bool directory_sweep(node *n, node_removal removal, failure *why);

static inline sql_value sql_name(text name) {
    return sql_bytes(name.data, name.size);
}

// holding.c: keeping this node's worlds in step with the directory.

// True if this node now holds the world. If not, `why` tells the client where it is.
bool holding_sync(node *n, text name, failure *why);
// The same under a claim. `built` is NULL, or an entry that saves loading the world if it is still the same.
bool holding_sync_claimed(node *n, name_lock *claim, world_entry *built, failure *why);
// Under the name's claim: forgets the world, if it is here.
void holding_evict(node *n, text name);
// Does not block. The world takes no writes until it has been compared with the directory.
void holding_doubt(node *n, world_entry *entry);
// `moved`, or `unavailable` if no node can answer for it yet.
bool fail_elsewhere(const node *n, const directory_row *row, failure *why);
void holding_settle(node *n);
void holding_adopt(node *n);

// questions.c

// Has the owner bring the world and its row into step.
bool question_refresh(node *n, const directory_row *row, failure *why);
// Has the other owners of these worlds update their rows. Those that do not answer soon are left as they are.
void question_refresh_range(node *n, text first, text last);
// A copy of a world that another node holds. Gives no_world if it is no longer there.
world_entry *question_copy(node *n, const directory_row *row, failure *why);
void questions_answer(node *n);

// worlds.c: the methods.

bool node_create(placement *p, const create_params *params, world_info *out, bool *created, failure *why);
bool node_drop(placement *p, text name, bool only_if_expired, failure *why);
bool node_list(placement *p, text after, world_info *out, size_t *count, failure *why);

// handover.c

// For a world of this node's that it has not loaded.
bool handover_unloaded(node *n, text name, failure *why);

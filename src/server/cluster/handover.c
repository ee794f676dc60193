#include "server/cluster/cluster.h"
#include "server/cluster/node.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

#include <unistd.h>

// The worlds of a group are out of service together, for one commit.
enum { GROUP_WORLDS = 32, GROUP_BYTES = 4 << 20 };
// How long to keep trying a database that is away.
#define PATIENCE (10 * CLOCK_SECOND)
// Time for clients that call every tick to hear `moved`, rather than lose a request to a closing connection.
#define LINGER_MICROSECONDS 500000

// With no node left, the owner is NULL, and the next node to join takes the world. $1 name, $2 this node.
#define SQL_PASS_ON                                                                                                    \
    "UPDATE collided_worlds SET owner = (SELECT id FROM collided_nodes"                                                \
    "   WHERE id = (SELECT id FROM (" SQL_CHOOSE_NODE ") chosen) FOR KEY SHARE),"                                      \
    " held = false, claim = nextval('collided_claims')"

static const char pass_stored[] = SQL_PASS_ON " WHERE name = $1 AND owner = $2 AND (durable OR NOT held)";
static const char pass_snapshot[] = "WITH w AS (" SQL_PASS_ON ", revision = $4, bodies = $5, tick = $6"
                                    "           WHERE name = $1 AND owner = $2 AND epoch = $3 RETURNING id)"
                                    " INSERT INTO collided_records SELECT id, $4, $7 FROM w"
                                    " ON CONFLICT (world, revision) DO UPDATE SET data = excluded.data";

bool handover_unloaded(node *n, text name, failure *why) {
    sql_statement s = {.text = pass_stored, {sql_name(name), sql_integer(n->id)}};
    return directory_ask(n, s, NULL, why) == STORE_DONE;
}

// For statements that do no harm if they run twice.
static bool insist(node *n, sql_statement *statements, size_t count, failure *why) {
    for (int64_t deadline = clock_now() + PATIENCE; directory_run(n, statements, count, why) != STORE_DONE;) {
        if (clock_now() > deadline)
            return false;
        usleep(100000);
    }
    sql_clear(statements, count);
    return true;
}

typedef struct {
    world_entry *entry;
    name_lock claim; // Requests for the world wait for this, and then find the new owner.
    stored_record snapshot;
} parcel;

// Takes the first world out of service. False if there is none.
static bool wrap(node *n, parcel *p) {
    registry *worlds = n->service->worlds;
    while ((p->entry = registry_after(worlds, text_of("")))) {
        registry_lock_name(worlds, &p->claim, entry_name(p->entry));
        lock_take(&p->entry->turn, LOCK_TO_WRITE);
        lock_take(&p->entry->lock, LOCK_TO_WRITE);
        bool gone = p->entry->gone;
        if (!gone)
            registry_remove(worlds, p->entry);
        lock_release(&p->entry->lock);
        lock_release(&p->entry->turn);
        if (!gone)
            return true;
        registry_unlock_name(worlds, &p->claim);
        entry_release(p->entry);
    }
    return false;
}

static sql_statement statement_for(node *n, parcel *p) {
    const world_info *info = &p->entry->info;
    sql_value name = sql_name(entry_name(p->entry)), self = sql_integer(n->id);
    p->snapshot = (stored_record){0};
    if (!info->durable && !journal_snapshot(p->entry, &p->snapshot, &(failure){0}))
        log_error("cannot hand over world %s: out of memory", quote(entry_name(p->entry)).string);
    if (!p->snapshot.data)
        return (sql_statement){.text = pass_stored, {name, self}};
    return (sql_statement){.text = pass_snapshot,
                           {name, self, sql_integer(info->epoch), sql_integer((int64_t)info->revision),
                            sql_integer((int64_t)info->bodies), sql_integer_if(info->has_tick, info->tick),
                            sql_bytes(p->snapshot.data, p->snapshot.size)}};
}

static bool pass_all(node *n, size_t *passed, failure *why) {
    for (;;) {
        parcel parcels[GROUP_WORLDS];
        sql_statement statements[GROUP_WORLDS];
        size_t count = 0;
        for (size_t bytes = 0; count < GROUP_WORLDS && bytes < GROUP_BYTES && wrap(n, &parcels[count]); count++) {
            statements[count] = statement_for(n, &parcels[count]);
            bytes += parcels[count].snapshot.size;
        }
        bool sent = count == 0 || insist(n, statements, count, why);
        for (size_t i = 0; i < count; i++) {
            registry_unlock_name(n->service->worlds, &parcels[i].claim);
            memory_free(parcels[i].snapshot.data);
            entry_release(parcels[i].entry);
        }
        if (count == 0 || !sent)
            return sent;
        *passed += count;
    }
}

void cluster_leave(service *s) {
    node *n = (node *)s->placement;
    int64_t start = clock_now();
    memory_set_limit(0); // A node at its ceiling still needs room for snapshots.
    failure why;
    size_t passed = 0;
    sql_statement notice = {.text = "UPDATE collided_nodes SET leaving = true WHERE id = $1", {sql_integer(n->id)}};
    bool good = insist(n, &notice, 1, &why);
    n->leaving = true;
    while (n->arrivals > 0)
        usleep(1000);
    if (good && pass_all(n, &passed, &why) && directory_sweep(n, REMOVE_SELF, &why))
        log_info("handed over %zu worlds and left the cluster in %.3f s", passed,
                 (double)(clock_now() - start) / CLOCK_SECOND);
    else
        log_error("handed over only %zu worlds: %s. The durable ones move when this node's lease has run out", passed,
                  why.message);
    if (passed)
        usleep(LINGER_MICROSECONDS);
}

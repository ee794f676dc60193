// Leaving the cluster. Worlds go a few at a time, in three steps, and are out of service only for the last two:
//
//   1. Their snapshots are stored, and the next owner reads them, which builds their levels there.
//   2. What has changed since, and their history, is stored, in the transaction that changes their owner.
//   3. The next owner loads them.
#include "server/cluster/cluster.h"

#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/cluster/blobs.h"
#include "server/cluster/holding.h"
#include "server/cluster/questions.h"
#include "server/cluster/records.h"

#include <unistd.h>

enum { MOST_GROUP = MOST_QUESTIONS };
// Each group goes to one node, so there are at least so many, for the worlds to spread evenly.
enum { LEAST_GROUPS = 25 };
// A group is sized to be out of service for about this long, which is a few ticks.
#define PAUSE_AIMED_AT (60 * CLOCK_MILLISECOND)
// How long to keep trying a database that is away.
#define PATIENCE (10 * CLOCK_SECOND)
// After this long, the rest go in the largest groups and by step 2 alone, to finish within the 30 s that Kubernetes
// allows by default.
#define CAREFUL_SPAN (15 * CLOCK_SECOND)
// How long the next owner gets for a step.
#define STEP_PATIENCE (3 * CLOCK_SECOND)
// Time for clients that call every tick to hear `moved`, rather than lose a request to a closing connection.
#define LINGER_MICROSECONDS 500000

// Gives the world to node $4, or to another if that one will not do. With no node left, the owner is NULL, and the next
// node to join takes the world.
#define SQL_PASS_ON                                                                                                    \
    "UPDATE collided_worlds SET held = false, claim = DEFAULT, owner = coalesce("                                      \
    " (SELECT id FROM collided_nodes WHERE id = $4 AND NOT leaving FOR KEY SHARE),"                                    \
    " (SELECT id FROM collided_nodes WHERE id = (SELECT id FROM (" SQL_CHOOSE_NODE ") chosen) FOR KEY SHARE))"

bool handover_unloaded(node *n, text name, failure *why) {
    sql_statement s = {.text = SQL_PASS_ON " WHERE name = $1 AND owner = $3 AND (durable OR NOT held)",
                       {sql_name(name), sql_integer(0), sql_integer(n->id), sql_integer(0)}};
    return directory_ask(n, s, NULL, why) == STORE_DONE;
}

typedef struct {
    world_entry *entry;
    name_lock lock; // Requests for the world wait for this, and then find the new owner.
    stored_record snapshot, history;
    bool gone;    // It was dropped or replaced before its turn came.
    bool arrived; // The directory has it under another owner.
} transfer;

typedef struct {
    node *node;
    int64_t careful_until;
    size_t passed, lost, stranded;
    failure why; // Of the last failure.

    // The group on its way.
    transfer worlds[MOST_GROUP];
    text names[MOST_GROUP];
    size_t count, group_size;
    int64_t target; // Or 0.
    int64_t pause;  // How long it was out of service.
} handover;

// Whether it is worth trying again, after a pause.
static bool pause_to_retry(const handover *h, int64_t deadline) {
    if (h->why.code != ERROR_UNAVAILABLE || clock_now() > deadline)
        return false;
    usleep(100000);
    return true;
}

static void report_left_behind(handover *h, world_entry *entry) {
    quoted name = quote(entry_name(entry));
    if (entry->info.durable)
        log_error("did not hand over the durable world %s: it moves once this node's lease has run out", name.string);
    else
        log_error("lost the world %s, which is not durable and was not handed over", name.string);
    *(entry->info.durable ? &h->stranded : &h->lost) += 1;
}

static bool ask_target(handover *h, question_kind kind) {
    return h->target && question_ask(h->node, h->target, kind, h->names, h->count, STEP_PATIENCE, NULL, &(failure){0});
}

// Whatever fails here only makes the worlds wait longer later.
static void preload(handover *h) {
    failure ignored;
    size_t worlds;
    if (clock_now() > h->careful_until || !directory_choose_node(h->node, &h->target, &worlds, &ignored))
        return;
    for (size_t i = 0; i < h->count; i++)
        records_store_snapshot(h->node, h->worlds[i].entry, &ignored);
    if (!ask_target(h, ASK_PRELOAD))
        h->target = 0;
}

static void take_out_of_service(registry *worlds, transfer *t) {
    registry_lock_name(worlds, &t->lock, entry_name(t->entry));
    lock_take(&t->entry->turn, LOCK_TO_WRITE);
    lock_take(&t->entry->lock, LOCK_TO_WRITE);
    t->gone = t->entry->gone;
    if (!t->gone)
        registry_remove(worlds, t->entry);
    lock_release(&t->entry->lock);
    lock_release(&t->entry->turn);
}

static void free_records(transfer *t) {
    record_free(&t->snapshot);
    record_free(&t->history);
}

enum { MOST_STATEMENTS_A_WORLD = 4 };

// Adds the statements that pass a world on. They do no harm if they run twice. The last tells whether it has gone.
static bool add_statements(handover *h, transfer *t, sql_statement *statements, size_t *count) {
    node *n = h->node;
    world_entry *entry = t->entry;
    free_records(t);
    if (!entry->info.durable || entry->tenure.server_start != n->lease.server_start) {
        if (!records_take_snapshot(n, entry, &t->snapshot, &h->why))
            return false;
        statements[(*count)++] = records_put_snapshot(n, entry, &t->snapshot);
    }
    if (entry->info.history && entry->info.has_tick) {
        lock_take(&entry->lock, LOCK_TO_WRITE);
        bool encoded = journal_history(entry, &t->history, &h->why);
        lock_release(&entry->lock);
        if (encoded && blobs_upload(n, &t->history, &h->why))
            statements[(*count)++] = records_put_history(n, entry, &t->history);
        else if (h->why.code == ERROR_UNAVAILABLE)
            return false;
        else
            log_warning("world %s goes on without its history: %s", quote(entry_name(entry)).string, h->why.message);
    }
    statements[*count] = sql_own_world(n, entry, SQL_PASS_ON SQL_OWN_WORLD);
    statements[(*count)++].values[3] = sql_integer(h->target);
    statements[(*count)++] = sql_own_world(
        n, entry, "SELECT FROM collided_worlds WHERE name = $1 AND epoch = $2 AND owner IS DISTINCT FROM $3");
    return true;
}

static bool change_owners(handover *h) {
    sql_statement statements[MOST_GROUP * MOST_STATEMENTS_A_WORLD];
    size_t count = 0, ends[MOST_GROUP] = {0};
    for (size_t i = 0; i < h->count; i++) {
        if (h->worlds[i].gone)
            continue;
        if (add_statements(h, &h->worlds[i], statements, &count))
            ends[i] = count;
        else if (h->why.code == ERROR_UNAVAILABLE)
            return false;
    }
    if (directory_run(h->node, statements, count, &h->why) != STORE_DONE)
        return false;
    for (size_t i = 0; i < h->count; i++)
        h->worlds[i].arrived = ends[i] && PQntuples(statements[ends[i] - 1].result);
    sql_clear(statements, count);
    return true;
}

// False if the database has stayed away.
static bool pass_group(handover *h) {
    registry *worlds = h->node->service->worlds;
    h->target = 0;
    preload(h);
    int64_t start = clock_now();
    for (size_t i = 0; i < h->count; i++)
        take_out_of_service(worlds, &h->worlds[i]);
    bool changed;
    for (int64_t deadline = clock_now() + PATIENCE; !(changed = change_owners(h)) && pause_to_retry(h, deadline);)
        continue;
    for (size_t i = 0; i < h->count; i++)
        registry_unlock_name(worlds, &h->worlds[i].lock);
    if (changed)
        ask_target(h, ASK_REFRESH_WORLD);
    h->pause = clock_now() - start;
    for (transfer *t = h->worlds; t < h->worlds + h->count; t++) {
        h->passed += t->arrived;
        if (!t->arrived && !t->gone)
            report_left_behind(h, t->entry);
        free_records(t);
        entry_release(t->entry);
    }
    return changed || h->why.code != ERROR_UNAVAILABLE;
}

static bool add_to_group(void *context, world_entry *entry) {
    handover *h = context;
    h->names[h->count] = entry_name(entry);
    h->worlds[h->count++] = (transfer){.entry = entry_retain(entry)};
    return h->count < h->group_size;
}

static size_t next_group_size(const handover *h, size_t most) {
    if (clock_now() > h->careful_until)
        return most;
    size_t size = (size_t)((int64_t)h->count * PAUSE_AIMED_AT / (h->pause + 1));
    size = size > 2 * h->count ? 2 * h->count : size;
    return size < 1 ? 1 : size > most ? most : size;
}

static bool pass_all(handover *h) {
    registry *worlds = h->node->service->worlds;
    size_t most = registry_count(worlds) / LEAST_GROUPS;
    most = most < 1 ? 1 : most > MOST_GROUP ? MOST_GROUP : most;
    h->careful_until = clock_now() + CAREFUL_SPAN;
    for (h->group_size = 1;; h->group_size = next_group_size(h, most)) {
        h->count = 0;
        registry_visit(worlds, text_of(""), add_to_group, h);
        if (!h->count || !pass_group(h))
            return !h->count;
    }
}

static bool announce_leaving(handover *h) {
    node *n = h->node;
    sql_statement s = {.text = "UPDATE collided_nodes SET leaving = true WHERE id = $1", {sql_integer(n->id)}};
    bool announced;
    for (int64_t deadline = clock_now() + PATIENCE;
         !(announced = directory_ask(n, s, NULL, &h->why) == STORE_DONE) && pause_to_retry(h, deadline);)
        continue;
    n->leaving = true;
    while (n->arrivals > 0)
        usleep(1000);
    if (announced) // After an outage, the directory may still lack some of the worlds.
        holding_resync(n);
    return announced;
}

static bool report_each(void *context, world_entry *entry) {
    report_left_behind(context, entry);
    return true;
}

bool cluster_leave(service *s, failure *why) {
    handover h = {.node = (node *)s->placement};
    int64_t start = clock_now();
    memory_set_limit(0); // A node at its ceiling still needs room for snapshots.
    if (announce_leaving(&h) && pass_all(&h))
        directory_sweep(h.node, REMOVE_SELF, &(failure){0}); // Or else the others remove it, when its lease runs out.
    registry_visit(s->worlds, text_of(""), report_each, &h);
    log_info("handed over %zu worlds in %.3f s", h.passed, (double)(clock_now() - start) / CLOCK_SECOND);
    if (h.passed)
        usleep(LINGER_MICROSECONDS);
    return (!h.lost && !h.stranded) ||
           fail(why, ERROR_UNAVAILABLE,
                "the handover failed: %zu worlds are lost, and %zu durable ones wait for a takeover: %s", h.lost,
                h.stranded, h.why.code ? h.why.message : "the cluster had removed this node");
}

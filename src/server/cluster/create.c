// create, for the whole cluster.
//
// A new world starts as a row and a snapshot in the database, whichever node is to hold it. So a create is one
// transaction, and needs nothing from that node unless it replaces a world there.
#include <assert.h>

#include "server/cluster/blobs.h"
#include "server/cluster/cache.h"
#include "server/cluster/holding.h"
#include "server/cluster/questions.h"
#include "server/cluster/records.h"

#include <unistd.h>

enum { ATTEMPTS = 10 };
// How long to wait for a snapshot that would only make a copy cheaper.
#define SHORT_PATIENCE (2 * CLOCK_SECOND)

// AGAIN: another request got in between, and nothing was changed.
typedef enum { CREATE_DONE, CREATE_FAILED, CREATE_AGAIN } create_outcome;

static create_outcome again_if_gone(const failure *why) {
    return why->code == ERROR_NO_WORLD || why->code == ERROR_MOVED ? CREATE_AGAIN : CREATE_FAILED;
}

// Whether the database knows all about a world. If it has a ttl, its owner must still hear that it is in use.
static bool is_on_record(const directory_row *row) {
    return !row->held || (row->info.durable && row->info.ttl == 0);
}

static create_outcome reuse(node *n, const create_params *params, directory_row *row, world_info *out, failure *why) {
    uint32_t epoch = row->info.epoch;
    if (row->owner == n->id) {
        world_entry *entry = holding_use(n, params->name, why);
        if (!entry)
            return again_if_gone(why);
        row->info = entry_info(entry);
        entry_release(entry);
    } else if (!is_on_record(row) &&
               !(question_refresh(n, row, why) && directory_find(n, "world", params->name, row, why))) {
        return again_if_gone(why);
    }
    *out = row->info;
    return out->epoch == epoch ? CREATE_DONE : CREATE_AGAIN;
}

// Reads a world that another node holds. A snapshot names its level by a hash, so that a node which has the level reads
// next to nothing. The owner is asked for one if the last is behind.
static world_entry *read_source(node *n, const directory_row *row, failure *why) {
    text name = info_name(&row->info);
    int64_t revision = (int64_t)row->info.revision;
    if (!is_on_record(row)) {
        if (!question_ask(n, row->owner, ASK_SNAPSHOT, &name, 1, QUESTION_PATIENCE, &revision, why) || revision < 0) {
            if (revision < 0) // It is no longer there.
                fail_no_world(why, "from", name);
            return NULL;
        }
    } else if (row->held && row->owner_alive && row->snapshot_revision != revision) {
        question_ask(n, row->owner, ASK_SNAPSHOT, &name, 1, SHORT_PATIENCE, NULL, &(failure){0});
    }
    return cache_load(n, row, (uint64_t)revision, why);
}

static create_outcome build(node *n, const create_params *params, world_entry **out, failure *why) {
    if (!params->from.size) {
        *out = worlds_build(n->service, params, NULL, why);
        return *out ? CREATE_DONE : CREATE_FAILED;
    }
    world_entry *source = holding_find(n, params->from);
    directory_row row = {.owner = n->id};
    if (!source && !directory_find(n, "from", params->from, &row, why))
        return CREATE_FAILED;
    if (!source)
        source = row.owner == n->id ? holding_use(n, params->from, why) : read_source(n, &row, why);
    if (!source)
        return again_if_gone(why);
    source->last_used = clock_now();
    lock_take(&source->lock, LOCK_TO_WRITE);
    bool gone = source->gone;
    *out = gone ? NULL : worlds_build(n->service, params, source, why);
    if (*out && row.owner == n->id && source->info.durable)
        node_changed(&n->persistence, source);
    lock_release(&source->lock);
    entry_release(source);
    return *out ? CREATE_DONE : gone ? CREATE_AGAIN : CREATE_FAILED;
}

static bool choose_owner(node *n, int64_t *owner, failure *why) {
    size_t count, most = n->service->settings.limits.worlds;
    if (!directory_choose_node(n, owner, &count, why))
        return false;
    return count < most || fail(why, ERROR_TOO_LARGE, "world: the nodes are at their limit of %zu worlds each", most);
}

// Enters the world into the directory, in place of `old` unless that is NULL.
static create_outcome enter(node *n, world_entry *entry, int64_t owner, const directory_row *old, failure *why) {
    world_info *info = &entry->info;
    info->epoch += old && old->info.epoch == info->epoch;
    stored_record snapshot = {0};
    if (!journal_attach(entry, why) || !journal_snapshot(entry, &snapshot, why) || !blobs_upload(n, &snapshot, why)) {
        record_free(&snapshot);
        return CREATE_FAILED;
    }
    sql_value holder = sql_integer_if(owner, owner), stored[RECORD_VALUES];
    sql_record_values(&snapshot, stored);
    sql_statement steps[] = {
        {.text = "DELETE FROM collided_worlds WHERE name = $1 AND owner IS NOT DISTINCT FROM $2 AND epoch = $3"
                 " AND ($2 IS NULL OR EXISTS (SELECT FROM collided_nodes WHERE id = $2))",
         {sql_name(entry_name(entry)), holder, sql_integer(old ? old->info.epoch : 0)}},
        {.text = "WITH w AS (INSERT INTO collided_worlds (" SQL_INFO_COLUMNS ", owner) VALUES (" SQL_INFO_VALUES ","
                 " (SELECT id FROM collided_nodes WHERE id = $11 FOR KEY SHARE)) ON CONFLICT (name) DO NOTHING "
                 "RETURNING id)"
                 " SELECT collided_add_record(id, 0, $12, $13) FROM w",
         {[INFO_COLUMNS] = holder, stored[RECORD_BYTES], stored[RECORD_NEEDS]}}};
    sql_world_values(info, steps[1].values);
    store_outcome outcome = old ? directory_run(n, steps, 2, why) : directory_run(n, steps + 1, 1, why);
    why->may_have_applied = outcome == STORE_UNKNOWN;
    bool entered = outcome == STORE_DONE && PQntuples(steps[1].result) > 0;
    sql_clear(steps, 2);
    record_free(&snapshot);
    return entered ? CREATE_DONE : outcome == STORE_DONE ? CREATE_AGAIN : CREATE_FAILED;
}

// A world that is copied over itself stays locked, so that no write falls between.
static create_outcome copy_over(node *n, const create_params *params, const directory_row *old, world_entry *here,
                                world_entry **out, failure *why) {
    assert(old);
    lock_take(&here->turn, LOCK_TO_WRITE);
    lock_take(&here->lock, LOCK_TO_WRITE);
    create_outcome outcome = CREATE_AGAIN;
    if (!here->tenure.out_of_step && here->info.epoch == old->info.epoch) {
        *out = worlds_build(n->service, params, here, why);
        outcome = *out ? enter(n, *out, n->id, old, why) : CREATE_FAILED;
    }
    if (outcome == CREATE_DONE)
        registry_remove(n->service->worlds, here);
    if (outcome == CREATE_FAILED && why->may_have_applied)
        holding_mark_out_of_step(n, here);
    lock_release(&here->lock);
    lock_release(&here->turn);
    return outcome;
}

// *entry is NULL for a world that is copied over itself.
static create_outcome create_here(node *n, const create_params *params, const directory_row *old, world_entry **entry,
                                  failure *why) {
    registry *worlds = n->service->worlds;
    name_lock lock;
    registry_lock_name(worlds, &lock, params->name);
    bool ready = *entry || holding_sync_locked(n, &lock, NULL, why);
    world_entry *here = registry_find(worlds, params->name);
    create_outcome outcome = !ready   ? again_if_gone(why)
                             : *entry ? enter(n, *entry, n->id, old, why)
                                      : copy_over(n, params, old, here, entry, why);
    if (outcome == CREATE_DONE) {
        holding_evict(n, params->name);
        holding_sync_locked(n, &lock, *entry, &(failure){0}); // Or else it loads later, as on any other node.
    } else if (here && outcome == CREATE_FAILED && why->may_have_applied) {
        holding_mark_out_of_step(n, here);
    }
    registry_unlock_name(worlds, &lock);
    entry_release(here);
    return outcome;
}

static create_outcome create_there(node *n, world_entry *entry, int64_t owner, const directory_row *old, failure *why) {
    create_outcome outcome = enter(n, entry, owner, old, why);
    // The old world must be out of service before the client hears of the new one.
    if (outcome != CREATE_DONE || !old || question_refresh(n, old, why))
        return outcome;
    why->code = ERROR_UNAVAILABLE; // Any other would say that nothing changed.
    why->may_have_applied = true;
    return CREATE_FAILED;
}

// A new world stays with the node of the one that it replaces, where the clients are.
static create_outcome create_new(node *n, const create_params *params, const directory_row *old, world_info *out,
                                 failure *why) {
    int64_t owner = old ? old->owner : 0;
    bool over_itself = old && text_equal(params->from, params->name);
    if (over_itself && owner != n->id) {
        fail_elsewhere(n, old, why);
        return CREATE_FAILED;
    }
    world_entry *entry = NULL;
    create_outcome outcome = over_itself ? CREATE_DONE : build(n, params, &entry, why);
    if (outcome == CREATE_DONE && !old && !choose_owner(n, &owner, why))
        outcome = CREATE_FAILED;
    if (outcome == CREATE_DONE)
        outcome = owner == n->id ? create_here(n, params, old, &entry, why) : create_there(n, entry, owner, old, why);
    if (outcome == CREATE_DONE) {
        *out = entry_info(entry);
        out->revision = 0;
    }
    entry_release(entry);
    return outcome;
}

static create_outcome create_once(node *n, const create_params *params, world_info *out, bool *created, failure *why) {
    directory_row old;
    bool exists = directory_find(n, "world", params->name, &old, why);
    if (!exists && why->code != ERROR_NO_WORLD)
        return CREATE_FAILED;
    if (exists && params->reuse && create_params_match(params, &old.info, why))
        return reuse(n, params, &old, out, why);
    if (exists && !params->replace) {
        if (!params->reuse)
            fail_exists(why, params->name);
        return CREATE_FAILED;
    }
    create_params settled = worlds_params_over(params, exists ? &old.info : NULL);
    create_outcome outcome = create_new(n, &settled, exists ? &old : NULL, out, why);
    *created = outcome == CREATE_DONE;
    return outcome;
}

bool node_create(placement *p, const create_params *params, world_info *out, bool *created, failure *why) {
    node *n = (node *)p;
    // Game servers that reconnect with `reuse` get their world while the database is away.
    world_entry *here = params->reuse ? holding_find(n, params->name) : NULL;
    bool reused = here && create_params_match(params, &here->info, &(failure){0});
    if (reused) {
        here->last_used = clock_now();
        *out = entry_info(here);
    }
    entry_release(here);
    for (useconds_t attempt = 0; !reused && attempt < ATTEMPTS; attempt++) {
        usleep(attempt * 2000);
        failure cause = {0};
        create_outcome outcome = create_once(n, params, out, created, &cause);
        if (outcome == CREATE_FAILED)
            *why = cause;
        if (outcome != CREATE_AGAIN)
            return outcome == CREATE_DONE;
    }
    return reused ||
           fail(why, ERROR_UNAVAILABLE, "world: %s, or its source, keeps changing hands", quote(params->name).string);
}

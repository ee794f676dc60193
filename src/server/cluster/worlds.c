// create, drop and list, for the whole cluster.
//
// A new world starts as a row and a snapshot in the database, whichever node is to hold it. So a create is one
// transaction, and needs nothing from that node unless it replaces a world there.
#include "server/cluster/node.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

#include <unistd.h>

enum { ATTEMPTS = 10 };

// AGAIN: another request got in between, and nothing was changed.
typedef enum { CREATE_DONE, CREATE_FAILED, CREATE_AGAIN } create_outcome;

static create_outcome again_if_gone(const failure *why) {
    return why->code == ERROR_NO_WORLD || why->code == ERROR_MOVED ? CREATE_AGAIN : CREATE_FAILED;
}

// NULL if the world is not here, or may not be answered for.
static world_entry *find_covered(node *n, text name) {
    world_entry *entry = registry_find(n->service->worlds, name);
    if (entry && lease_covers(n, entry) && !journal_of(entry)->in_doubt)
        return entry;
    entry_release(entry);
    return NULL;
}

static world_entry *find_owned(node *n, text name, failure *why) {
    if (!holding_sync(n, name, why))
        return NULL;
    world_entry *entry = registry_find(n->service->worlds, name);
    if (entry)
        entry->last_used = clock_now();
    else
        fail_no_world(why, "world", name);
    return entry;
}

// Whether the database knows all about a world. If it has a ttl, its owner must still hear that it is in use.
static bool is_on_record(const directory_row *row) {
    return !row->held || (row->info.durable && row->info.ttl == 0);
}

static create_outcome reuse(node *n, const create_params *params, directory_row *row, world_info *out, failure *why) {
    uint32_t epoch = row->info.epoch;
    if (row->owner == n->id) {
        world_entry *entry = find_owned(n, params->name, why);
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

static create_outcome build(node *n, const create_params *params, world_entry **out, failure *why) {
    if (!params->from.size) {
        *out = worlds_build(n->service, params, NULL, why);
        return *out ? CREATE_DONE : CREATE_FAILED;
    }
    directory_row row;
    if (!directory_find(n, "from", params->from, &row, why))
        return CREATE_FAILED;
    world_entry *source = row.owner == n->id   ? find_owned(n, params->from, why)
                          : is_on_record(&row) ? directory_load(n, params->from, row.claim, why)
                                               : question_copy(n, &row, why);
    if (!source)
        return again_if_gone(why);
    lock_take(&source->lock, LOCK_TO_WRITE);
    bool gone = source->gone;
    *out = gone ? NULL : worlds_build(n->service, params, source, why);
    lock_release(&source->lock);
    entry_release(source);
    return *out ? CREATE_DONE : gone ? CREATE_AGAIN : CREATE_FAILED;
}

static bool choose_owner(node *n, int64_t *owner, failure *why) {
    sql_statement s = {.text = SQL_CHOOSE_NODE};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    bool found = PQntuples(s.result) > 0;
    *owner = found ? sql_get_integer(s.result, 0, 0) : 0;
    size_t count = found ? (size_t)sql_get_integer(s.result, 0, 1) : 0, most = n->service->settings.limits.worlds;
    sql_clear(&s, 1);
    if (!found)
        return fail(why, ERROR_UNAVAILABLE, "no node is taking new worlds");
    return count < most || fail(why, ERROR_TOO_LARGE, "world: the nodes are at their limit of %zu worlds each", most);
}

// Enters the world into the directory, in place of `old` unless that is NULL.
static create_outcome enter(node *n, world_entry *entry, int64_t owner, const directory_row *old, failure *why) {
    world_info *info = &entry->info;
    info->epoch += old && old->info.epoch == info->epoch;
    stored_record snapshot;
    if (!journal_attach(entry, why) || !journal_snapshot(entry, &snapshot, why))
        return CREATE_FAILED;
    journal_of(entry)->snapshot_size = snapshot.size;
    sql_value name = sql_name(entry_name(entry)), holder = sql_integer_if(owner, owner);
    sql_statement steps[] = {
        {.text = "DELETE FROM collided_worlds WHERE name = $1 AND owner IS NOT DISTINCT FROM $2 AND epoch = $3"
                 " AND ($2 IS NULL OR EXISTS (SELECT FROM collided_nodes WHERE id = $2))",
         {name, holder, sql_integer_if(old, old ? old->info.epoch : 0)}},
        {.text = "WITH w AS (INSERT INTO collided_worlds (name, owner, epoch, durable, dim, tolerance, history, ttl,"
                 "   bodies) VALUES ($1, (SELECT id FROM collided_nodes WHERE id = $2 FOR KEY SHARE), $3, $4, $5, $6,"
                 "   $7, $8, $9) ON CONFLICT (name) DO NOTHING RETURNING id)"
                 " INSERT INTO collided_records SELECT id, 0, $10 FROM w RETURNING 1",
         {name, holder, sql_integer(info->epoch), sql_flag(info->durable), sql_integer(info->dim),
          sql_number(info->tolerance), sql_integer(info->history), sql_number(info->ttl),
          sql_integer((int64_t)info->bodies), sql_bytes(snapshot.data, snapshot.size)}}};
    store_outcome outcome = directory_run(n, steps, 2, why);
    why->may_have_applied = outcome == STORE_UNKNOWN;
    bool entered = outcome == STORE_DONE && PQntuples(steps[1].result) > 0;
    sql_clear(steps, 2);
    memory_free(snapshot.data);
    return entered ? CREATE_DONE : outcome == STORE_DONE ? CREATE_AGAIN : CREATE_FAILED;
}

// A world that is copied over itself stays locked, so that no write falls between.
static create_outcome copy_over(node *n, const create_params *params, const directory_row *old, world_entry *here,
                                world_entry **out, failure *why) {
    lock_take(&here->turn, LOCK_TO_WRITE);
    lock_take(&here->lock, LOCK_TO_WRITE);
    create_outcome outcome = CREATE_AGAIN;
    if (!journal_of(here)->in_doubt && here->info.epoch == old->info.epoch) {
        *out = worlds_build(n->service, params, here, why);
        outcome = *out ? enter(n, *out, n->id, old, why) : CREATE_FAILED;
    }
    if (outcome == CREATE_DONE)
        registry_remove(n->service->worlds, here);
    if (outcome == CREATE_FAILED && why->code == ERROR_UNAVAILABLE)
        holding_doubt(n, here);
    lock_release(&here->lock);
    lock_release(&here->turn);
    return outcome;
}

// *entry is NULL for a world that is copied over itself.
static create_outcome create_here(node *n, const create_params *params, const directory_row *old, world_entry **entry,
                                  failure *why) {
    registry *worlds = n->service->worlds;
    name_lock claim;
    registry_lock_name(worlds, &claim, params->name);
    bool ready = *entry || holding_sync_claimed(n, &claim, NULL, why);
    world_entry *here = registry_find(worlds, params->name);
    create_outcome outcome = !ready   ? again_if_gone(why)
                             : *entry ? enter(n, *entry, n->id, old, why)
                                      : copy_over(n, params, old, here, entry, why);
    if (outcome == CREATE_DONE) {
        holding_evict(n, params->name);
        holding_sync_claimed(n, &claim, *entry, &(failure){0}); // Or else it loads later, as on any other node.
    } else if (here && outcome == CREATE_FAILED && why->code == ERROR_UNAVAILABLE) {
        holding_doubt(n, here);
    }
    registry_unlock_name(worlds, &claim);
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
    world_entry *here = params->reuse ? find_covered(n, params->name) : NULL;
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

// The world need not be loaded, so that one which cannot be is still dropped.
static bool drop_claimed(node *n, text name, world_entry *here, failure *why) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        directory_row row;
        if (!directory_find(n, "world", name, &row, why))
            return false;
        if (row.owner != n->id)
            return fail_elsewhere(n, &row, why);
        store_write write = {.action = STORE_DROP, .claim = row.claim};
        store_outcome outcome = store_run(n->storage.store, &write);
        if (outcome == STORE_SUPERSEDED)
            continue;
        if (outcome == STORE_DONE)
            holding_evict(n, name);
        if (outcome == STORE_UNKNOWN && here)
            holding_doubt(n, here);
        return journal_outcome(name, &write, why);
    }
    return fail(why, ERROR_UNAVAILABLE, "world: %s keeps changing hands", quote(name).string);
}

static bool expire_claimed(node *n, world_entry *here, failure *why) {
    if (!here || !worlds_expired(here, clock_now()) || !n->lease.connected || !lease_covers(n, here))
        return true;
    store_write write = {.action = STORE_DROP, .claim = journal_of(here)->claim};
    if (store_run(n->storage.store, &write) == STORE_DONE) {
        holding_evict(n, entry_name(here));
        log_info("dropped the world %s: idle for its ttl of %g s", quote(entry_name(here)).string, here->info.ttl);
    } else if (write.outcome == STORE_UNKNOWN || write.outcome == STORE_SUPERSEDED) {
        holding_doubt(n, here);
    }
    return journal_outcome(entry_name(here), &write, why);
}

bool node_drop(placement *p, text name, bool only_if_expired, failure *why) {
    node *n = (node *)p;
    name_lock claim;
    registry_lock_name(n->service->worlds, &claim, name);
    world_entry *here = registry_find(n->service->worlds, name);
    bool done = only_if_expired ? expire_claimed(n, here, why) : drop_claimed(n, name, here, why);
    registry_unlock_name(n->service->worlds, &claim);
    entry_release(here);
    return done;
}

static text name_of(const world_info *info) {
    return (text){info->name, info->name_size};
}

bool node_list(placement *p, text after, world_info *out, size_t *count, failure *why) {
    node *n = (node *)p;
    size_t room = *count;
    if (!directory_list(n, after, out, count, why))
        return false;
    bool all_durable = true;
    for (size_t i = 0; i < *count; i++)
        all_durable &= out[i].durable;
    if (all_durable)
        return true;
    question_refresh_range(n, name_of(&out[0]), name_of(&out[*count - 1]));
    *count = room;
    if (!directory_list(n, after, out, count, why))
        return false;
    for (size_t i = 0; i < *count; i++) {
        world_entry *here = out[i].durable ? NULL : find_covered(n, name_of(&out[i]));
        if (here && here->info.epoch == out[i].epoch)
            out[i] = entry_info(here);
        entry_release(here);
    }
    return true;
}

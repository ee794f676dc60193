#include "server/cluster/holding.h"

#include "common/system/log.h"
#include "server/cluster/cache.h"
#include "server/cluster/records.h"

#include <inttypes.h>

enum { ATTEMPTS = 5, ADOPTION_PAGE = 256 };
// How long a node lets be after a world has failed to load. Matches end, and make room, at about this pace.
#define PAUSE_AFTER_FAILURE (10 * CLOCK_SECOND)

void holding_evict(node *n, text name) {
    world_entry *entry = registry_lock(n->service->worlds, name, LOCK_TO_WRITE);
    if (!entry)
        return;
    registry_remove(n->service->worlds, entry);
    lock_release(&entry->lock);
    entry_release(entry);
}

void holding_mark_out_of_step(node *n, world_entry *entry) {
    entry->tenure.out_of_step = true;
    n->out_of_step = true;
    job_request(n, JOB_RESYNC);
}

world_entry *holding_find(node *n, text name) {
    world_entry *entry = registry_find(n->service->worlds, name);
    if (entry && lease_covers(n, entry) && !entry->tenure.out_of_step)
        return entry;
    entry_release(entry);
    return NULL;
}

world_entry *holding_use(node *n, text name, failure *why) {
    world_entry *entry = holding_find(n, name);
    if (!entry && holding_sync(n, name, why) && !(entry = registry_find(n->service->worlds, name)))
        fail_no_world(why, "world", name);
    if (entry)
        entry->last_used = clock_now();
    return entry;
}

// AGAIN: the directory changed meanwhile.
typedef enum { SYNC_HELD, SYNC_FAILED, SYNC_AGAIN } sync_outcome;

// A new claim voids whatever write is still on its way under the old one, so the revision that comes back is final.
static sync_outcome renew_claim(node *n, directory_row *row, failure *why) {
    sql_statement s = {.text = "UPDATE collided_worlds SET claim = DEFAULT"
                               " WHERE claim = $1 AND owner = $2 RETURNING claim, revision",
                       {sql_integer(row->claim), sql_integer(n->id)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return SYNC_FAILED;
    bool ours = PQntuples(s.result) > 0;
    if (ours) {
        row->claim = sql_get_integer(s.result, 0, 0);
        row->info.revision = (uint64_t)sql_get_integer(s.result, 0, 1);
    }
    sql_clear(&s, 1);
    return ours ? SYNC_HELD : SYNC_AGAIN;
}

// A world that is not durable takes no writes before its snapshot is gone, or a crash would bring it back stale under
// the same epoch. False if the claim is void.
static bool mark_held(node *n, world_entry *entry, const directory_row *row) {
    sql_statement s = {.text = "WITH w AS (UPDATE collided_worlds SET held = true WHERE claim = $1 AND owner = $2"
                               " RETURNING id, durable), r AS (DELETE FROM collided_records USING w"
                               " WHERE world = id AND (revision < 0 OR NOT durable)) SELECT 1 FROM w",
                       {sql_integer(row->claim), sql_integer(n->id)}};
    int64_t marked;
    bool answered = directory_ask(n, s, &marked, &(failure){0}) == STORE_DONE;
    journal_of(entry)->claim = row->claim;
    entry->tenure.server_start = row->server_start;
    entry->tenure.published = row->info.revision;
    entry->tenure.drop_sent = false;
    entry->tenure.out_of_step = !marked;
    if (!answered)
        n->out_of_step = true;
    return marked || !answered;
}

// Whether the database has restarted or failed over since it last agreed with the entry, and so may have lost commits.
static bool may_have_lost(const world_entry *entry, const directory_row *row) {
    return entry->tenure.server_start != row->server_start;
}

// Puts back a world whose creation the database has lost, or that was carried over from an earlier term. While this
// node's term lasts, nothing else takes a row away but a drop, which it would know of.
static sync_outcome restore_row(node *n, world_entry *entry, failure *why) {
    log_warning("the database no longer has the world %s: storing it again", quote(entry_name(entry)).string);
    world_info info = entry_info(entry);
    sql_statement steps[2] = {{.text = "INSERT INTO collided_worlds (" SQL_INFO_COLUMNS ", owner, held)"
                                       " SELECT " SQL_INFO_VALUES ", id, true FROM collided_nodes"
                                       " WHERE id = $11 AND term = $12 FOR KEY SHARE ON CONFLICT (name) DO NOTHING",
                               {[INFO_COLUMNS] = sql_integer(n->id), sql_integer(entry->tenure.term)}}};
    sql_world_values(&info, steps[0].values);
    stored_record snapshot = {0};
    bool ready = !info.durable || records_take_snapshot(n, entry, &snapshot, why);
    steps[1] = records_put_snapshot(n, entry, &snapshot);
    bool restored = ready && directory_run(n, steps, info.durable ? 2 : 1, why) == STORE_DONE;
    sql_clear(steps, 2);
    record_free(&snapshot);
    return restored ? SYNC_AGAIN : SYNC_FAILED;
}

// For a durable world, under its turn and a new claim.
static sync_outcome agree_on_revision(node *n, world_entry *entry, const directory_row *row, failure *why) {
    uint64_t ours = entry_info(entry).revision, stored = row->info.revision;
    quoted name = quote(entry_name(entry));
    if (stored == ours)
        return SYNC_HELD;
    if (stored < ours && may_have_lost(entry, row)) {
        log_warning("the database has lost the last %" PRIu64 " writes to world %s: storing it again", ours - stored,
                    name.string);
        return records_store_snapshot(n, entry, why) ? SYNC_HELD : SYNC_FAILED;
    }
    log_warning("world %s is at revision %" PRIu64 " in the database, not %" PRIu64 ": loading it again", name.string,
                stored, ours);
    holding_evict(n, entry_name(entry));
    return SYNC_AGAIN;
}

// For a world that is here, and this node's by the directory.
static sync_outcome confirm(node *n, world_entry *entry, directory_row *row, failure *why) {
    bool revision_in_question = entry->info.durable && may_have_lost(entry, row);
    if (row->held && row->claim == journal_of(entry)->claim && !entry->tenure.out_of_step && !revision_in_question) {
        entry->tenure.server_start = row->server_start;
        entry->tenure.published = row->info.revision;
        return SYNC_HELD;
    }
    lock_take(&entry->turn, LOCK_TO_WRITE);
    sync_outcome outcome = renew_claim(n, row, why);
    if (outcome == SYNC_HELD && entry->info.durable)
        outcome = agree_on_revision(n, entry, row, why);
    if (outcome == SYNC_HELD && !mark_held(n, entry, row))
        outcome = SYNC_AGAIN;
    lock_release(&entry->turn);
    return outcome;
}

static bool needs_sync(const node *n, const world_entry *entry) {
    const tenure *t = &entry->tenure;
    return t->out_of_step || t->term != n->lease.term || t->server_start != n->lease.server_start;
}

static sync_outcome install(node *n, name_lock *lock, world_entry *entry, const directory_row *row, failure *why) {
    registry *worlds = n->service->worlds;
    // A world that exists must live somewhere, so --max-worlds only applies when one is created.
    if (!lock->has_room && !registry_make_room(worlds, lock, SIZE_MAX, why))
        return SYNC_FAILED;
    if (!mark_held(n, entry, row))
        return SYNC_AGAIN;
    entry->last_used = clock_now();
    registry_install(worlds, lock, entry);
    if (needs_sync(n, entry))
        n->out_of_step = true;
    return SYNC_HELD;
}

static sync_outcome take_on(node *n, name_lock *lock, directory_row *row, world_entry *built, int64_t term,
                            failure *why) {
    if (row->held && !row->info.durable) { // It was only ever in this node's memory, and is not there now.
        sql_statement s = {.text = "DELETE FROM collided_worlds WHERE claim = $1", {sql_integer(row->claim)}};
        return directory_ask(n, s, NULL, why) == STORE_DONE ? SYNC_AGAIN : SYNC_FAILED;
    }
    // Nobody has written under the claim of a world that is not held.
    sync_outcome outcome = row->held ? renew_claim(n, row, why) : SYNC_HELD;
    if (outcome != SYNC_HELD)
        return outcome;
    bool unchanged = built && built->info.epoch == row->info.epoch && built->info.revision == row->info.revision;
    world_entry *entry = unchanged ? entry_retain(built) : records_load(n, lock->name, row->claim, why);
    if (!entry)
        return why->code == ERROR_NO_WORLD ? SYNC_AGAIN : SYNC_FAILED;
    entry->tenure.term = term;
    outcome = install(n, lock, entry, row, why);
    cache_forget(n, lock->name);
    entry_release(entry);
    return outcome;
}

// Gives a world that did not fit to a node that is not short of memory. False if there is none.
static bool pass_to_node_with_room(node *n, const directory_row *row) {
    n->short_of_memory_until = clock_now() + PAUSE_AFTER_FAILURE;
    sql_statement steps[] = {
        {.text = "UPDATE collided_nodes SET short_of_memory = true WHERE id = $1", {sql_integer(n->id)}},
        {.text = "UPDATE collided_worlds SET owner = other.id, held = false, claim = DEFAULT FROM"
                 " (SELECT id FROM collided_nodes WHERE NOT leaving AND NOT short_of_memory"
                 "  ORDER BY renewed < now() - interval '2 s', random() LIMIT 1 FOR KEY SHARE) other"
                 " WHERE claim = $1 AND owner = $2 RETURNING 1",
         {sql_integer(row->claim), sql_integer(n->id)}}};
    bool passed = directory_run(n, steps, 2, &(failure){0}) == STORE_DONE && PQntuples(steps[1].result);
    sql_clear(steps, 2);
    if (passed)
        log_warning("no memory for world %s: passed it to another node", quote(info_name(&row->info)).string);
    return passed;
}

// For a world that is this node's by the directory, and not here.
static sync_outcome adopt(node *n, name_lock *lock, directory_row *row, world_entry *built, int64_t term,
                          failure *why) {
    sync_outcome outcome = SYNC_AGAIN;
    n->arrivals++;
    if (!n->leaving)
        outcome = take_on(n, lock, row, built, term, why);
    else if (!handover_unloaded(n, lock->name, why))
        outcome = SYNC_FAILED;
    if (outcome == SYNC_FAILED && why->code == ERROR_NO_MEMORY && pass_to_node_with_room(n, row))
        outcome = SYNC_AGAIN;
    n->arrivals--;
    return outcome;
}

// `here` is NULL, or the world of that name in the registry.
static sync_outcome sync_once(node *n, name_lock *lock, world_entry *here, world_entry *built, failure *why) {
    int64_t term = n->lease.term;
    directory_row row;
    bool found = directory_find(n, "world", lock->name, &row, why);
    if (!found && why->code != ERROR_NO_WORLD)
        return SYNC_FAILED;
    if (here && here->tenure.term != term && lease_carries_over(n, here)) {
        here->tenure.out_of_step = true;
        here->tenure.server_start = 0; // No server has agreed with it in this term.
        here->tenure.term = term;
    }
    if (here && here->tenure.term == term) {
        if (found && row.owner == n->id && row.info.epoch == here->info.epoch)
            return confirm(n, here, &row, why);
        if (!found && may_have_lost(here, &row) && !here->tenure.drop_sent)
            return restore_row(n, here, why);
        if (found && may_have_lost(here, &row))
            log_error("the database now has another owner or epoch for world %s: this node lets go of it",
                      quote(lock->name).string);
    }
    holding_evict(n, lock->name);
    if (!found)
        return SYNC_FAILED;
    if (row.owner == n->id)
        return adopt(n, lock, &row, built, term, why);
    if (!row.owner && !n->leaving)
        return directory_sweep(n, REMOVE_NONE, why) ? SYNC_AGAIN : SYNC_FAILED;
    fail_elsewhere(n, &row, why);
    return SYNC_FAILED;
}

bool holding_sync_locked(node *n, name_lock *lock, world_entry *built, failure *why) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        failure cause = {0};
        world_entry *here = registry_find(n->service->worlds, lock->name);
        sync_outcome outcome = sync_once(n, lock, here, built, &cause);
        entry_release(here);
        if (outcome == SYNC_FAILED)
            *why = cause;
        if (outcome != SYNC_AGAIN)
            return outcome == SYNC_HELD;
    }
    return fail(why, ERROR_UNAVAILABLE, "world: no node has taken %s on yet", quote(lock->name).string);
}

bool holding_sync(node *n, text name, failure *why) {
    name_lock lock;
    registry_lock_name(n->service->worlds, &lock, name);
    bool held = holding_sync_locked(n, &lock, NULL, why);
    registry_unlock_name(n->service->worlds, &lock);
    return held;
}

void holding_resync(node *n) {
    registry *worlds = n->service->worlds;
    n->out_of_step = false;
    for (world_entry *entry = registry_after(worlds, text_of("")), *next; entry; entry = next) {
        failure why = {0};
        if (needs_sync(n, entry) && !holding_sync(n, entry_name(entry), &why) && why.code != ERROR_MOVED &&
            why.code != ERROR_NO_WORLD)
            n->out_of_step = true;
        next = registry_after(worlds, entry_name(entry));
        entry_release(entry);
    }
}

// Worlds also load when they are first asked for. Loading them unasked saves that wait, and lets their ttl run.
void holding_adopt(node *n) {
    if (clock_now() < n->adopt_after)
        return;
    bool all = atomic_exchange(&n->adopt_all, false);
    int64_t after = 0;
    for (int count = ADOPTION_PAGE; count == ADOPTION_PAGE;) {
        sql_statement s = {.text = "SELECT name, id FROM collided_worlds WHERE owner = $1 AND ($4 OR NOT held)"
                                   " AND id > $2 ORDER BY id LIMIT $3",
                           {sql_integer(n->id), sql_integer(after), sql_integer(ADOPTION_PAGE), sql_flag(all)}};
        failure why = {0};
        if (directory_run(n, &s, 1, &why) != STORE_DONE) {
            n->adopt_all |= all;
            return;
        }
        count = PQntuples(s.result);
        for (int i = 0; i < count && !n->leaving; i++)
            if (!holding_sync(n, sql_get_bytes(s.result, i, 0), &why) &&
                (why.code == ERROR_NO_MEMORY || why.code == ERROR_STORAGE))
                n->adopt_after = clock_now() + PAUSE_AFTER_FAILURE;
        after = count ? sql_get_integer(s.result, count - 1, 1) : 0;
        sql_clear(&s, 1);
    }
}

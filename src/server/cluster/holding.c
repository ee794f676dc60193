#include "server/cluster/node.h"

#include "common/system/log.h"

enum { ATTEMPTS = 5, ADOPTION_PAGE = 256 };

void holding_evict(node *n, text name) {
    world_entry *entry = registry_lock(n->service->worlds, name, LOCK_TO_WRITE);
    if (!entry)
        return;
    registry_remove(n->service->worlds, entry);
    lock_release(&entry->lock);
    entry_release(entry);
}

void holding_doubt(node *n, world_entry *entry) {
    journal_of(entry)->in_doubt = true;
    n->unsettled = true;
}

bool fail_elsewhere(const node *n, const directory_row *row, failure *why) {
    quoted name = quote((text){row->info.name, row->info.name_size});
    // An owner with this node's address is the process that this one succeeded.
    if (!row->owner_alive || strcmp(row->address, n->address) == 0)
        return fail(why, ERROR_UNAVAILABLE, "world: %s is waiting for a node to take it over", name.string);
    fail(why, ERROR_MOVED, "world: %s is on the node at %s", name.string, quote(text_of(row->address)).string);
    memcpy(why->address, row->address, sizeof why->address);
    return false;
}

// AGAIN: the directory changed meanwhile.
typedef enum { SYNC_HELD, SYNC_FAILED, SYNC_AGAIN } sync_outcome;

// A new claim voids whatever write is still on its way under the old one, so the revision that comes back is final.
static sync_outcome renew_claim(node *n, directory_row *row, failure *why) {
    sql_statement s = {.text = "UPDATE collided_worlds SET claim = nextval('collided_claims')"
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
static bool mark_held(node *n, world_entry *entry, int64_t claim) {
    sql_statement s = {.text =
                           "WITH w AS (UPDATE collided_worlds SET held = true WHERE claim = $1 AND owner = $2"
                           "           RETURNING id, durable),"
                           "  r AS (DELETE FROM collided_records WHERE world = (SELECT id FROM w WHERE NOT durable))"
                           " SELECT 1 FROM w",
                       {sql_integer(claim), sql_integer(n->id)}};
    int64_t marked;
    journal *j = journal_of(entry);
    j->claim = claim;
    if (directory_ask(n, s, &marked, &(failure){0}) != STORE_DONE) {
        holding_doubt(n, entry);
        return true;
    }
    j->in_doubt = !marked;
    return marked;
}

// For a world that is here, and may be in doubt.
static sync_outcome confirm(node *n, world_entry *entry, directory_row *row, failure *why) {
    journal *j = journal_of(entry);
    if (row->held && !j->in_doubt)
        return SYNC_HELD;
    lock_take(&entry->turn, LOCK_TO_WRITE);
    sync_outcome outcome = renew_claim(n, row, why);
    bool behind = outcome == SYNC_HELD && entry->info.durable && row->info.revision != entry_info(entry).revision;
    if (behind) {
        log_warning("world %s has another revision in the database: loading it again", quote(entry_name(entry)).string);
        holding_evict(n, entry_name(entry));
    }
    if (behind || (outcome == SYNC_HELD && !mark_held(n, entry, row->claim)))
        outcome = SYNC_AGAIN;
    lock_release(&entry->turn);
    return outcome;
}

static sync_outcome install(node *n, name_lock *claim, world_entry *entry, int64_t stored_claim, failure *why) {
    registry *worlds = n->service->worlds;
    // A world that exists must live somewhere, so --max-worlds only applies when one is created.
    if (!claim->has_room && !registry_make_room(worlds, claim, SIZE_MAX, why))
        return SYNC_FAILED;
    if (!mark_held(n, entry, stored_claim))
        return SYNC_AGAIN;
    journal *j = journal_of(entry);
    j->published = entry->info.revision;
    entry->last_used = clock_now();
    registry_install(worlds, claim, entry);
    if (j->in_doubt || j->term != n->lease.term)
        n->unsettled = true;
    return SYNC_HELD;
}

static sync_outcome take_on(node *n, name_lock *claim, directory_row *row, world_entry *built, uint64_t term,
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
    world_entry *entry = unchanged ? entry_retain(built) : directory_load(n, claim->name, row->claim, why);
    if (!entry)
        return why->code == ERROR_NO_WORLD ? SYNC_AGAIN : SYNC_FAILED;
    journal_of(entry)->term = term;
    outcome = install(n, claim, entry, row->claim, why);
    entry_release(entry);
    return outcome;
}

static sync_outcome sync_owned(node *n, name_lock *claim, directory_row *row, world_entry *built, uint64_t term,
                               failure *why) {
    world_entry *here = registry_find(n->service->worlds, claim->name);
    bool same = here && here->info.epoch == row->info.epoch && journal_of(here)->term == term;
    sync_outcome outcome = same ? confirm(n, here, row, why) : SYNC_AGAIN;
    entry_release(here);
    if (same)
        return outcome;
    holding_evict(n, claim->name);
    n->arrivals++;
    if (!n->leaving)
        outcome = take_on(n, claim, row, built, term, why);
    else if (!handover_unloaded(n, claim->name, why))
        outcome = SYNC_FAILED;
    n->arrivals--;
    return outcome;
}

static sync_outcome sync_once(node *n, name_lock *claim, world_entry *built, failure *why) {
    uint64_t term = n->lease.term;
    directory_row row;
    bool found = directory_find(n, "world", claim->name, &row, why);
    if (found && row.owner == n->id)
        return sync_owned(n, claim, &row, built, term, why);
    if (found || why->code == ERROR_NO_WORLD)
        holding_evict(n, claim->name);
    if (found && !row.owner && !n->leaving)
        return directory_sweep(n, REMOVE_NONE, why) ? SYNC_AGAIN : SYNC_FAILED;
    if (found)
        fail_elsewhere(n, &row, why);
    return SYNC_FAILED;
}

bool holding_sync_claimed(node *n, name_lock *claim, world_entry *built, failure *why) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        failure cause = {0};
        sync_outcome outcome = sync_once(n, claim, built, &cause);
        if (outcome == SYNC_FAILED)
            *why = cause;
        if (outcome != SYNC_AGAIN)
            return outcome == SYNC_HELD;
    }
    return fail(why, ERROR_UNAVAILABLE, "world: no node has taken %s on yet", quote(claim->name).string);
}

bool holding_sync(node *n, text name, failure *why) {
    name_lock claim;
    registry_lock_name(n->service->worlds, &claim, name);
    bool held = holding_sync_claimed(n, &claim, NULL, why);
    registry_unlock_name(n->service->worlds, &claim);
    return held;
}

void holding_settle(node *n) {
    registry *worlds = n->service->worlds;
    n->unsettled = false;
    for (world_entry *entry = registry_after(worlds, text_of("")), *next; entry; entry = next) {
        const journal *j = journal_of(entry);
        failure why;
        if ((j->in_doubt || j->term != n->lease.term) && !holding_sync(n, entry_name(entry), &why) &&
            why.code != ERROR_MOVED && why.code != ERROR_NO_WORLD)
            n->unsettled = true;
        next = registry_after(worlds, entry_name(entry));
        entry_release(entry);
    }
}

// Worlds also load when they are first asked for. Loading them unasked saves that wait, and lets their ttl run.
void holding_adopt(node *n) {
    if (clock_now() < n->adopt_after)
        return;
    int64_t after = 0;
    for (int count = ADOPTION_PAGE; count == ADOPTION_PAGE;) {
        sql_statement s = {.text = "SELECT name, id FROM collided_worlds WHERE owner = $1 AND NOT held AND id > $2"
                                   " ORDER BY id LIMIT $3",
                           {sql_integer(n->id), sql_integer(after), sql_integer(ADOPTION_PAGE)}};
        failure why;
        if (directory_run(n, &s, 1, &why) != STORE_DONE)
            return;
        count = PQntuples(s.result);
        for (int i = 0; i < count && !n->leaving; i++)
            if (!holding_sync(n, sql_get_bytes(s.result, i, 0), &why) &&
                (why.code == ERROR_NO_MEMORY || why.code == ERROR_STORAGE))
                n->adopt_after = clock_now() + 10 * CLOCK_SECOND;
        after = count ? sql_get_integer(s.result, count - 1, 1) : 0;
        sql_clear(&s, 1);
    }
}

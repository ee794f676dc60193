// drop and list, for the whole cluster.
#include "common/system/log.h"
#include "server/cluster/holding.h"
#include "server/cluster/questions.h"

enum { ATTEMPTS = 10 };

// `here` is NULL, or the world of that name in the registry. `dropped` is false if the claim is void.
static bool delete_row(node *n, int64_t claim, text name, world_entry *here, bool *dropped, failure *why) {
    sql_statement s = {.text = "DELETE FROM collided_worlds WHERE claim = $1 AND owner IS NOT NULL RETURNING 1",
                       {sql_integer(claim)}};
    int64_t deleted;
    store_outcome outcome = directory_ask(n, s, &deleted, why);
    *dropped = deleted;
    if (deleted)
        holding_evict(n, name);
    why->may_have_applied = outcome == STORE_UNKNOWN;
    if (outcome == STORE_UNKNOWN && here) {
        here->tenure.drop_sent = true;
        holding_mark_out_of_step(n, here);
    }
    return outcome == STORE_DONE;
}

// The world need not be loaded, so that one which cannot be is still dropped.
static bool drop_locked(node *n, text name, world_entry *here, failure *why) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        directory_row row;
        if (!directory_find(n, "world", name, &row, why)) {
            if (why->code == ERROR_NO_WORLD) // If a failover has lost it, it must not be put back now.
                holding_evict(n, name);
            return false;
        }
        if (row.owner != n->id)
            return fail_elsewhere(n, &row, why);
        bool dropped, answered = delete_row(n, row.claim, name, here, &dropped, why);
        if (dropped || !answered)
            return dropped;
    }
    return fail(why, ERROR_UNAVAILABLE, "world: %s keeps changing hands", quote(name).string);
}

static bool expire_locked(node *n, world_entry *here, failure *why) {
    if (!here || !worlds_expired(here, clock_now()) || !n->lease.connected || !lease_covers(n, here))
        return true;
    bool dropped;
    if (!delete_row(n, journal_of(here)->claim, entry_name(here), here, &dropped, why))
        return false;
    if (dropped)
        log_info("dropped the world %s: idle for its ttl of %g s", quote(entry_name(here)).string, here->info.ttl);
    else
        holding_mark_out_of_step(n, here);
    return true;
}

bool node_drop(placement *p, text name, bool only_if_expired, failure *why) {
    node *n = (node *)p;
    name_lock lock;
    registry_lock_name(n->service->worlds, &lock, name);
    world_entry *here = registry_find(n->service->worlds, name);
    bool done = only_if_expired ? expire_locked(n, here, why) : drop_locked(n, name, here, why);
    registry_unlock_name(n->service->worlds, &lock);
    entry_release(here);
    return done;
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
    question_refresh_range(n, info_name(&out[0]), info_name(&out[*count - 1]));
    *count = room;
    if (!directory_list(n, after, out, count, why))
        return false;
    for (size_t i = 0; i < *count; i++) {
        world_entry *here = out[i].durable ? NULL : holding_find(n, info_name(&out[i]));
        if (here && here->info.epoch == out[i].epoch)
            out[i] = entry_info(here);
        entry_release(here);
    }
    return true;
}

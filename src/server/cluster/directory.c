#include "server/cluster/node.h"

#include "common/system/log.h"
#include "engine/base/memory.h"

#include <stdio.h>

// Returns -1 while the database is away.
static int borrow_connection(node *n) {
    int found = -1;
    pthread_mutex_lock(&n->mutex);
    while (found < 0 && n->lease.connected) {
        for (int i = SHARED_CONNECTIONS - 1; i >= 0; i--)
            found = n->lent[i] ? found : i;
        if (found >= 0)
            n->lent[found] = true;
        else
            condition_wait_until(&n->returned, &n->mutex, clock_now() + 100 * CLOCK_MILLISECOND);
    }
    pthread_mutex_unlock(&n->mutex);
    return found;
}

store_outcome directory_run(node *n, sql_statement *statements, size_t count, failure *why) {
    int which = borrow_connection(n);
    if (which < 0) {
        fail(why, ERROR_UNAVAILABLE, "this node cannot reach PostgreSQL");
        return STORE_UNREACHABLE;
    }
    postgres *database = &n->connections[which];
    store_outcome outcome = postgres_run(database, statements, count);
    if (outcome != STORE_DONE) {
        log_warning("cannot use the cluster's directory: %s", database->problem);
        fail(why, outcome == STORE_FAILED ? ERROR_STORAGE : ERROR_UNAVAILABLE, "%s", database->problem);
    }
    pthread_mutex_lock(&n->mutex);
    n->lent[which] = false;
    pthread_cond_signal(&n->returned);
    pthread_mutex_unlock(&n->mutex);
    return outcome;
}

store_outcome directory_ask(node *n, sql_statement statement, int64_t *answer, failure *why) {
    store_outcome outcome = directory_run(n, &statement, 1, why);
    if (answer)
        *answer = outcome == STORE_DONE && PQntuples(statement.result) ? sql_get_integer(statement.result, 0, 0) : 0;
    sql_clear(&statement, 1);
    return outcome;
}

#define INFO_COLUMNS "name, epoch, durable, dim, tolerance, history, ttl, revision, bodies, tick"
enum { AFTER_INFO = 10 };

static world_info read_info(const PGresult *result, int row) {
    world_info info = {.epoch = (uint32_t)sql_get_integer(result, row, 1),
                       .durable = sql_get_integer(result, row, 2),
                       .dim = (int)sql_get_integer(result, row, 3),
                       .tolerance = sql_get_number(result, row, 4),
                       .history = (uint32_t)sql_get_integer(result, row, 5),
                       .ttl = sql_get_number(result, row, 6),
                       .revision = (uint64_t)sql_get_integer(result, row, 7),
                       .bodies = (uint64_t)sql_get_integer(result, row, 8),
                       .tick = sql_get_integer(result, row, 9),
                       .has_tick = !PQgetisnull(result, row, 9)};
    text name = sql_get_bytes(result, row, 0);
    info.name_size = name.size < sizeof info.name ? name.size : sizeof info.name;
    memcpy(info.name, name.data, info.name_size);
    return info;
}

bool directory_find(node *n, const char *key, text name, directory_row *out, failure *why) {
    sql_statement s = {.text = "SELECT " INFO_COLUMNS ", owner, claim, held, expires > now(), address"
                               " FROM collided_worlds LEFT JOIN collided_nodes n ON n.id = owner WHERE name = $1",
                       {sql_name(name)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    bool found = PQntuples(s.result) > 0;
    if (found) {
        *out = (directory_row){.info = read_info(s.result, 0),
                               .owner = sql_get_integer(s.result, 0, AFTER_INFO),
                               .claim = sql_get_integer(s.result, 0, AFTER_INFO + 1),
                               .held = sql_get_integer(s.result, 0, AFTER_INFO + 2),
                               .owner_alive = sql_get_integer(s.result, 0, AFTER_INFO + 3)};
        snprintf(out->address, sizeof out->address, "%s", PQgetvalue(s.result, 0, AFTER_INFO + 4));
    } else {
        fail_no_world(why, key, name);
    }
    sql_clear(&s, 1);
    return found;
}

bool directory_list(node *n, text after, world_info *out, size_t *count, failure *why) {
    sql_statement s = {.text = "SELECT " INFO_COLUMNS " FROM collided_worlds WHERE name > $1 ORDER BY name LIMIT $2",
                       {sql_name(after), sql_integer((int64_t)*count)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    *count = (size_t)PQntuples(s.result);
    for (size_t i = 0; i < *count; i++)
        out[i] = read_info(s.result, (int)i);
    sql_clear(&s, 1);
    return true;
}

static world_entry *finish_entry(text name, replay *r, uint64_t revision, int64_t claim, failure *why) {
    world *w = replay_finish(r, revision);
    if (w)
        return journal_restore(name, w, r, claim, why);
    fail(why, r->status == RECORD_NO_MEMORY ? ERROR_NO_MEMORY : ERROR_STORAGE, "cannot load world %s: %s",
         quote(name).string, r->problem);
    log_error("%s", why->message);
    return NULL;
}

world_entry *directory_load(node *n, text name, int64_t claim, failure *why) {
    sql_statement s = {.text = "SELECT data, w.revision FROM collided_worlds w JOIN collided_records r ON world = id"
                               " WHERE claim = $1 ORDER BY r.revision",
                       {sql_integer(claim)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return NULL;
    int count = PQntuples(s.result);
    uint64_t revision = count ? (uint64_t)sql_get_integer(s.result, 0, 1) : 0;
    replay r = {.head.settings = worlds_settings(n->service, 0, 0, 0)};
    for (int i = 0; i < count; i++) {
        text data = sql_get_bytes(s.result, i, 0);
        replay_add(&r, data.data, data.size);
        if (r.status == RECORD_OK && !memory_has_room(0, MARGIN_FOR_WORK)) {
            r.status = RECORD_NO_MEMORY;
            r.problem = "the node is out of memory";
        }
    }
    sql_clear(&s, 1);
    if (count)
        return finish_entry(name, &r, revision, claim, why);
    fail_no_world(why, "world", name);
    return NULL;
}

world_entry *entry_from_snapshot(node *n, text name, text snapshot, failure *why) {
    replay r = {.head.settings = worlds_settings(n->service, 0, 0, 0)};
    replay_add(&r, snapshot.data, snapshot.size);
    return finish_entry(name, &r, r.head.revision, 0, why);
}

// A node that froze halfway through a transaction would keep its rows locked for as long as it stays frozen.
static const char end_dead_sessions[] =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN collided_nodes ON application_name = 'collided ' || id"
    " WHERE expires < now() AND id <> $1 AND xact_start IS NOT NULL AND usename = current_user";

static const char deal_out[] =
    "WITH living AS (SELECT array_agg(id ORDER BY random()) AS ids FROM collided_nodes"
    "                WHERE expires > now() AND NOT leaving),"
    "     orphans AS (SELECT id, row_number() OVER () AS place FROM collided_worlds WHERE owner IS NULL)"
    " UPDATE collided_worlds w SET owner = ids[1 + place::integer % cardinality(ids)], held = false,"
    "                              claim = nextval('collided_claims')"
    " FROM living, orphans WHERE w.id = orphans.id AND w.owner IS NULL AND ids IS NOT NULL";

bool directory_sweep(node *n, node_removal removal, failure *why) {
    sql_value self = sql_integer(n->id);
    if (removal == REMOVE_EXPIRED)
        directory_ask(n, (sql_statement){.text = end_dead_sessions, {self}}, NULL, &(failure){0});
    sql_statement steps[] = {
        {.text = "SELECT pg_advisory_xact_lock(hashtext('collided_sweep'))"},
        {.text = "DELETE FROM collided_nodes WHERE CASE WHEN id = $1 THEN $2 ELSE $3 AND expires < now() END"
                 " RETURNING address",
         {self, sql_flag(removal == REMOVE_SELF), sql_flag(removal == REMOVE_EXPIRED)}},
        {.text = "DELETE FROM collided_worlds WHERE owner IS NULL AND held AND NOT durable"},
        {.text = deal_out}};
    if (directory_run(n, steps, 4, why) != STORE_DONE)
        return false;
    if (removal == REMOVE_EXPIRED && PQntuples(steps[1].result))
        log_warning("removed %d nodes whose leases ran out, the first at %s: %s worlds are dealt out, and %s that "
                    "were not durable are gone",
                    PQntuples(steps[1].result), quote(sql_get_bytes(steps[1].result, 0, 0)).string,
                    PQcmdTuples(steps[3].result), PQcmdTuples(steps[2].result));
    sql_clear(steps, 4);
    return true;
}

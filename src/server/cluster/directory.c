#include "server/cluster/directory.h"

#include "common/system/log.h"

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

void sql_world_values(const world_info *info, sql_value out[INFO_COLUMNS]) {
    const sql_value values[INFO_COLUMNS] = {sql_name(info_name(info)),
                                            sql_integer(info->epoch),
                                            sql_flag(info->durable),
                                            sql_integer(info->dim),
                                            sql_number(info->tolerance),
                                            sql_integer(info->history),
                                            sql_number(info->ttl),
                                            sql_integer((int64_t)info->revision),
                                            sql_integer((int64_t)info->bodies),
                                            sql_integer_if(info->has_tick, info->tick)};
    memcpy(out, values, sizeof values);
}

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
    enum { OWNER = INFO_COLUMNS, CLAIM, HELD, ALIVE, ADDRESS, SNAPSHOT, SERVER_START };
    sql_statement s = {.text =
                           "SELECT " SQL_INFO_COLUMNS ", owner, claim, held, renewed > now() - interval '5 s', address,"
                           " (SELECT min(revision) FROM collided_records WHERE world = w.id AND revision >= 0), t"
                           " FROM pg_postmaster_start_time() t LEFT JOIN collided_worlds w ON name = $1"
                           " LEFT JOIN collided_nodes n ON n.id = owner",
                       {sql_name(name)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    const PGresult *row = s.result;
    bool found = !PQgetisnull(row, 0, CLAIM);
    *out = (directory_row){.info = read_info(row, 0),
                           .owner = sql_get_integer(row, 0, OWNER),
                           .claim = sql_get_integer(row, 0, CLAIM),
                           .held = sql_get_integer(row, 0, HELD),
                           .owner_alive = sql_get_integer(row, 0, ALIVE),
                           .snapshot_revision = PQgetisnull(row, 0, SNAPSHOT) ? -1 : sql_get_integer(row, 0, SNAPSHOT),
                           .server_start = sql_get_integer(row, 0, SERVER_START)};
    snprintf(out->address, sizeof out->address, "%s", PQgetvalue(row, 0, ADDRESS));
    sql_clear(&s, 1);
    return found || fail_no_world(why, key, name);
}

bool fail_elsewhere(const node *n, const directory_row *row, failure *why) {
    quoted name = quote(info_name(&row->info));
    // An owner with this node's address is the process that this one succeeded.
    if (!row->owner_alive || strcmp(row->address, n->address) == 0)
        return fail(why, ERROR_UNAVAILABLE, "world: %s is waiting for a node to take it over", name.string);
    fail(why, ERROR_MOVED, "world: %s is on the node at %s", name.string, quote(text_of(row->address)).string);
    memcpy(why->address, row->address, sizeof why->address);
    return false;
}

bool directory_list(node *n, text after, world_info *out, size_t *count, failure *why) {
    sql_statement s = {.text =
                           "SELECT " SQL_INFO_COLUMNS " FROM collided_worlds WHERE name > $1 ORDER BY name LIMIT $2",
                       {sql_name(after), sql_integer((int64_t)*count)}};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    *count = (size_t)PQntuples(s.result);
    for (size_t i = 0; i < *count; i++)
        out[i] = read_info(s.result, (int)i);
    sql_clear(&s, 1);
    return true;
}

bool directory_choose_node(node *n, int64_t *id, size_t *worlds, failure *why) {
    sql_statement s = {.text = SQL_CHOOSE_NODE};
    if (directory_run(n, &s, 1, why) != STORE_DONE)
        return false;
    bool found = PQntuples(s.result) > 0;
    *id = found ? sql_get_integer(s.result, 0, 0) : 0;
    *worlds = found ? (size_t)sql_get_integer(s.result, 0, 1) : 0;
    sql_clear(&s, 1);
    return found || fail(why, ERROR_UNAVAILABLE, "no node is taking new worlds");
}

// A node that froze halfway through a transaction would keep its rows locked for as long as it stays frozen.
static const char end_sessions[] =
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN collided_nodes ON application_name = 'collided ' || id"
    " WHERE id = $1 AND renewals = $2 AND xact_start IS NOT NULL AND usename = current_user";

static const char remove_node[] =
    "DELETE FROM collided_nodes WHERE id = $1 AND renewals = coalesce($2, renewals) RETURNING address";

// To the nodes that seem alive, of which the one that asks, $1, is sure.
static const char deal_out[] =
    "WITH living AS (SELECT array_agg(id ORDER BY random()) AS ids FROM collided_nodes"
    "                WHERE (renewed > now() - interval '3 s' OR id = $1) AND NOT leaving),"
    "     orphans AS (SELECT id, row_number() OVER () AS place FROM collided_worlds WHERE owner IS NULL)"
    " UPDATE collided_worlds w SET owner = ids[1 + place::integer % cardinality(ids)], held = false, claim = DEFAULT"
    " FROM living, orphans WHERE w.id = orphans.id AND w.owner IS NULL AND ids IS NOT NULL";

bool directory_sweep(node *n, node_removal removal, failure *why) {
    watched_lease expired[WATCHED_NODES];
    size_t expired_count = removal == REMOVE_EXPIRED ? lease_expired_nodes(n, expired) : 0, count = 0;
    sql_statement steps[WATCHED_NODES + 3];
    steps[count++] = (sql_statement){.text = "SELECT pg_advisory_xact_lock(hashtext('collided_sweep'))"};
    for (size_t i = 0; i < expired_count; i++) {
        sql_statement s = {.text = end_sessions, {sql_integer(expired[i].id), sql_integer(expired[i].renewals)}};
        directory_ask(n, s, NULL, &(failure){0});
        s.text = remove_node;
        steps[count++] = s;
    }
    if (removal == REMOVE_SELF)
        steps[count++] = (sql_statement){.text = remove_node, {sql_integer(n->id), sql_integer_if(false, 0)}};
    steps[count++] =
        (sql_statement){.text = "DELETE FROM collided_worlds WHERE owner IS NULL AND held AND NOT durable"};
    steps[count++] = (sql_statement){.text = deal_out, {sql_integer(n->id)}};
    if (directory_run(n, steps, count, why) != STORE_DONE)
        return false;
    bool removed = false;
    for (size_t i = 1; i <= expired_count; i++) {
        if (!PQntuples(steps[i].result))
            continue;
        log_warning("removed the node at %s, whose lease ran out", quote(sql_get_bytes(steps[i].result, 0, 0)).string);
        removed = true;
    }
    if (removed)
        log_warning("%s worlds are dealt out, and %s that were not durable are gone",
                    PQcmdTuples(steps[count - 1].result), PQcmdTuples(steps[count - 2].result));
    sql_clear(steps, count);
    return true;
}

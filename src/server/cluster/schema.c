// nodes         A row is a lease. `renewals` counts up while the node lives, and `term` each time that it joins anew.
//               `renewed` is by the database's clock, which can jump, so it only steers where worlds are placed.
//               So does `short_of_memory`, which tells that the node has lately had no room for a world.
// worlds        Every world of the cluster, durable or not. `owner` is NULL only while no node can take it. `held`
//               tells that the owner has loaded it. `revision`, `bodies` and `tick` are exact for a durable world, and
//               refreshed on demand for another. Every write must quote `claim`, which changes with each change of
//               hands. It is random, because after a failover a sequence can give the same number twice.
// records       A durable world's snapshot and later changes. Another world has a snapshot while it is not held, and
//               after another node has copied it. During a handover, revision -1 holds the history.
// blobs         Shapes and frozen bodies, each once, by the hash of their content.
// blob_needs    Which blobs a blob refers to, and which a record does. Their foreign keys are what makes freeing safe:
// record_needs  of a write that needs a blob and a transaction that frees it, one fails.
// questions     What one node asks of another, which lets nodes do without connections between them.
#include "server/cluster/schema.h"

#include "common/system/clock.h"
#include "common/system/log.h"

#include <inttypes.h>
#include <unistd.h>

enum { SCHEMA_VERSION = 2 };

// Nodes that start together take turns, and a migration rewrites the table of worlds.
#define PATIENCE (60 * CLOCK_SECOND)
// A node of version 1 renews every second, and stops answering for durable worlds 4.5 s after its last renewal.
#define VERSION_1_LEASE (5 * CLOCK_SECOND)

// A new database goes through every version, so that it cannot differ from one that was migrated.
static const char to_version_1[] =
    "DO $$ BEGIN IF to_regclass('collided_schema') IS NULL THEN"
    "  CREATE TABLE collided_schema (version bigint NOT NULL);"
    "  INSERT INTO collided_schema VALUES (1);"
    "  CREATE TABLE collided_nodes ("
    "    id bigint PRIMARY KEY, address text NOT NULL, expires timestamptz NOT NULL,"
    "    leaving boolean NOT NULL DEFAULT false) WITH (fillfactor = 50);"
    "  CREATE SEQUENCE collided_claims;"
    "  CREATE TABLE collided_worlds ("
    "    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, name bytea NOT NULL UNIQUE,"
    "    owner bigint REFERENCES collided_nodes ON DELETE SET NULL, held boolean NOT NULL DEFAULT false,"
    "    claim bigint NOT NULL UNIQUE DEFAULT nextval('collided_claims'),"
    "    epoch bigint NOT NULL, durable boolean NOT NULL, dim bigint NOT NULL, tolerance float8 NOT NULL,"
    "    history bigint NOT NULL, ttl float8 NOT NULL,"
    "    revision bigint NOT NULL DEFAULT 0, bodies bigint NOT NULL, tick bigint) WITH (fillfactor = 50);"
    "  CREATE INDEX ON collided_worlds (owner, held);"
    "  CREATE TABLE collided_records ("
    "    world bigint REFERENCES collided_worlds ON DELETE CASCADE, revision bigint, data bytea NOT NULL,"
    "    PRIMARY KEY (world, revision));"
    "  ALTER TABLE collided_records ALTER data SET STORAGE EXTERNAL;"
    "  CREATE UNLOGGED TABLE collided_questions ("
    "    ticket bigint, node bigint REFERENCES collided_nodes ON DELETE CASCADE, kind bigint NOT NULL,"
    "    name bytea NOT NULL, answer bytea, asked timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (ticket, node));"
    "  CREATE INDEX ON collided_questions (node);"
    "  ALTER TABLE collided_questions ALTER answer SET STORAGE EXTERNAL;"
    "END IF; END $$";

// Without `expires`, no statement with which a frozen node of version 1 could rejoin still runs, and the new claims
// void its writes. Its records stay as they are, until their worlds are next compacted.
static const char tables_of_version_2[] =
    "DO $$ BEGIN IF (SELECT max(version) FROM collided_schema) = 1 THEN"
    "  DROP TABLE collided_questions;"
    "  DELETE FROM collided_nodes;"
    "  DELETE FROM collided_worlds WHERE held AND NOT durable;"
    "  ALTER TABLE collided_nodes DROP expires, ADD term bigint NOT NULL, ADD renewals bigint NOT NULL DEFAULT 0,"
    "    ADD renewed timestamptz NOT NULL DEFAULT now(), ADD short_of_memory boolean NOT NULL DEFAULT false;"
    "  CREATE FUNCTION collided_new_claim() RETURNS bigint LANGUAGE sql AS"
    "    $f$ SELECT ('x' || left(md5(gen_random_uuid()::text), 16))::bit(64)::bigint | 1 $f$;"
    "  ALTER TABLE collided_worlds ALTER claim SET DEFAULT collided_new_claim();"
    "  UPDATE collided_worlds SET claim = DEFAULT, held = false;"
    "  DROP SEQUENCE collided_claims;"
    "  CREATE TABLE collided_blobs ("
    "    hash bytea PRIMARY KEY, data bytea NOT NULL, touched timestamptz NOT NULL DEFAULT now());"
    "  ALTER TABLE collided_blobs ALTER data SET STORAGE EXTERNAL;"
    "  CREATE TABLE collided_blob_needs ("
    "    blob bytea REFERENCES collided_blobs ON DELETE CASCADE, needed bytea REFERENCES collided_blobs,"
    "    PRIMARY KEY (blob, needed));"
    "  CREATE INDEX ON collided_blob_needs (needed);"
    "  CREATE TABLE collided_record_needs ("
    "    world bigint, revision bigint, needed bytea REFERENCES collided_blobs, PRIMARY KEY (world, revision, needed),"
    "    FOREIGN KEY (world, revision) REFERENCES collided_records ON DELETE CASCADE);"
    "  CREATE INDEX ON collided_record_needs (needed);"
    "  CREATE UNLOGGED TABLE collided_questions ("
    "    ticket bigint, node bigint REFERENCES collided_nodes ON DELETE CASCADE, kind bigint NOT NULL,"
    "    name bytea NOT NULL, answer bigint, asked timestamptz NOT NULL DEFAULT now(),"
    "    PRIMARY KEY (ticket, node, name));"
    "  CREATE INDEX ON collided_questions (node);"
    "END IF; END $$";

static const char functions_of_version_2[] =
    "DO $$ BEGIN IF (SELECT max(version) FROM collided_schema) = 1 THEN"

    // A primary that has turned read-only must not answer reads either: they may be stale. Waiting for a lock ends
    // before a node's patience does, so that the outcome is known. Statistics taken during a takeover make the planner
    // scan all worlds at every renewal, unless told not to; that in turn would set off JIT.
    "  CREATE FUNCTION collided_begin() RETURNS void LANGUAGE plpgsql AS $f$ BEGIN"
    "    IF current_setting('transaction_read_only')::boolean THEN"
    "      RAISE read_only_sql_transaction USING MESSAGE = 'the server has become read-only'; END IF;"
    "    IF current_setting('synchronous_commit') <> 'remote_apply' THEN SET LOCAL synchronous_commit = on; END IF;"
    "    SET LOCAL lock_timeout = '1500ms'; SET LOCAL statement_timeout = 0;"
    "    SET LOCAL enable_seqscan = off; SET LOCAL jit = off;"
    "  END $f$;"

    // A list of hashes travels as their bytes, end to end.
    "  CREATE FUNCTION collided_hashes(list bytea) RETURNS SETOF bytea LANGUAGE sql IMMUTABLE AS"
    "    $f$ SELECT DISTINCT substr(list, i, 32) FROM generate_series(1, length(list), 32) i $f$;"

    // Tells for each hash whether its blob is there, and spares those from being freed. A level that every match needs
    // is not written to each time.
    "  CREATE FUNCTION collided_find_blobs(list bytea) RETURNS SETOF boolean LANGUAGE plpgsql AS $f$ BEGIN"
    "    UPDATE collided_blobs SET touched = now() WHERE hash IN (SELECT hash FROM collided_blobs"
    "      WHERE hash = ANY (ARRAY(SELECT collided_hashes(list))) AND touched < now() - interval '30 s'"
    "      FOR NO KEY UPDATE SKIP LOCKED);"
    "    RETURN QUERY SELECT EXISTS (SELECT FROM collided_blobs WHERE hash = substr(list, i, 32))"
    "      FROM generate_series(1, length(list), 32) i ORDER BY i;"
    "  END $f$;"

    "  CREATE FUNCTION collided_put_blob(its_hash bytea, bytes bytea, needs bytea)"
    "  RETURNS void LANGUAGE plpgsql AS $f$ BEGIN"
    "    INSERT INTO collided_blobs VALUES (its_hash, bytes) ON CONFLICT DO NOTHING;"
    "    IF FOUND THEN INSERT INTO collided_blob_needs SELECT its_hash, collided_hashes(needs); END IF;"
    "  END $f$;"

    "  CREATE FUNCTION collided_add_record(to_world bigint, at_revision bigint, bytes bytea, needs bytea)"
    "  RETURNS void LANGUAGE plpgsql AS $f$ BEGIN"
    "    IF at_revision < 0 THEN DELETE FROM collided_records WHERE world = to_world AND revision < 0; END IF;"
    "    INSERT INTO collided_records VALUES (to_world, at_revision, bytes);"
    "    IF needs <> '' THEN"
    "      INSERT INTO collided_record_needs SELECT to_world, at_revision, collided_hashes(needs); END IF;"
    "  END $f$;"

    // Puts a snapshot in place of the records that it covers, unless a later one is there already. It gives false if
    // the claim is void. Snapshots of a world take turns, but its appends need not wait while the old records go.
    "  CREATE FUNCTION collided_put_snapshot(given_claim bigint, at_revision bigint, bytes bytea, needs bytea,"
    "    body_count bigint, latest_tick bigint) RETURNS boolean LANGUAGE plpgsql AS $f$ DECLARE w record; BEGIN"
    "    PERFORM pg_advisory_xact_lock(given_claim);"
    "    SELECT id, revision INTO w FROM collided_worlds WHERE claim = given_claim AND owner IS NOT NULL FOR KEY SHARE;"
    "    IF NOT FOUND THEN RETURN false; END IF;"
    "    IF at_revision < (SELECT min(revision) FROM collided_records WHERE world = w.id AND revision >= 0) THEN"
    "      RETURN true; END IF;"
    "    UPDATE collided_worlds SET revision = at_revision, bodies = body_count, tick = latest_tick"
    "      WHERE id = w.id AND revision < at_revision;"
    "    DELETE FROM collided_records WHERE world = w.id AND revision <= at_revision;"
    "    PERFORM collided_add_record(w.id, at_revision, bytes, needs);"
    "    RETURN true;"
    "  END $f$;"

    "  UPDATE collided_schema SET version = 2;"
    "END IF; END $$";

// Gives the first column of the last statement's first row.
static bool run(postgres *p, sql_statement *statements, size_t count, int64_t *answer, failure *why) {
    if (postgres_run(p, statements, count) != STORE_DONE)
        return fail(why, ERROR_STORAGE, "%s", p->problem);
    *answer = sql_get_integer(statements[count - 1].result, 0, 0);
    sql_clear(statements, count);
    return true;
}

// Watches the leases of a version 1 cluster. Rows that stay as they are belong to nodes that crashed.
static bool check_old_nodes_stopped(postgres *p, failure *why) {
    sql_statement leases = {.text = "SELECT sum(hashtext(to_jsonb(n)->>'expires')) FROM collided_nodes n"};
    int64_t first = 0, latest = 0;
    if (!run(p, &leases, 1, &first, why))
        return false;
    for (int64_t end = clock_now() + VERSION_1_LEASE; first && clock_now() < end;) {
        usleep(250000);
        if (!run(p, &leases, 1, &latest, why))
            return false;
        if (!latest) // They have left, or another node has migrated the database.
            break;
        if (latest != first)
            return fail(why, ERROR_STORAGE,
                        "nodes of collided 1.0 are still using this database. Stop them all with SIGTERM, which "
                        "leaves their worlds in it, and then start the new ones");
    }
    return true;
}

static bool prepare(postgres *p, failure *why) {
    const sql_statement lock = {.text = "SELECT pg_advisory_xact_lock(hashtext('collided_schema'))"},
                        read_version = {.text = "SELECT max(version) FROM collided_schema"};
    int64_t exists = 0, version = 0;
    if (!run(p, &(sql_statement){.text = "SELECT to_regclass('collided_schema') IS NOT NULL"}, 1, &exists, why) ||
        (exists && !run(p, (sql_statement[]){read_version}, 1, &version, why)))
        return false;
    if (version == 1) {
        if (!check_old_nodes_stopped(p, why))
            return false;
        log_info("migrating the database from schema version 1 to %d", SCHEMA_VERSION);
    }
    sql_statement steps[] = {
        lock, {.text = to_version_1}, {.text = tables_of_version_2}, {.text = functions_of_version_2}, read_version};
    if (version < SCHEMA_VERSION && !run(p, steps, sizeof steps / sizeof *steps, &version, why))
        return false;
    return version == SCHEMA_VERSION ||
           fail(why, ERROR_STORAGE,
                "the database has schema version %" PRId64 ", and this server reads version %d: use a newer collided",
                version, SCHEMA_VERSION);
}

bool schema_prepare(const char *url, const char *session_name, failure *why) {
    postgres p = {.url = url,
                  .name = session_name,
                  .settings =
                      "SELECT set_config('lock_timeout', '0', true), set_config('statement_timeout', '0', true)",
                  .patience = PATIENCE};
    bool ready = prepare(&p, why);
    postgres_close(&p);
    return ready;
}

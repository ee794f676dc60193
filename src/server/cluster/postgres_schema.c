#include "server/cluster/postgres.h"

#include <inttypes.h>

enum { SCHEMA_VERSION = 1 };

// nodes      A row is a lease. Renewing it touches no index.
// worlds     Every world of the cluster, durable or not. `owner` is NULL only while no node can take it. `held` tells
//            that the owner has loaded it. `claim` changes with each change of hands, and every write must quote it.
//            `revision`, `bodies` and `tick` are exact for a durable world, and refreshed on demand for another.
// records    All of a durable world. Of another, a snapshot while it is not held.
// questions  What one node asks of another, which lets nodes do without connections between them.
static const char schema[] =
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

bool postgres_prepare_schema(postgres *p, failure *why) {
    // Nodes that start together take turns, however long that takes.
    sql_statement steps[] = {{.text = "SELECT set_config('lock_timeout', '0', true)"},
                             {.text = "SELECT pg_advisory_xact_lock(hashtext('collided_schema'))"},
                             {.text = schema},
                             {.text = "SELECT max(version) FROM collided_schema"}};
    if (postgres_run(p, steps, 4) != STORE_DONE)
        return fail(why, ERROR_STORAGE, "%s", p->problem);
    int64_t version = sql_get_integer(steps[3].result, 0, 0);
    sql_clear(steps, 4);
    return version == SCHEMA_VERSION ||
           fail(why, ERROR_STORAGE,
                "the database has schema version %" PRId64 ", and this server reads version %d: use a newer collided",
                version, SCHEMA_VERSION);
}

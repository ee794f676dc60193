// The cluster's tables in PostgreSQL.
#pragma once

#include "server/cluster/postgres.h"

// For postgres.settings, once the schema is prepared.
#define SCHEMA_SETTINGS "SELECT collided_begin()"

// Creates the tables, or brings those of an older version up to date, in one transaction. Refuses a newer version, and
// an older one whose nodes are still running.
bool schema_prepare(const char *url, const char *session_name, failure *why);

// A connection to PostgreSQL that never waits without a limit, and reconnects when it is next used.
// It belongs to one thread at a time.
#pragma once

#include "engine/base/error.h"
#include "server/cluster/sql.h"
#include "server/storage/store.h"

// More than the cluster has. Any beyond it would only be planned each time.
enum { MOST_PREPARED = 64 };

typedef struct {
    const char *text;
    Oid types[SQL_MOST_VALUES];
} prepared_statement;

typedef struct {
    // The strings are borrowed.
    const char *url;
    const char *name;     // As pg_stat_activity shows it.
    const char *settings; // A statement that starts each transaction, and makes the settings for it.
    const char *listen;   // Optional: a LISTEN statement for each new connection.
    int64_t patience;     // How long the server may stay silent, in nanoseconds.

    PGconn *connection;
    bool pooled;       // The session is not known to be ours alone, so nothing is prepared, and no notice will come.
    bool read_only;    // The last transaction failed because the server is read-only.
    char problem[200]; // After an outcome other than STORE_DONE. One line, without the password.
    // Each is named by its place. The session has the first `confirmed`; the others are on their way to it.
    prepared_statement prepared[MOST_PREPARED];
    size_t prepared_count, confirmed;
} postgres;

// libpq's own complaints about a URL quote it, so check it with this first.
bool postgres_check_url(const char *url, failure *why);
void postgres_close(postgres *p);

// Runs the statements as one transaction, in one round trip. STORE_UNREACHABLE also stands for a refusal that will
// pass, such as a lock that took too long. Either way nothing changed.
// A statement is recognised by the address of its text, which must therefore never change.
store_outcome postgres_run(postgres *p, sql_statement *statements, size_t count);

// Waits for a NOTIFY until the deadline, or until `interrupt` is readable. True if one came.
bool postgres_await_notice(postgres *p, int interrupt, int64_t deadline);

// A connection to PostgreSQL that never waits without a limit, and reconnects when it is next used.
// It belongs to one thread at a time.
#pragma once

#include "engine/base/error.h"
#include "server/storage/store.h"

#include <libpq-fe.h>

typedef struct {
    const char *url;     // Both are borrowed.
    const char *name;    // As pg_stat_activity shows it.
    const char *prelude; // Optional: runs on each new connection.
    int64_t patience;    // How long the server may stay silent, in nanoseconds.
    PGconn *connection;
    char problem[200]; // After an outcome other than STORE_DONE. One line, without the password.
} postgres;

// libpq's own complaints about a URL quote it, so check it with this first.
bool postgres_check_url(const char *url, failure *why);
void postgres_close(postgres *p);

// Zeroed, it ends a list.
typedef struct {
    Oid type;
    bool null;
    uint64_t bits; // A number, in network order.
    const void *bytes;
    size_t size;
} sql_value;

sql_value sql_integer(int64_t value);
sql_value sql_integer_if(bool present, int64_t value);
sql_value sql_number(double value);
sql_value sql_flag(bool value);
sql_value sql_bytes(const void *bytes, size_t size);
sql_value sql_text(const char *string);

enum { SQL_MOST_VALUES = 12 };

typedef struct {
    const char *text;
    sql_value values[SQL_MOST_VALUES];
    PGresult *result; // Set after STORE_DONE only, in binary form.
} sql_statement;

// Runs the statements as one transaction, in one round trip.
store_outcome postgres_run(postgres *p, sql_statement *statements, size_t count);
void sql_clear(sql_statement *statements, size_t count);

// Waits for a NOTIFY until the deadline, or until `interrupt` is readable. True if one came.
bool postgres_await_notice(postgres *p, int interrupt, int64_t deadline);

// Integers and booleans of any width; 0 for NULL.
int64_t sql_get_integer(const PGresult *result, int row, int column);
double sql_get_number(const PGresult *result, int row, int column);
text sql_get_bytes(const PGresult *result, int row, int column);

// Creates the tables if they are missing, and refuses those of a newer version.
bool postgres_prepare_schema(postgres *p, failure *why);
// Writes records over a connection of its own, like `model`. NULL if memory ran out.
store_backend *postgres_backend(const postgres *model);

#include "server/cluster/postgres.h"

#include "common/system/clock.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>

// The server is silent while it stores what it was sent: allow for 10 MB a second.
enum { NANOSECONDS_PER_BYTE = 100 };
// libpq's buffers never shrink, and --max-memory cannot count them. A connection that has carried more than this in one
// transaction is closed, which frees them.
enum { MOST_KEPT_BYTES = 4 << 20 };
// The statements that open every transaction.
enum { OPENING = 2 };

bool postgres_check_url(const char *url, failure *why) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool valid = options;
    PQconninfoFree(options);
    // With a bare @ or / in the password, libpq takes part of it for the host or port, and names that in its errors.
    const char *authority = strncmp(url, "postgres", 8) == 0 ? strstr(url, "://") : NULL, *at = strrchr(url, '@');
    if (authority && at && at != strpbrk(authority + 3, "@/"))
        valid = false;
    return valid || fail(why, ERROR_BAD_REQUEST,
                         "expected postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any @, / or %% inside a part "
                         "written as %%40, %%2F or %%25");
}

void postgres_close(postgres *p) {
    PQfinish(p->connection);
    p->connection = NULL;
    p->prepared_count = p->confirmed = 0;
}

// Messages may be in any language and encoding, and go to clients as UTF-8.
static void note_problem(postgres *p, const char *message) {
    snprintf(p->problem, sizeof p->problem, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
    for (char *c = p->problem; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

static store_outcome disconnect(postgres *p, const char *message) {
    note_problem(p, message ? message : PQerrorMessage(p->connection));
    postgres_close(p);
    return STORE_UNKNOWN;
}

// Planning these statements takes the server longer than running them. MOST_PREPARED if this one is not to be prepared.
static size_t place_of(const postgres *p, const prepared_statement *wanted) {
    size_t place = 0;
    while (place < p->prepared_count && (p->prepared[place].text != wanted->text ||
                                         memcmp(p->prepared[place].types, wanted->types, sizeof wanted->types) != 0))
        place++;
    return p->pooled ? MOST_PREPARED : place;
}

static bool send_statement(postgres *p, const sql_statement *s, size_t *bytes) {
    prepared_statement form = {.text = s->text};
    const char *data[SQL_MOST_VALUES];
    int sizes[SQL_MOST_VALUES], formats[SQL_MOST_VALUES], count = 0;
    for (; count < SQL_MOST_VALUES && s->values[count].type; count++) {
        const sql_value *v = &s->values[count];
        form.types[count] = v->type;
        data[count] = v->null ? NULL : v->bytes ? v->bytes : (const char *)&v->bits;
        sizes[count] = (int)v->size;
        formats[count] = 1;
        *bytes += v->size;
    }
    size_t place = place_of(p, &form);
    if (place == MOST_PREPARED)
        return PQsendQueryParams(p->connection, s->text, count, form.types, data, sizes, formats, 1);
    char name[24];
    snprintf(name, sizeof name, "s%zu", place);
    if (place == p->prepared_count) {
        p->prepared[p->prepared_count++] = form;
        if (!PQsendPrepare(p->connection, name, s->text, count, form.types))
            return false;
    }
    return PQsendQueryPrepared(p->connection, name, count, data, sizes, formats, 1);
}

static int milliseconds_until(int64_t deadline) {
    int64_t left = (deadline - clock_now()) / CLOCK_MILLISECOND + 1;
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

// Sends and receives until the next result is there.
static store_outcome await_result(postgres *p, int64_t patience) {
    int64_t deadline = clock_now() + patience;
    for (;;) {
        int unsent = PQflush(p->connection);
        if (unsent < 0)
            return disconnect(p, NULL);
        if (!PQisBusy(p->connection))
            return PQstatus(p->connection) == CONNECTION_OK ? STORE_DONE : disconnect(p, NULL);
        struct pollfd socket = {.fd = PQsocket(p->connection), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        int ready = poll(&socket, 1, milliseconds_until(deadline));
        if (ready == 0)
            return disconnect(p, "no answer in time");
        if (ready > 0)
            deadline = clock_now() + patience;
        if (!PQconsumeInput(p->connection))
            return disconnect(p, NULL);
    }
}

// The same statements may well succeed later, or on another server.
static bool is_transient(const char *state) {
    static const char *const prefixes[] = {
        "08",    // The connection failed.
        "25006", // The server is read-only.
        "40",    // A deadlock.
        "53300", // Too many connections.
        "55P03", // lock_timeout.
        "57",    // An operator cancelled it, or the server is shutting down.
    };
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(state, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

// Only the server's own error, followed by the end of the pipeline, proves that it rolled back.
static store_outcome read_error(postgres *p, const PGresult *result) {
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    if (!message || !state)
        return disconnect(p, PQresultErrorMessage(result));
    note_problem(p, message);
    p->read_only = strcmp(state, "25006") == 0;
    if (strcmp(state, "23503") == 0) // A foreign key.
        return STORE_INCOMPLETE;
    return is_transient(state) ? STORE_UNREACHABLE : STORE_FAILED;
}

// Reads up to the end of the pipeline. The first `skipped` results are not kept.
static store_outcome collect(postgres *p, size_t skipped, sql_statement *statements, size_t count, size_t *bytes) {
    int64_t patience = p->patience + (int64_t)*bytes * NANOSECONDS_PER_BYTE;
    store_outcome outcome = STORE_DONE;
    for (size_t next = 0;;) {
        if (await_result(p, patience) != STORE_DONE)
            return STORE_UNKNOWN;
        PGresult *result = PQgetResult(p->connection);
        if (!result) // It follows each statement's result.
            continue;
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_COMMAND_OK && !*PQcmdStatus(result)) { // Only preparing has no command tag.
            p->confirmed++;
        } else if ((status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) && next++ >= skipped &&
                   next <= skipped + count) {
            *bytes += PQresultMemorySize(result);
            statements[next - 1 - skipped].result = result;
            continue;
        }
        if (status == PGRES_FATAL_ERROR && outcome == STORE_DONE)
            outcome = read_error(p, result);
        PQclear(result);
        if (status == PGRES_PIPELINE_SYNC || outcome == STORE_UNKNOWN)
            return outcome;
    }
}

// No setting is made for the session, and none is assumed: behind a pooler each transaction may get another,
// which other programs use too.
static store_outcome transact(postgres *p, sql_statement *statements, size_t count) {
    const sql_statement opening[OPENING] = {{.text = "SET transaction_isolation = 'read committed'"},
                                            {.text = p->settings}};
    size_t bytes = 0;
    p->read_only = false;
    for (size_t i = 0; i < OPENING + count; i++)
        if (!send_statement(p, i < OPENING ? &opening[i] : &statements[i - OPENING], &bytes))
            return disconnect(p, NULL);
    if (!PQpipelineSync(p->connection))
        return disconnect(p, NULL);
    store_outcome outcome = collect(p, OPENING, statements, count, &bytes);
    p->prepared_count = p->confirmed; // After an error the server skips the rest.
    if (outcome != STORE_DONE)
        sql_clear(statements, count);
    if (p->read_only || bytes > MOST_KEPT_BYTES)
        postgres_close(p);
    return outcome;
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

// A pooler makes up the process id that it tells its clients. Behind one, LISTEN would send our notices to whichever
// program has the session next, and what we had prepared would be left with it.
static bool open_session(postgres *p) {
    sql_statement s = {.text = "SELECT pg_backend_pid()"};
    p->pooled = true;
    if (transact(p, &s, 1) != STORE_DONE)
        return false;
    p->pooled = sql_get_integer(s.result, 0, 0) != PQbackendPID(p->connection);
    sql_clear(&s, 1);
    s.text = p->listen;
    bool ready = p->pooled || !p->listen || transact(p, &s, 1) == STORE_DONE;
    sql_clear(&s, 1);
    return ready;
}

static bool connect_now(postgres *p) {
    // Later keys win. The URL may change those before `dbname`. It may not choose a standby, or change the name, by
    // which other nodes end a dead node's sessions.
    const char *keys[] = {"connect_timeout",      "keepalives_idle",  "dbname",
                          "target_session_attrs", "application_name", NULL};
    const char *values[] = {"2", "10", p->url, "read-write", p->name, NULL};
    p->connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(p->connection) != CONNECTION_OK || PQsetnonblocking(p->connection, true) != 0 ||
        !PQenterPipelineMode(p->connection)) {
        disconnect(p, NULL);
        return false;
    }
    PQsetNoticeProcessor(p->connection, ignore_notice, NULL);
    if (!open_session(p))
        postgres_close(p);
    return p->connection;
}

// Finding out now that the server has hung up saves a write from an unknown outcome.
static void read_while_idle(postgres *p) {
    while (p->connection && poll(&(struct pollfd){.fd = PQsocket(p->connection), .events = POLLIN}, 1, 0) > 0)
        if (!PQconsumeInput(p->connection) || PQstatus(p->connection) != CONNECTION_OK)
            disconnect(p, NULL);
}

store_outcome postgres_run(postgres *p, sql_statement *statements, size_t count) {
    enum { MOST_BYTES = 1000000000 };
    for (size_t i = 0; i < count; i++)
        for (int v = 0; v < SQL_MOST_VALUES; v++)
            if (statements[i].values[v].size > MOST_BYTES) {
                note_problem(p, "a record cannot be larger than 1 GB");
                return STORE_FAILED;
            }
    read_while_idle(p);
    if (p->connection) {
        store_outcome outcome = transact(p, statements, count);
        // A primary that has turned read-only was probably replaced by another host of the URL.
        if (outcome != STORE_UNREACHABLE || !p->read_only)
            return outcome;
    }
    return connect_now(p) ? transact(p, statements, count) : STORE_UNREACHABLE;
}

bool postgres_await_notice(postgres *p, int interrupt, int64_t deadline) {
    for (;;) {
        bool noticed = false;
        read_while_idle(p);
        for (PGnotify *notice; p->connection && (notice = PQnotifies(p->connection)); noticed = true)
            PQfreemem(notice);
        if (noticed)
            return true;
        struct pollfd files[] = {{.fd = interrupt, .events = POLLIN},
                                 {.fd = PQsocket(p->connection), .events = POLLIN}};
        if (poll(files, 2, milliseconds_until(deadline)) == 0 || files[0].revents)
            return false;
    }
}

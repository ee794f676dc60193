#include "server/cluster/postgres.h"

#include "common/system/clock.h"

#include <endian.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>

enum { TYPE_BOOL = 16, TYPE_BYTEA = 17, TYPE_INT8 = 20, TYPE_TEXT = 25, TYPE_FLOAT8 = 701 };

// The server is silent while it stores what it was sent: allow for 10 MB a second.
enum { NANOSECONDS_PER_BYTE = 100 };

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
}

sql_value sql_integer(int64_t value) {
    return sql_integer_if(true, value);
}

sql_value sql_integer_if(bool present, int64_t value) {
    return (sql_value){.type = TYPE_INT8, .null = !present, .bits = htobe64((uint64_t)value), .size = 8};
}

sql_value sql_number(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (sql_value){.type = TYPE_FLOAT8, .bits = htobe64(bits), .size = 8};
}

sql_value sql_flag(bool value) {
    return (sql_value){.type = TYPE_BOOL, .bytes = value ? "\1" : "\0", .size = 1};
}

sql_value sql_bytes(const void *bytes, size_t size) {
    return (sql_value){.type = TYPE_BYTEA, .bytes = bytes, .size = size};
}

sql_value sql_text(const char *string) {
    return (sql_value){.type = TYPE_TEXT, .bytes = string, .size = strlen(string)};
}

text sql_get_bytes(const PGresult *result, int row, int column) {
    return (text){PQgetvalue(result, row, column), (size_t)PQgetlength(result, row, column)};
}

int64_t sql_get_integer(const PGresult *result, int row, int column) {
    text bytes = sql_get_bytes(result, row, column);
    uint64_t value = bytes.size && (bytes.data[0] & 0x80) ? UINT64_MAX : 0;
    for (size_t i = 0; i < bytes.size; i++)
        value = value << 8 | (uint8_t)bytes.data[i];
    return (int64_t)value;
}

double sql_get_number(const PGresult *result, int row, int column) {
    int64_t bits = sql_get_integer(result, row, column);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void sql_clear(sql_statement *statements, size_t count) {
    for (size_t i = 0; i < count; i++) {
        PQclear(statements[i].result);
        statements[i].result = NULL;
    }
}

// Messages may be in any language and encoding, and go to clients as UTF-8.
static void note_problem(postgres *p, const char *message) {
    snprintf(p->problem, sizeof p->problem, "PostgreSQL: %.*s", (int)strcspn(message, "\n"), message);
    for (char *c = p->problem; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
}

static store_outcome lose(postgres *p, const char *message) {
    note_problem(p, message ? message : PQerrorMessage(p->connection));
    postgres_close(p);
    return STORE_UNKNOWN;
}

static bool send_statement(postgres *p, const sql_statement *s, size_t *bytes) {
    Oid types[SQL_MOST_VALUES];
    const char *data[SQL_MOST_VALUES];
    int sizes[SQL_MOST_VALUES], formats[SQL_MOST_VALUES], count = 0;
    for (; count < SQL_MOST_VALUES && s->values[count].type; count++) {
        const sql_value *v = &s->values[count];
        types[count] = v->type;
        data[count] = v->null ? NULL : v->bytes ? v->bytes : (const char *)&v->bits;
        sizes[count] = (int)v->size;
        formats[count] = 1;
        *bytes += v->size;
    }
    return PQsendQueryParams(p->connection, s->text, count, types, data, sizes, formats, 1);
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
            return lose(p, NULL);
        if (!PQisBusy(p->connection))
            return PQstatus(p->connection) == CONNECTION_OK ? STORE_DONE : lose(p, NULL);
        struct pollfd socket = {.fd = PQsocket(p->connection), .events = unsent ? POLLIN | POLLOUT : POLLIN};
        int ready = poll(&socket, 1, milliseconds_until(deadline));
        if (ready == 0)
            return lose(p, "no answer in time");
        if (ready > 0)
            deadline = clock_now() + patience;
        if (!PQconsumeInput(p->connection))
            return lose(p, NULL);
    }
}

static store_outcome collect(postgres *p, sql_statement *statements, size_t count, int64_t patience) {
    store_outcome outcome = STORE_DONE;
    for (size_t next = 0;;) {
        if (await_result(p, patience) != STORE_DONE)
            return STORE_UNKNOWN;
        PGresult *result = PQgetResult(p->connection);
        if (!result) // It follows each statement's result.
            continue;
        ExecStatusType status = PQresultStatus(result);
        if ((status == PGRES_TUPLES_OK || status == PGRES_COMMAND_OK) && next < count) {
            statements[next++].result = result;
            continue;
        }
        if (status == PGRES_FATAL_ERROR && outcome == STORE_DONE) {
            // Only the server's own word, followed by the end of the pipeline, proves that it rolled back.
            const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
            outcome = message ? STORE_FAILED : lose(p, PQresultErrorMessage(result));
            if (message)
                note_problem(p, message);
        }
        PQclear(result);
        if (status == PGRES_PIPELINE_SYNC || outcome == STORE_UNKNOWN)
            return outcome;
    }
}

static store_outcome exchange(postgres *p, sql_statement *statements, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if (!send_statement(p, &statements[i], &bytes))
            return lose(p, NULL);
    if (!PQpipelineSync(p->connection))
        return lose(p, NULL);
    store_outcome outcome = collect(p, statements, count, p->patience + (int64_t)bytes * NANOSECONDS_PER_BYTE);
    if (outcome != STORE_DONE)
        sql_clear(statements, count);
    return outcome;
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

static bool connect_now(postgres *p) {
    // Later keys win: the URL may change those before `dbname`, but not the name, by which peers end a dead node's
    // sessions.
    const char *keys[] = {"connect_timeout", "target_session_attrs", "keepalives_idle",
                          "dbname",          "application_name",     NULL};
    const char *values[] = {"2", "read-write", "10", p->url, p->name, NULL};
    p->connection = PQconnectdbParams(keys, values, true);
    if (PQstatus(p->connection) != CONNECTION_OK || PQsetnonblocking(p->connection, true) != 0 ||
        !PQenterPipelineMode(p->connection)) {
        lose(p, NULL);
        return false;
    }
    PQsetNoticeProcessor(p->connection, ignore_notice, NULL);
    // Waiting for a lock ends before our patience does, so that the outcome is known. Statistics taken during a
    // takeover make the planner scan all worlds at every renewal, unless told not to; that in turn would set off JIT.
    sql_statement setup[] = {{.text = "SELECT set_config('lock_timeout', '1500ms', false),"
                                      " set_config('enable_seqscan', 'off', false), set_config('jit', 'off', false),"
                                      " CASE WHEN current_setting('synchronous_commit') = 'off'"
                                      " THEN set_config('synchronous_commit', 'on', false) END"},
                             {.text = p->prelude}};
    bool ready = exchange(p, setup, p->prelude ? 2 : 1) == STORE_DONE;
    sql_clear(setup, 2);
    if (!ready)
        postgres_close(p);
    return ready;
}

// Finding out now that the server has hung up saves a write from an unknown outcome.
static void read_while_idle(postgres *p) {
    while (p->connection && poll(&(struct pollfd){.fd = PQsocket(p->connection), .events = POLLIN}, 1, 0) > 0)
        if (!PQconsumeInput(p->connection) || PQstatus(p->connection) != CONNECTION_OK)
            lose(p, NULL);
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
    return p->connection || connect_now(p) ? exchange(p, statements, count) : STORE_UNREACHABLE;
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

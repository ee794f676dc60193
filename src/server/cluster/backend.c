// The store's backend: a group of writes as one transaction.
#include "engine/base/memory.h"
#include "server/cluster/blobs.h"
#include "server/cluster/records.h"

#include <assert.h>

typedef struct {
    store_backend backend;
    postgres database;
} postgres_store;

// Each checks the claim and writes under the same row lock, which a takeover needs too. It returns a row if the claim
// stood. $1 is the claim, and the rest are from sql_record_values.
static const char append[] = "WITH w AS (UPDATE collided_worlds SET revision = $2, bodies = $5, tick = $6"
                             "           WHERE claim = $1 AND owner IS NOT NULL AND revision = $2 - 1 RETURNING id)"
                             " SELECT collided_add_record(id, $2, $3, $4) FROM w";
static const char compact[] = "SELECT WHERE collided_put_snapshot($1, $2, $3, $4, $5, $6)";

static size_t statement_count(const store_write *w) {
    return w->action == STORE_PUT_BLOBS ? w->blob_count : 1;
}

// `scratch` holds a parameter until the statements have run.
static void make_statements(const store_write *w, sql_statement *out, buffer *scratch) {
    if (w->action == STORE_FIND_BLOBS) {
        *out = sql_find_blobs(w->blobs, w->blob_count, scratch);
    } else if (w->action == STORE_PUT_BLOBS) {
        for (size_t i = 0; i < w->blob_count; i++)
            out[i] = sql_put_blob(w->blobs + i);
    } else {
        assert(w->action == STORE_APPEND || w->action == STORE_COMPACT);
        *out = (sql_statement){.text = w->action == STORE_APPEND ? append : compact, {sql_integer(w->claim)}};
        sql_record_values(&w->record, out->values + 1);
    }
}

static void run_group(postgres *database, store_write *group, sql_statement *statements, buffer *scratch) {
    size_t count = 0;
    for (const store_write *w = group; w; count += statement_count(w), w = w->next)
        make_statements(w, statements + count, scratch + count);
    store_outcome outcome = postgres_run(database, statements, count);
    store_set_outcome(group, outcome, outcome == STORE_DONE ? "this node no longer holds it" : database->problem);
    const sql_statement *s = statements;
    for (store_write *w = group; w && outcome == STORE_DONE; s += statement_count(w), w = w->next) {
        if (w->action == STORE_FIND_BLOBS)
            sql_get_found(s->result, w->blob_count, w->found);
        else if (w->action != STORE_PUT_BLOBS && PQntuples(s->result) == 0)
            w->outcome = STORE_SUPERSEDED;
    }
    sql_clear(statements, count);
    for (size_t i = 0; i < count; i++)
        buffer_free(scratch + i);
}

static void commit_together(postgres *database, store_write *group) {
    size_t count = 0;
    for (const store_write *w = group; w; w = w->next)
        count += statement_count(w);
    sql_statement *statements = memory_zeroed(count, sizeof *statements);
    buffer *scratch = memory_zeroed(count, sizeof *scratch);
    if (statements && scratch)
        run_group(database, group, statements, scratch);
    else
        store_set_outcome(group, STORE_FAILED, "out of memory");
    memory_free(statements);
    memory_free(scratch);
}

static void commit(store_backend *backend, store_write *group) {
    postgres *database = &((postgres_store *)backend)->database;
    commit_together(database, group);
    if (group->outcome != STORE_INCOMPLETE || !group->next)
        return;
    // Only the writes that lack a blob are to hear so.
    for (store_write *w = group, *next; w; w = next) {
        next = w->next;
        w->next = NULL;
        commit_together(database, w);
        w->next = next;
    }
}

static void close_store(store_backend *backend) {
    postgres_close(&((postgres_store *)backend)->database);
    memory_free(backend);
}

store_backend *postgres_backend(const postgres *model) {
    postgres_store *s = memory_alloc(sizeof *s);
    if (!s)
        return NULL;
    assert(!model->connection);
    *s = (postgres_store){{.commit = commit, .close = close_store}, *model};
    return &s->backend;
}

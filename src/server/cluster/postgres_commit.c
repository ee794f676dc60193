#include "engine/base/memory.h"
#include "server/cluster/postgres.h"

typedef struct {
    store_backend backend;
    postgres database;
} postgres_store;

// Each statement checks the claim and writes under the same row lock, which a takeover needs too. It returns a row if
// the claim stood. $1 claim, $2 revision, $3 record, $4 bodies, $5 tick.
static const char *const statement_text[] = {
    [STORE_APPEND] = "WITH w AS (UPDATE collided_worlds SET revision = $2, bodies = $4, tick = $5"
                     "           WHERE claim = $1 AND owner IS NOT NULL AND revision = $2 - 1 RETURNING id)"
                     " INSERT INTO collided_records SELECT id, $2, $3 FROM w RETURNING 1",
    [STORE_COMPACT] = "WITH w AS (SELECT id FROM collided_worlds WHERE claim = $1 AND owner IS NOT NULL FOR SHARE),"
                      "     old AS (DELETE FROM collided_records WHERE world = (SELECT id FROM w) AND revision < $2)"
                      " UPDATE collided_records SET data = $3 WHERE world = (SELECT id FROM w) AND revision = $2"
                      " RETURNING 1",
    [STORE_DROP] = "DELETE FROM collided_worlds WHERE claim = $1 AND owner IS NOT NULL RETURNING 1",
};

static void commit(store_backend *backend, store_write *group) {
    postgres *database = &((postgres_store *)backend)->database;
    size_t count = 0;
    for (const store_write *w = group; w; w = w->next)
        count++;
    sql_statement *statements = memory_zeroed(count, sizeof *statements), *s = statements;
    if (!statements) {
        store_set_outcome(group, STORE_FAILED, "out of memory");
        return;
    }
    for (const store_write *w = group; w; w = w->next) {
        const world_head *head = &w->record.head;
        *s++ = (sql_statement){.text = statement_text[w->action],
                               {sql_integer(w->claim), sql_integer((int64_t)head->revision),
                                sql_bytes(w->record.data, w->record.size), sql_integer((int64_t)head->bodies),
                                sql_integer_if(head->has_tick, head->tick)}};
    }
    store_outcome outcome = postgres_run(database, statements, count);
    store_set_outcome(group, outcome, outcome == STORE_DONE ? "this node no longer holds it" : database->problem);
    s = statements;
    for (store_write *w = group; w && outcome == STORE_DONE; w = w->next)
        if (PQntuples(s++->result) == 0)
            w->outcome = STORE_SUPERSEDED;
    sql_clear(statements, count);
    memory_free(statements);
}

static void close_store(store_backend *backend) {
    postgres_close(&((postgres_store *)backend)->database);
    memory_free(backend);
}

store_backend *postgres_backend(const postgres *model) {
    postgres_store *s = memory_alloc(sizeof *s);
    if (!s)
        return NULL;
    *s = (postgres_store){{commit, close_store}, {.url = model->url, .name = model->name, .patience = model->patience}};
    return &s->backend;
}

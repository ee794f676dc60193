#include "server/cluster/blobs.h"

#include "engine/base/memory.h"

sql_statement sql_find_blobs(const blob *blobs, size_t count, buffer *hashes) {
    for (size_t i = 0; i < count; i++)
        buffer_append(hashes, &blobs[i].hash, sizeof(blob_hash));
    return (sql_statement){.text = "SELECT collided_find_blobs($1)",
                           {sql_bytes(hashes->failed ? "" : hashes->data, hashes->failed ? 0 : hashes->size)}};
}

void sql_get_found(const PGresult *result, size_t count, bool *found) {
    for (size_t i = 0; i < count; i++)
        found[i] = (int)i < PQntuples(result) && sql_get_integer(result, (int)i, 0);
}

sql_statement sql_put_blob(const blob *b) {
    return (sql_statement){.text = "SELECT collided_put_blob($1, $2, $3)",
                           {sql_bytes(&b->hash, sizeof b->hash), sql_bytes(b->data, b->size),
                            sql_bytes(b->needs, b->need_count * sizeof *b->needs)}};
}

typedef struct {
    blob_sink sink;
    node *node;
    failure *why;
} blob_writer;

static bool find(blob_sink *sink, const blob *blobs, size_t count, bool *found) {
    blob_writer *writer = (blob_writer *)sink;
    buffer hashes = {0};
    sql_statement s = sql_find_blobs(blobs, count, &hashes);
    bool done = directory_run(writer->node, &s, 1, writer->why) == STORE_DONE;
    if (done)
        sql_get_found(s.result, count, found);
    sql_clear(&s, 1);
    buffer_free(&hashes);
    return done;
}

static bool put(blob_sink *sink, const blob *blobs, size_t count) {
    blob_writer *writer = (blob_writer *)sink;
    sql_statement *statements = memory_alloc(count * sizeof *statements);
    if (!statements)
        return fail_no_memory(writer->why);
    for (size_t i = 0; i < count; i++)
        statements[i] = sql_put_blob(blobs + i);
    bool done = directory_run(writer->node, statements, count, writer->why) == STORE_DONE;
    sql_clear(statements, count);
    memory_free(statements);
    return done;
}

bool blobs_upload(node *n, const stored_record *r, failure *why) {
    upload_status status = record_upload(r, &(blob_writer){{find, put}, n, why}.sink);
    return status == UPLOAD_NO_MEMORY ? fail_no_memory(why) : status == UPLOAD_DONE;
}

static bool get(blob_source *source, const blob_hash *hash, buffer *out) {
    blob_reader *reader = (blob_reader *)source;
    sql_statement s = {.text = "SELECT data FROM collided_blobs WHERE hash = $1", {sql_bytes(hash, sizeof *hash)}};
    bool got = directory_run(reader->node, &s, 1, &reader->why) == STORE_DONE && PQntuples(s.result);
    if (got) {
        text data = sql_get_bytes(s.result, 0, 0);
        buffer_append(out, data.data, data.size);
    }
    reader->freed |= s.result && !got;
    sql_clear(&s, 1);
    return got;
}

blob_reader blobs_reader(node *n) {
    return (blob_reader){.source.get = get, .node = n};
}

// Freeing a blob may leave those that it needed unused, so this goes on until a step frees nothing.
void blobs_free_unused(node *n) {
    enum { BLOBS_A_STEP = 64 };
    sql_statement step = {.text =
                              "WITH freed AS (DELETE FROM collided_blobs WHERE hash IN (SELECT hash FROM collided_blobs"
                              "  WHERE touched < now() - interval '2 minutes'"
                              "  AND NOT EXISTS (SELECT FROM collided_record_needs WHERE needed = hash)"
                              "  AND NOT EXISTS (SELECT FROM collided_blob_needs WHERE needed = hash)"
                              "  LIMIT $1 FOR UPDATE SKIP LOCKED) RETURNING 1) SELECT count(*) FROM freed",
                          {sql_integer(BLOBS_A_STEP)}};
    for (int64_t freed = 1; freed && !n->leaving;)
        directory_ask(n, step, &freed, &(failure){0});
}

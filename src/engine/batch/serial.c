#include "engine/batch/serial.h"

#include <inttypes.h>

#include "engine/batch/table.h"

// A body that may touch more pieces than this is refused, to bound a thread's memory.
enum { MOST_PIECES = 1 << 19 };

query_budget row_budget(batch *b) {
    return (query_budget){MOST_PIECES, batch_expired, b};
}

run_status row_status(batch *b, query_status status, uint64_t body) {
    if (status == QUERY_DONE)
        return RUN_ON;
    if (status == QUERY_EXPIRED)
        return batch_should_pause(b) ? RUN_PAUSED : batch_op_error(b, b->op, 0, ERROR_TIMEOUT);
    if (status == QUERY_NO_MEMORY)
        return batch_no_memory(b);
    return batch_refuse(b, b->op, ERROR_TOO_LARGE, ": the path of body %" PRIu64 " is near over %d pieces of bodies",
                        body, MOST_PIECES);
}

run_status check_row_end(batch *b, const char *key, uint64_t body, vec position) {
    if (vec_reach(position) <= b->limits->coordinate)
        return RUN_ON;
    return batch_refuse(b, b->op, ERROR_BAD_REQUEST, ".%s: body %" PRIu64 " would end past the largest coordinate, %g",
                        key, body, b->limits->coordinate);
}

run_status list_row_missing(batch *b, uint64_t body) {
    buffer_append(&b->missing, &body, sizeof body);
    return b->missing.failed ? batch_no_memory(b) : RUN_ON;
}

typedef struct {
    row_runner *run;
    void *context;
    hit_format hits, row;
} serial_op;

static run_status run_row(batch *b, const serial_op *s, size_t row, row_answer *out) {
    *out = (row_answer){0};
    workspace *space = batch_workspace(b);
    if (!space)
        return batch_no_memory(b);
    run_status status = batch_settle(b);
    if (status == RUN_ON && batch_expired(b))
        status = row_status(b, QUERY_EXPIRED, 0);
    return status == RUN_ON ? s->run(b, space, row, s->context, out) : status;
}

static run_status finish(batch *b) {
    batch_pack_missing(b);
    return b->reply->size <= batch_most_size(b, b->op) ? RUN_ON : batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
}

static run_status run_plain(batch *b, const serial_op *s) {
    row_answer answer;
    run_status status = run_row(b, s, 0, &answer);
    if (status != RUN_ON)
        return status;
    hit_format row = s->row;
    row.fields &= ~answer.absent;
    pack_map(b->reply, hit_field_count(&row) + 2);
    pack_fields(b->reply, &row, answer.fields);
    pack_string(b->reply, "hits");
    pack_hits(b->reply, &s->hits, answer.hits, answer.hit_count, batch_most_size(b, b->op));
    return finish(b);
}

static run_status open_columns(batch *b, const serial_op *s) {
    if (!table_open(b, s->hits, false, hit_field_count(&s->row) + 1, hit_row_size(&s->row)))
        return batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
    b->table.serial = true;
    pack_hit_columns(b->reply, &s->row, b->op->rows, &b->table.row_columns);
    return b->reply->failed ? batch_no_memory(b) : RUN_ON;
}

static run_status store_row(batch *b, const serial_op *s, size_t row, const row_answer *answer) {
    fill_hit_columns(b->reply->data, &s->row, &b->table.row_columns, row, &answer->fields, 1);
    uint32_t first = 0, count = (uint32_t)answer->hit_count;
    if (!table_add_hits(b, &b->spill, row, 1, answer->hits, &first, &count))
        return batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
    return RUN_ON;
}

static run_status run_columns(batch *b, const serial_op *s) {
    table *t = &b->table;
    run_status status = t->open ? RUN_ON : open_columns(b, s);
    if (status != RUN_ON)
        return status;
    for (size_t row = t->next_row; row < b->op->rows; row++) {
        row_answer answer;
        status = run_row(b, s, row, &answer);
        if (status == RUN_ON)
            status = store_row(b, s, row, &answer);
        if (status == RUN_FAILED)
            b->failure->row = (long)row;
        if (status != RUN_ON) {
            t->next_row = row;
            return status;
        }
    }
    t->open = false;
    if (!table_close(b, &b->spill, 1))
        return batch_no_memory(b);
    b->spill.size = 0;
    return finish(b);
}

run_status run_serial_rows(batch *b, field_set fields, row_runner *run, void *context) {
    const hit_layout *row = &row_layouts[b->op->kind];
    serial_op s = {run, context, {&hit_layouts[b->op->kind], fields, b->dim}, {row, all_fields(row), b->dim}};
    return b->op->columns ? run_columns(b, &s) : run_plain(b, &s);
}

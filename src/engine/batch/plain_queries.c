// Queries in plain form. Neighbours of one kind go to the world together, and each gets a result of its own.
#include "engine/batch/anchors.h"
#include "engine/batch/query_rows.h"

static void pack_plain(batch *b, const query *row, const hit *hits, size_t count) {
    size_t start = b->reply->size;
    hit_format format = query_format(b, b->op);
    bool has_until = b->op->keys.query.until.data;
    pack_map(b->reply, 1u + row->rewound + has_until + has_anchors(b->op));
    if (has_anchors(b->op))
        pack_missing_anchors(b, b->row, 1);
    if (row->rewound) {
        pack_string(b->reply, "at");
        pack_number(b->reply, row->at);
    }
    if (has_until) {
        pack_string(b->reply, "until");
        pack_number(b->reply, row->until);
    }
    pack_string(b->reply, "hits");
    if (!pack_hits(b->reply, &format, hits, count, batch_most_size(b, b->op)))
        batch_op_error(b, b->op, start, ERROR_TOO_LARGE);
}

// Fetches the next query, and those after it that can share its walk. Returns how many, or 0 after a failure.
static size_t fetch_plain(batch *b, workspace *space, size_t most) {
    size_t count = 0, first = b->row;
    for (op *o = b->op; o && count < most && o->kind == b->op->kind && !o->columns; o = o->next, first = 0) {
        if (count && o->keys.query.at.data && !has_history(b))
            break;
        const shape *s = query_shape(b, o);
        if (!s)
            return 0;
        widen_for_observer(b, o);
        size_t taken = o->rows - first < most - count ? o->rows - first : most - count;
        fetch_query_rows(b, o, s, first, taken, &space->rows[count], &space->shapes[count]);
        count += taken;
    }
    return count;
}

static size_t total_hits(const query_answers *answers, size_t rows) {
    size_t total = 0;
    for (size_t i = 0; i < rows; i++)
        total += answers->count[i];
    return total;
}

static run_status answer_plain(batch *b, workspace *space) {
    enum { HIT_COST = 100 };
    size_t index = batch_op_index(b, b->op);
    bool no_history = b->op->keys.query.at.data && !has_history(b);
    size_t count = fetch_plain(b, space, no_history || index < b->alone_until ? 1 : QUERY_ROWS);
    if (!count)
        return RUN_FAILED;
    if (no_history)
        return batch_op_error(b, b->op, b->reply->size, ERROR_NO_HISTORY);

    query_answers answers;
    query_status status = ask_world(b, space, space->rows, count, &answers);
    if (status == QUERY_TOO_MANY_HITS && count > 1) {
        b->alone_until = index + count;
        status = ask_world(b, space, space->rows, count = 1, &answers);
    }
    if (status == QUERY_NO_MEMORY)
        return batch_no_memory(b);
    if (status == QUERY_EXPIRED ? batch_should_pause(b)
                                : status == QUERY_DONE && batch_too_long(b, total_hits(&answers, count) * HIT_COST))
        return RUN_PAUSED;
    for (size_t i = 0; i < count; i++) {
        if (i)
            batch_advance(b);
        if (status == QUERY_DONE && b->observer)
            observe_queries(b, query_shape(b, b->op), b->row, &space->rows[i], 1,
                            (query_answers){answers.hits, answers.first + i, answers.count + i});
        if (status == QUERY_DONE)
            pack_plain(b, &space->rows[i], answers.hits + answers.first[i], answers.count[i]);
        else
            batch_op_error(b, b->op, b->reply->size, status == QUERY_EXPIRED ? ERROR_TIMEOUT : ERROR_TOO_LARGE);
    }
    return RUN_ON;
}

run_status run_plain_queries(batch *b) {
    workspace *space = batch_workspace(b);
    if (!space)
        return batch_no_memory(b);
    run_status status = answer_plain(b, space);
    query_scratch_trim(space->queries);
    return status;
}

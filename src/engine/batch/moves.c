// The `move` op. Its rows run one after another, since each meets the ones before it at their new places.
#include <inttypes.h>

#include "engine/batch/table.h"

// A mover that may touch more pieces than this is refused, to bound a thread's memory.
enum { MOST_PIECES = 1 << 19 };

// `same` is what the op's `shape` stands for, or NULL. `own` is room for the row's, if they differ.
static move_request fetch_request(const batch *b, size_t row, const shape *same, shape *own) {
    const move_keys *keys = &b->op->keys.move;
    move_request request = {.relative = keys->by.data,
                            .touch = keys->touch,
                            .cross = keys->cross,
                            .bounce = keys->bounce,
                            .ignore_list = keys->ignore.all,
                            .ignore_owner_list = keys->ignore_owner.all,
                            .up = keys->up,
                            .max_slope = keys->max_slope,
                            .step = keys->step,
                            .snap = keys->snap,
                            .shape = same};
    row_span one = {row, 1, 0};
    fetch_ids(&keys->body, one, &request.body);
    fetch_vectors(request.relative ? &keys->by : &keys->to, one, b->dim, &request.goal);
    fetch_bits(&keys->mask, one, &request.mask);
    fetch_ids(&keys->ignore.each, one, &request.ignore);
    fetch_ids(&keys->ignore_owner.each, one, &request.ignore_owner);
    if (same && b->op->shape->varies) {
        fetch_shapes(b->op->shape, one, b->dim, own);
        request.shape = own;
    }
    return request;
}

// Of what a row has beside its hits.
static hit_format row_format(const batch *b) {
    return (hit_format){&row_layouts[OP_MOVE], all_fields(&row_layouts[OP_MOVE]), b->dim};
}

static run_status store_position(batch *b, const move_request *request, const move_result *result) {
    double most = b->limits->coordinate;
    if (vec_reach(result->position) > most)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".%s: body %" PRIu64 " would end past the largest coordinate, %g",
                            request->relative ? "by" : "to", request->body, most);
    if (!b->op->writes)
        return RUN_ON;
    return batch_set_body(b, &(body_changes){.count = 1,
                                             .id = &request->body,
                                             .position = &result->position,
                                             .shape = result->resized ? &request->shape : NULL});
}

// Unless it returns RUN_ON, the row has changed nothing that lasts.
static run_status move_row(batch *b, size_t row, move_result *result) {
    workspace *space = batch_workspace(b);
    if (!space)
        return batch_no_memory(b);
    run_status settled = batch_settle(b);
    if (settled != RUN_ON)
        return settled;
    const shape *same = b->op->shape ? batch_shape(b, b->op, true) : NULL;
    if (b->op->shape && !same)
        return RUN_FAILED;
    shape own;
    move_request request = fetch_request(b, row, same, &own);
    uint64_t parent = world_parent_of(b->world, request.body);
    if (parent)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".body: %" PRIu64 " follows its parent, %" PRIu64 ", and cannot move by itself",
                            request.body, parent);
    query_budget budget = {MOST_PIECES, batch_expired, b};
    query_status status =
        batch_expired(b) ? QUERY_EXPIRED : move_body(b->world, &request, &budget, space->moves, result);
    if (status == QUERY_EXPIRED)
        return batch_should_pause(b) ? RUN_PAUSED : batch_op_error(b, b->op, 0, ERROR_TIMEOUT);
    if (status == QUERY_NO_MEMORY)
        return batch_no_memory(b);
    if (status == QUERY_TOO_MANY_HITS)
        return batch_refuse(b, b->op, ERROR_TOO_LARGE,
                            ": the path of body %" PRIu64 " is near over %d pieces of bodies", request.body,
                            MOST_PIECES);
    if (result->state == MOVER_NOT_CONVEX)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".body: only a box, sphere, capsule or hull can move, and %" PRIu64
                            " has no such convex shape",
                            request.body);
    if (b->observer)
        b->observer->moved(b->observer, b->world, &request, result);
    if (result->state == MOVER_MOVED)
        return store_position(b, &request, result);
    *result = (move_result){.state = MOVER_MISSING, .position = vec_of(NAN, NAN, NAN)};
    buffer_append(&b->missing, &request.body, sizeof request.body);
    return b->missing.failed ? batch_no_memory(b) : RUN_ON;
}

static run_status finish(batch *b) {
    batch_pack_missing(b);
    return b->reply->size <= batch_most_size(b, b->op) ? RUN_ON : batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
}

static run_status move_plain(batch *b, const hit_format *format) {
    move_result result = {0};
    run_status status = move_row(b, 0, &result);
    if (status != RUN_ON)
        return status;
    buffer *out = b->reply;
    hit_format row = row_format(b);
    if (result.state != MOVER_MOVED)
        row.fields &= ~field_at(row.layout, row.fields, offsetof(move_result, position));
    pack_map(out, hit_field_count(&row) + 2);
    pack_fields(out, &row, &result);
    pack_string(out, "hits");
    pack_hits(out, format, result.hits, result.hit_count, batch_most_size(b, b->op));
    return finish(b);
}

static run_status open_columns(batch *b, const hit_format *format) {
    hit_format row = row_format(b);
    if (!table_open(b, *format, false, hit_field_count(&row) + 1, hit_row_size(&row)))
        return batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
    pack_hit_columns(b->reply, &row, b->op->rows, &b->table.row_columns);
    return b->reply->failed ? batch_no_memory(b) : RUN_ON;
}

static run_status store_row(batch *b, size_t row, const move_result *result) {
    hit_format format = row_format(b);
    fill_hit_columns(b->reply->data, &format, &b->table.row_columns, row, &(const void *){result}, 1);
    uint32_t first = 0, count = (uint32_t)result->hit_count;
    if (!table_add_hits(b, &b->spill, row, 1, result->hits, &first, &count))
        return batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
    return RUN_ON;
}

static run_status move_columns(batch *b, const hit_format *format) {
    table *t = &b->table;
    run_status status = t->open ? RUN_ON : open_columns(b, format);
    if (status != RUN_ON)
        return status;
    for (size_t row = t->next_row; row < b->op->rows; row++) {
        move_result result = {0};
        status = move_row(b, row, &result);
        if (status == RUN_ON)
            status = store_row(b, row, &result);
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

run_status run_move(batch *b) {
    hit_format format = {&hit_layouts[OP_MOVE], b->op->keys.move.fields, b->dim};
    run_status status = b->op->columns ? move_columns(b, &format) : move_plain(b, &format);
    workspace *space = batch_workspace(b);
    if (space)
        move_scratch_trim(space->moves);
    return status;
}

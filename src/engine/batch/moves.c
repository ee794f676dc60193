// The `move` op. Its rows run one after another, since each meets the ones before it at their new places.
#include <inttypes.h>

#include "engine/batch/table.h"

// A mover that may touch more pieces than this is refused, to bound a thread's memory.
enum { MOST_PIECES = 1 << 19 };

static move_request fetch_request(const batch *b, size_t row) {
    const move_op *keys = &b->op->move;
    move_request request = *keys->request;
    row_span one = {row, 1, 0};
    fetch_ids(&keys->body, one, &request.body);
    fetch_vectors(&keys->goal, one, b->dim, &request.goal);
    fetch_bits(&keys->filter.mask, one, UINT32_MAX, &request.mask);
    fetch_ids(&keys->filter.ignore, one, &request.ignore);
    fetch_ids(&keys->filter.ignore_owner, one, &request.ignore_owner);
    return request;
}

static run_status store_position(batch *b, const move_request *request, const move_result *result) {
    double most = b->limits->coordinate;
    if (vec_reach(result->position) > most)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".%s: body %" PRIu64 " would end past the largest coordinate, %g",
                            request->relative ? "by" : "to", request->body, most);
    if (b->op->move.dry)
        return RUN_ON;
    uint64_t missing;
    size_t missing_count = 0;
    body_changes change = {.count = 1, .id = &request->body, .position = &result->position};
    observe_writing(b->observer, b->world, &request->body, 1);
    return world_set(b->world, &change, &missing, &missing_count) ? RUN_ON : batch_no_memory(b);
}

// Unless it returns RUN_ON, the row has changed nothing that lasts.
static run_status move_row(batch *b, size_t row, move_result *result) {
    workspace *space = batch_workspace(b);
    if (!space)
        return batch_no_memory(b);
    run_status settled = batch_settle(b);
    if (settled != RUN_ON)
        return settled;
    move_request request = fetch_request(b, row);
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
    pack_map(out, result.state == MOVER_MOVED ? 7 : 6);
    if (result.state == MOVER_MOVED) {
        pack_string(out, "position");
        pack_vector(out, result.position, b->dim);
    }
    pack_string(out, "grounded");
    pack_flag(out, result.grounded);
    pack_string(out, "ground");
    pack_whole(out, result.ground);
    pack_string(out, "ground_normal");
    pack_vector(out, result.ground_normal, b->dim);
    pack_string(out, "stuck");
    pack_flag(out, result.stuck);
    pack_string(out, "hits");
    pack_hits(out, format, result.hits, result.hit_count, batch_most_size(b, b->op));
    return finish(b);
}

static run_status open_columns(batch *b, const hit_format *format) {
    table *t = &b->table;
    size_t vector = (size_t)b->dim * sizeof(double);
    if (!table_open(b, *format, false, 6, 2 * vector + sizeof(uint64_t) + 2))
        return batch_op_error(b, b->op, 0, ERROR_TOO_LARGE);
    t->position = table_add_column(b, "position", vector);
    t->grounded = table_add_column(b, "grounded", 1);
    t->ground = table_add_column(b, "ground", sizeof(uint64_t));
    t->ground_normal = table_add_column(b, "ground_normal", vector);
    t->stuck = table_add_column(b, "stuck", 1);
    return b->reply->failed ? batch_no_memory(b) : RUN_ON;
}

static run_status store_row(batch *b, size_t row, const move_result *result) {
    const table *t = &b->table;
    size_t vector = (size_t)b->dim * sizeof(double);
    table_store(b, t->position, row, &result->position, vector);
    table_store(b, t->grounded, row, &result->grounded, 1);
    table_store(b, t->ground, row, &result->ground, sizeof(uint64_t));
    table_store(b, t->ground_normal, row, &result->ground_normal, vector);
    table_store(b, t->stuck, row, &result->stuck, 1);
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
    hit_format format = {&move_layout, b->op->move.filter.fields, b->dim};
    run_status status = b->op->columns ? move_columns(b, &format) : move_plain(b, &format);
    workspace *space = batch_workspace(b);
    if (space)
        move_scratch_trim(space->moves);
    return status;
}

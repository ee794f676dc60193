// The `move` op.
#include <inttypes.h>

#include "engine/batch/serial.h"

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

static run_status store_move(batch *b, const move_request *request, const move_result *result) {
    run_status status = check_row_end(b, request->relative ? "by" : "to", request->body, result->position);
    if (status != RUN_ON || !b->op->writes)
        return status;
    return batch_set_body(b, &(body_changes){.count = 1,
                                             .id = &request->body,
                                             .position = &result->position,
                                             .shape = result->resized ? &request->shape : NULL});
}

typedef struct {
    const shape *shape; // What the op's stands for, or NULL.
    move_result result; // Of the latest row.
} move_op;

static run_status move_row(batch *b, workspace *space, size_t row, void *context, row_answer *out) {
    move_op *o = context;
    move_result *result = &o->result;
    shape own;
    move_request request = fetch_request(b, row, o->shape, &own);
    uint64_t parent = world_parent_of(b->world, request.body);
    if (parent)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".body: %" PRIu64 " follows its parent, %" PRIu64 ", and cannot move by itself",
                            request.body, parent);
    query_budget budget = row_budget(b);
    run_status status = row_status(b, move_body(b->world, &request, &budget, space->moves, result), request.body);
    if (status != RUN_ON)
        return status;
    if (result->state == MOVER_NOT_CONVEX)
        return batch_refuse(b, b->op, ERROR_BAD_REQUEST,
                            ".body: only a box, sphere, capsule or hull can move, and %" PRIu64
                            " has no such convex shape",
                            request.body);
    if (b->observer)
        b->observer->moved(b->observer, b->world, &request, result);
    if (result->state == MOVER_MOVED) {
        *out = (row_answer){.fields = result, .hits = result->hits, .hit_count = result->hit_count};
        return store_move(b, &request, result);
    }
    const hit_layout *layout = &row_layouts[OP_MOVE];
    *result = (move_result){.state = MOVER_MISSING, .position = vec_of(NAN, NAN, NAN)};
    *out =
        (row_answer){.fields = result, .absent = field_at(layout, all_fields(layout), offsetof(move_result, position))};
    return list_row_missing(b, request.body);
}

run_status run_move(batch *b) {
    move_op o = {.shape = b->op->shape ? batch_shape(b, b->op, true) : NULL};
    if (b->op->shape && !o.shape)
        return RUN_FAILED;
    run_status status = run_serial_rows(b, b->op->keys.move.fields, move_row, &o);
    workspace *space = batch_workspace(b);
    if (space)
        move_scratch_trim(space->moves);
    return status;
}

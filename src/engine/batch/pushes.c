// The `push` op.
#include "engine/batch/serial.h"

// `goal` is room for the row's position and rotation.
static push_request fetch_request(const batch *b, size_t row, local_pose *goal) {
    const push_keys *keys = &b->op->keys.push;
    push_request request = {.position = keys->position.data ? &goal->position : NULL,
                            .rotation = keys->rotation.data ? &goal->rotation : NULL,
                            .ignore_list = keys->ignore.all,
                            .up = keys->up,
                            .max_slope = keys->max_slope,
                            .step = keys->step};
    row_span one = {row, 1, 0};
    fetch_ids(&keys->body, one, &request.body);
    fetch_vectors(&keys->position, one, b->dim, &goal->position);
    fetch_rotations(&keys->rotation, one, b->dim, &goal->rotation);
    fetch_bits(&keys->movers, one, &request.movers);
    fetch_bits(&keys->mask, one, &request.mask);
    fetch_ids(&keys->ignore.each, one, &request.ignore);
    return request;
}

static run_status store_push(batch *b, const push_request *request, const push_result *result) {
    run_status status = RUN_ON;
    if (b->op->writes)
        status = batch_set_body(
            b, &(body_changes){
                   .count = 1, .id = &request->body, .position = request->position, .rotation = request->rotation});
    for (size_t i = 0; status == RUN_ON && i < result->hit_count; i++) {
        const push_hit *h = result->hits + i;
        status = check_row_end(b, "position", h->body, h->position);
        if (status == RUN_ON && b->op->writes)
            status = batch_set_body(b, &(body_changes){.count = 1, .id = &h->body, .position = &h->position});
    }
    return status;
}

static run_status push_row(batch *b, workspace *space, size_t row, void *context, row_answer *out) {
    (void)context;
    local_pose goal;
    push_request request = fetch_request(b, row, &goal);
    query_budget budget = row_budget(b);
    push_result result;
    run_status status = row_status(b, push_body(b->world, &request, &budget, space->pushes, &result), request.body);
    if (status != RUN_ON)
        return status;
    if (b->observer && result.found)
        b->observer->pushed(b->observer, b->world, &request, &result);
    *out = (row_answer){.hits = result.hits, .hit_count = result.hit_count};
    return result.found ? store_push(b, &request, &result) : list_row_missing(b, request.body);
}

run_status run_push(batch *b) {
    run_status status = run_serial_rows(b, b->op->keys.push.fields, push_row, NULL);
    workspace *space = batch_workspace(b);
    if (space)
        push_scratch_trim(space->pushes);
    return status;
}

// Sending a batch, and the rule that keeps its writes from being applied twice.
#include "batch.h"

collided_batch *collided_batch_new(collided_world *world) {
    collided_batch *batch = calloc(1, sizeof *batch);
    if (batch)
        batch->world = world;
    return batch;
}

static void forget_reply(collided_batch *batch) {
    collided_request_free(batch->request);
    batch->request = NULL;
    batch->decoded = false;
}

void collided_batch_clear(collided_batch *batch) {
    forget_reply(batch);
    pack_reset(&batch->rows);
    pack_reset(&batch->groups);
    pack_reset(&batch->shared);
    batch->writes = false;
    batch->mistake.code[0] = '\0';
}

void collided_batch_free(collided_batch *batch) {
    if (!batch)
        return;
    forget_reply(batch);
    packer *arrays[] = {&batch->rows, &batch->groups, &batch->shared, &batch->results, &batch->hits, &batch->errors};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        pack_free(arrays[i]);
    free(batch);
}

static bool is_sound(const collided_batch *batch, collided_error *error) {
    if (batch->rows.failed || batch->groups.failed || batch->shared.failed)
        return collided_fail_memory(error);
    if (batch->mistake.code[0] && error)
        *error = batch->mistake;
    return !batch->mistake.code[0];
}

// A guarded batch names the revision that it follows, so of all its copies the server applies one at most.
static bool start(collided_batch *batch, bool guarded, collided_error *error) {
    collided_world *world = batch->world;
    forget_reply(batch);
    if (!is_sound(batch, error))
        return false;
    batch->sent_count = batch_op_count(batch);
    packer message = {0};
    collided_message_begin(&message, "batch");
    open_map params = pack_open_map(&message);
    pack_text(pack_key(&params, "world"), world->name);
    pack_uint(pack_key(&params, "epoch"), world->epoch);
    if (guarded)
        pack_uint(pack_key(&params, "revision"), world->revision);
    collided_pack_ops(pack_key(&params, "ops"), batch);
    request_kind kind = !batch->writes ? REQUEST_READ : guarded ? REQUEST_REPEATABLE : REQUEST_ONCE;
    batch->request = collided_request_start(world->client, world->route, &message, kind, error);
    return batch->request;
}

bool collided_batch_send(collided_batch *batch, collided_error *error) {
    return start(batch, false, error);
}

bool collided_batch_ready(collided_batch *batch) {
    return !batch->request || collided_request_ready(batch->request);
}

// The server counts groups and their rows, and the caller counts ops.
static void renumber(const collided_batch *batch, collided_error *error) {
    if (error->op < 0 || (size_t)error->op >= batch_group_count(batch))
        return;
    const group *op = batch_group(batch, (size_t)error->op);
    uint64_t within = (uint64_t)error->row;
    size_t index = op->first + (within < op->count ? within : 0);
    const char *rest = strncmp(error->message, "ops[", 4) == 0 ? strchr(error->message, ']') : NULL;
    collided_error told = *error;
    if (rest)
        collided_fail(&told, error->code, "ops[%zu%s", index, rest);
    told.op = (int64_t)index;
    told.row = op->kind == OP_RAW ? error->row : -1;
    told.may_have_applied = error->may_have_applied;
    *error = told;
}

bool collided_batch_wait(collided_batch *batch, collided_error *error) {
    if (!batch->request)
        return collided_fail(error, "bad_request", "the batch has not been sent");
    if (batch->decoded)
        return true;
    const msgpack_object *result = collided_request_wait(batch->request, error);
    if (!result) {
        if (error)
            renumber(batch, error);
        return false;
    }
    collided_world *world = batch->world;
    uint64_t revision = object_uint(object_get(result, "revision"));
    if (batch->writes)
        world->contended = revision > world->revision + 1;
    if (revision > world->revision)
        world->revision = revision;
    if (batch_op_count(batch) != batch->sent_count)
        return collided_fail(error, "bad_request", "ops were added to the batch while it was under way");
    return batch->decoded = collided_decode_results(batch, object_get(result, "results"), error);
}

bool collided_batch_run(collided_batch *batch, collided_error *error) {
    // A refused guard is mended by sending again, which would let other requests under way overtake this one.
    collided_world *world = batch->world;
    bool guarded = batch->writes && !world->contended && world->route->references == 1;
    if (!start(batch, guarded, error))
        return false;
    collided_request *request = batch->request;
    if (guarded && !collided_request_wait(request, NULL) && strcmp(request->error.code, "stale_revision") == 0) {
        if (request->may_have_run) {
            collided_fail(&request->error, "reply_lost",
                          "the reply was lost, and the world has changed since, by this batch or by another");
            request->error.may_have_applied = true;
            world->revision++;
        } else if (!start(batch, false, error)) {
            return false;
        }
    }
    return collided_batch_wait(batch, error);
}

const collided_result *collided_batch_result(const collided_batch *batch, size_t index) {
    if (!batch->decoded || index >= batch->results.size / sizeof(collided_result))
        return NULL;
    return (const collided_result *)batch->results.data + index;
}

// The library's three functions.
#include "engine/library/engine.h"

#include "engine/base/memory.h"

// The reply's buffer is never smaller than this. So an error always fits, and a create or drop cannot fail after its
// work.
enum { LEAST_REPLY = 2048 };
// What the reply and the unpacked request may each keep from one call to the next.
enum { KEPT_BYTES = 4 << 20 };

static workspace *lend_workspace(batch_host *host) {
    return ((collided_engine *)host)->workspace;
}

collided_engine *collided_engine_new(void) {
    collided_engine *e = memory_zeroed(1, sizeof *e);
    if (!e)
        return NULL;
    e->host = (batch_host){.workspace = lend_workspace, .threads = 1};
    e->limits = PROTOCOL_LIMITS_DEFAULT;
    e->limits.query_seconds = e->limits.build_seconds = e->limits.message_seconds = 0;
    e->limits.connections = 0;
    // There is no source of randomness here. No answer depends on it, and epochs only have to differ.
    e->random.state = (uintptr_t)e;
    e->batch = (batch){.host = &e->host, .limits = &e->limits, .reply = &e->reply};
    e->workspace = workspace_create();
    if (e->workspace && buffer_reserve(&e->reply, LEAST_REPLY))
        return e;
    collided_engine_free(e);
    return NULL;
}

static void clear_reply(buffer *reply) {
    buffer smaller = {0};
    if (reply->capacity > KEPT_BYTES && buffer_reserve(&smaller, LEAST_REPLY)) {
        buffer_swap(reply, &smaller);
        buffer_free(&smaller);
    }
    buffer_clear(reply);
}

static method run_message(collided_engine *e, text message, rpc_call *call) {
    frame_limits limits = {e->limits.message_bytes, e->limits.values, e->limits.depth};
    size_t values;
    if (!rpc_frame_whole(message, &limits, &values, &e->failure) || !rpc_open(message, values, &e->decoder, call))
        return METHOD_OTHER;
    rpc_pack_reply_start(&e->reply, call->id);
    method m = method_find(call, &e->failure);
    if (m != METHOD_OTHER && method_read_params(m, call, &e->decoder, &e->params))
        engine_run_method(e, m);
    if (e->reply.failed && !e->failure.code)
        fail_no_memory(&e->failure);
    return m;
}

const void *collided_engine_call(collided_engine *e, const void *request, size_t size, size_t *reply_size) {
    text message = {request, size};
    rpc_call call = {0};
    clear_reply(&e->reply);
    e->failure.code = ERROR_NONE;
    e->decoder = (decoder){.memory = &e->memory, .failure = &e->failure, .max_coordinate = e->limits.coordinate};
    e->requests[run_message(e, message, &call)]++;
    e->errors[e->failure.code]++;
    if (e->failure.code || call.notification)
        buffer_clear(&e->reply);
    if (e->failure.code && call.opened)
        rpc_pack_error(&e->reply, call.notification, call.id, &e->failure);
    else if (e->failure.code)
        rpc_refuse(&e->reply, message, &e->failure);
    arena_reset(&e->memory, KEPT_BYTES);
    *reply_size = e->reply.size;
    return e->reply.data;
}

void collided_engine_free(collided_engine *e) {
    if (!e)
        return;
    while (e->world_count)
        engine_drop_world(e, e->world_count - 1);
    memory_free(e->worlds);
    workspace_destroy(e->workspace);
    batch_free(&e->batch);
    arena_free(&e->memory);
    buffer_free(&e->reply);
    memory_free(e);
}

#include "server/service/request.h"

#include "common/system/clock.h"
#include "common/system/log.h"
#include "server/service/methods.h"
#include "server/service/witness.h"

// Messages past either size take more than about a millisecond to unpack and check.
enum { SHORT_BYTES = 2 << 20, SHORT_VALUES = 40000 };
enum { KEPT_MEMORY = 4 << 20 };
enum { RPC_REQUEST, RPC_REPLY, RPC_NOTIFICATION };

#define REQUEST_OF(pointer, member) ((request *)((char *)(pointer)-offsetof(request, member)))

frame_limits request_frame_limits(const service *s, const session *client) {
    const service_limits *limits = &s->settings.limits;
    bool stranger = client->access == ACCESS_NONE && limits->hello_bytes < limits->message_bytes;
    return (frame_limits){stranger ? limits->hello_bytes : limits->message_bytes, limits->values, limits->depth};
}

static bool fail_not_rpc(failure *why) {
    return fail(why, ERROR_BAD_REQUEST, "expected MessagePack-RPC: [0, id, method, [params]] or [2, method, [params]]");
}

bool request_check_start(char first, failure *why) {
    uint8_t byte = (uint8_t)first;
    return byte == 0x93 || byte == 0x94 || byte == 0xdc || byte == 0xdd || fail_not_rpc(why);
}

static bool read_id(const msgpack_object *v, uint64_t *id) {
    int64_t whole;
    if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *id = v->via.u64;
    else if (value_whole(v, 0, MOST_WHOLE, &whole))
        *id = (uint64_t)whole;
    else
        return false;
    return true;
}

// Takes a number off the front of the bytes.
static bool peek_number(text *bytes, uint64_t *number) {
    uint8_t first = bytes->size ? (uint8_t)bytes->data[0] : 0xff;
    if (first >= 0x80 && (first < 0xca || first > 0xd3))
        return false;
    msgpack_zone unused = {0};
    msgpack_object v;
    size_t size = 0;
    if (msgpack_unpack(bytes->data, bytes->size, &size, &unused, &v) <= MSGPACK_UNPACK_CONTINUE)
        return false;
    *bytes = (text){bytes->data + size, bytes->size - size};
    return read_id(&v, number);
}

static void pack_error(buffer *out, bool notification, uint64_t id, const failure *why) {
    if (notification) {
        pack_array(out, 3);
        pack_whole(out, RPC_NOTIFICATION);
        pack_string(out, "error");
        pack_array(out, 1);
        pack_failure(out, why);
    } else {
        pack_array(out, 4);
        pack_whole(out, RPC_REPLY);
        pack_whole(out, id);
        pack_failure(out, why);
        pack_nil(out);
    }
}

void request_refuse(service *s, text start, const failure *why, buffer *out) {
    uint8_t first = start.size ? (uint8_t)start.data[0] : 0;
    size_t header = first == 0xdd ? 5 : first == 0xdc ? 3 : first >> 4 == 9;
    uint64_t type = RPC_REPLY, id = 0;
    if (header && header < start.size) {
        text rest = {start.data + header, start.size - header};
        if (peek_number(&rest, &type) && type == RPC_REQUEST)
            peek_number(&rest, &id);
    }
    // Running out of memory is the one refusal after which the connection goes on.
    pack_error(out, type == RPC_NOTIFICATION && why->code == ERROR_NO_MEMORY, id, why);
    counters_add(&s->counters, COUNTER(errors) + why->code, 1);
}

static bool read_envelope(request *r, const msgpack_object *message, text *name, const msgpack_object **params) {
    msgpack_object_array parts;
    int64_t type;
    if (!value_list(message, &parts) || parts.size < 3 || !value_whole(&parts.ptr[0], 0, 2, &type))
        return false;
    bool is_request = type == RPC_REQUEST && read_id(&parts.ptr[1], &r->id) && parts.size == 4;
    bool is_notification = type == RPC_NOTIFICATION && parts.size == 3;
    if (!(is_request || is_notification) || !value_text(&parts.ptr[parts.size - 2], name))
        return false;
    r->notification = is_notification;
    *params = &parts.ptr[parts.size - 1];
    return true;
}

static step_outcome open_message(request *r) {
    msgpack_object message;
    const msgpack_object *params;
    text name;
    if (!frame_unpack(r->message.data, r->message.size, r->values, &r->memory, &message, &r->failure))
        return STEP_DONE;
    r->opened = true;
    if (!read_envelope(r, &message, &name, &params)) {
        r->hang_up = true;
        fail_not_rpc(&r->failure);
        return STEP_DONE;
    }
    pack_array(&r->reply, 4);
    pack_whole(&r->reply, RPC_REPLY);
    pack_whole(&r->reply, r->id);
    pack_nil(&r->reply);
    // The smallest buffer holds every result but a list's and a batch's, so no create or drop fails after its work.
    if (r->reply.failed)
        return STEP_DONE;
    return method_start(r, name, params);
}

static void finish(request *r) {
    service *s = r->service;
    failure *why = &r->failure;
    if (r->reply.failed && !why->code)
        fail_no_memory(why);
    if (s->witness)
        s->witness->finished(s->witness, r);
    if (why->code || r->notification)
        buffer_clear(&r->reply);
    if (why->code == ERROR_NO_MEMORY)
        log_warning("refused a request: out of memory");
    if (why->code && !r->opened) {
        request_refuse(s, r->message, why, &r->reply);
    } else if (why->code) {
        pack_error(&r->reply, r->notification, r->id, why);
        counters_add(&s->counters, COUNTER(errors) + why->code, 1);
    }
    arena_reset(&r->memory, KEPT_MEMORY);
    counters_add_request(&s->counters, r->method, clock_now() - r->started);
    r->step = NULL;
}

static void hand_to_lane(request *r) {
    if (r->lane == LANE_CALLER)
        r->wake(r);
    else
        pool_post(r->lane == LANE_WORKERS ? r->service->workers : r->service->waiters, &r->task);
}

// False if the request has gone elsewhere, and must not be touched.
static bool run_steps(request *r) {
    while (r->step) {
        if (r->wanted > r->lane) {
            r->lane = r->wanted;
            hand_to_lane(r);
            return false;
        }
        step_outcome outcome = r->step(r);
        if (outcome == STEP_QUEUED)
            return false;
        if (outcome == STEP_DONE)
            finish(r);
    }
    return true;
}

static void run_in_pool(task *t) {
    request *r = REQUEST_OF(t, task);
    if (run_steps(r))
        r->wake(r);
}

static void lock_granted(lock_waiter *waiter) {
    hand_to_lane(REQUEST_OF(waiter, waiter));
}

step_outcome request_lock(request *r, world_lock *lock, lock_mode mode, step_outcome (*step)(request *r)) {
    r->step = step;
    r->waiter = (lock_waiter){.mode = mode, .granted = lock_granted};
    return lock_take_or_queue(lock, &r->waiter) ? STEP_NEXT : STEP_QUEUED;
}

bool request_start(request *r, text message, size_t values) {
    buffer_clear(&r->reply);
    r->message = message;
    r->values = values;
    r->started = clock_now();
    r->lane = LANE_CALLER;
    r->task.run = run_in_pool;
    r->failure.code = ERROR_NONE;
    r->decoder = (decoder){&r->memory, &r->failure, 0, r->service->settings.limits.coordinate};
    r->hang_up = r->opened = r->notification = false;
    r->id = 0;
    r->method = METHOD_OTHER;
    request_then(r, open_message, message.size > SHORT_BYTES || values > SHORT_VALUES ? LANE_WORKERS : LANE_CALLER);
    return run_steps(r);
}

bool request_continue(request *r) {
    return run_steps(r);
}

void request_free(request *r) {
    service_discard(r->service, &r->reply);
    arena_free(&r->memory);
    batch_free(&r->batch);
}

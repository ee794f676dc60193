#include "server/service/request.h"

#include "common/system/clock.h"
#include "common/system/log.h"
#include "server/service/methods.h"
#include "server/service/record_hook.h"

// Messages past either size take more than about a millisecond to unpack and check.
enum { SHORT_BYTES = 2 << 20, SHORT_VALUES = 40000 };
enum { KEPT_MEMORY = 4 << 20 };

#define REQUEST_OF(pointer, member) ((request *)((char *)(pointer)-offsetof(request, member)))

frame_limits request_frame_limits(const service *s, const session *client) {
    const protocol_limits *limits = &s->settings.limits;
    bool stranger = client->access == ACCESS_NONE && limits->hello_bytes < limits->message_bytes;
    return (frame_limits){stranger ? limits->hello_bytes : limits->message_bytes, limits->values, limits->depth};
}

void request_refuse(service *s, text start, const failure *why, buffer *out) {
    rpc_refuse(out, start, why);
    counters_add(&s->counters, COUNTER(errors) + why->code, 1);
}

static step_outcome open_message(request *r) {
    if (!rpc_open(r->message, r->values, &r->decoder, &r->call)) {
        r->hang_up = r->failure.code != ERROR_NO_MEMORY;
        return STEP_DONE;
    }
    rpc_pack_reply_start(&r->reply, r->call.id);
    // The smallest buffer holds every result but a list's and a batch's, so no create or drop fails after its work.
    return r->reply.failed ? STEP_DONE : method_start(r);
}

static void finish(request *r) {
    service *s = r->service;
    failure *why = &r->failure;
    if (r->deferred) {
        service_discard(s, &r->reply);
        request_uncount_reply(r);
        arena_reset(&r->memory, KEPT_MEMORY);
        r->step = NULL;
        return;
    }
    if (r->reply.failed && !why->code)
        fail_no_memory(why);
    if (s->record_hook)
        s->record_hook->finished(s->record_hook, r);
    if (why->code || r->call.notification)
        buffer_clear(&r->reply);
    if (why->code == ERROR_NO_MEMORY)
        log_warning("refused a request: out of memory");
    if (why->code && !r->call.opened) {
        request_refuse(s, r->message, why, &r->reply);
    } else if (why->code) {
        rpc_pack_error(&r->reply, r->call.notification, r->call.id, why);
        counters_add(&s->counters, COUNTER(errors) + why->code, 1);
    }
    arena_reset(&r->memory, KEPT_MEMORY);
    counters_add_request(&s->counters, r->method, clock_now() - r->started);
    r->step = NULL;
}

static void hand_to_lane(request *r) {
    if (r->lane == LANE_CALLER)
        r->wake(r);
    else if (r->lane == LANE_WORKERS && r->values > HEAVY_VALUES)
        pool_post_heavy(r->service->workers, &r->task);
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
    r->decoder = (decoder){
        .memory = &r->memory, .failure = &r->failure, .max_coordinate = r->service->settings.limits.coordinate};
    r->hang_up = r->deferred = false;
    r->call = (rpc_call){0};
    r->method = METHOD_OTHER;
    request_then(r, open_message, message.size > SHORT_BYTES || values > SHORT_VALUES ? LANE_WORKERS : LANE_CALLER);
    return run_steps(r);
}

bool request_continue(request *r) {
    return run_steps(r);
}

void request_uncount_reply(request *r) {
    unread_update(&r->service->unread, &r->schedule.reply_counted, 0);
}

void request_free(request *r) {
    request_uncount_reply(r);
    service_discard(r->service, &r->reply);
    arena_free(&r->memory);
    batch_free(&r->batch);
}

// One message on its way to a reply, for a caller that must not block.
//
// A request is a chain of steps. They run on the caller's thread while they are short. A step that finds long work,
// or needs to block, asks for another lane, and the request carries on there; one that finds its world busy waits in
// that world's queue, on no thread. Whenever it needs the caller's thread again, `wake` is called.
#pragma once

#include "engine/batch/batch.h"
#include "engine/wire/rpc.h"
#include "server/service/schedule.h"
#include "server/service/service.h"

// A message with more MessagePack values is no game's tick: it is 30,000 plain ops, or a hull of 130,000 points.
enum { HEAVY_VALUES = 1 << 19 };

// In the order in which a request may move on.
typedef enum { LANE_CALLER, LANE_WORKERS, LANE_WAITERS } lane;

typedef enum {
    STEP_NEXT,   // Run `step`, on the lane in `wanted`.
    STEP_QUEUED, // For a lock. Another thread may have the request already.
    STEP_DONE    // The result is packed, or `failure` is set.
} step_outcome;

// Zero it, and set the first three. It may be used for one message after another, and keeps its memory warm.
typedef struct request {
    service *service;
    session *session;
    // Called on any thread: have the caller's thread call request_continue.
    void (*wake)(struct request *r);
    // Once it is done. Empty after a notification that succeeded, and `failed` if not even an error would fit.
    buffer reply;
    bool hang_up;  // The message was not MessagePack-RPC.
    bool deferred; // It has had no effect and has no reply: start it again once the service has room for replies.

    // The rest is the service's own.
    text message;
    size_t values;
    int64_t started;
    step_outcome (*step)(struct request *r); // NULL once it is done.
    lane lane, wanted;
    task task;
    lock_waiter waiter;
    arena memory;
    failure failure;
    decoder decoder;
    rpc_call call;
    method method;
    record params;
    batch batch;
    schedule schedule;
    world_entry *entry; // The batch's world, with a reference.
    void *place;        // In the recording, once it has one.
} request;

// Starts on a framed message of `values` values, whose bytes stay in place until it is done. True if it is done;
// otherwise `wake` will be called.
bool request_start(request *r, text message, size_t values);
// Returns the same.
bool request_continue(request *r);
// Its reply has been taken, and no longer counts as unread on its account.
void request_uncount_reply(request *r);
// Gives back its memory. It can be used again.
void request_free(request *r);

// How large a message this client may send.
frame_limits request_frame_limits(const service *s, const session *client);
// The error reply to a message that is not run, of which `start` has arrived.
void request_refuse(service *s, text start, const failure *why, buffer *out);

// For steps.
static inline step_outcome request_then(request *r, step_outcome (*step)(request *r), lane wanted) {
    r->step = step;
    r->wanted = wanted;
    return STEP_NEXT;
}

// Goes on with `step` once the lock is held.
step_outcome request_lock(request *r, world_lock *lock, lock_mode mode, step_outcome (*step)(request *r));

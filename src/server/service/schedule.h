// The server as a batch's host: it keeps the batch's time, lends it threads, and watches its reply grow.
#pragma once

#include "engine/batch/host.h"
#include "server/service/service.h"

// The longest that one batch holds up a loop's other clients, in nanoseconds.
#define BATCH_SLICE 2000000

typedef struct {
    batch_host host;
    service *server;
    const session *client;
    const buffer *reply;
    size_t reply_counted;    // Its share of the unread replies.
    bool lacks_room;         // The reply has grown large while too much was unread.
    int64_t lap_start;       // When the running op began.
    int64_t slice_end;       // When a loop must let go.
    int64_t time_left;       // For queries, reads and moves, as of `lap_start`.
    int64_t build_time_left; // Likewise, for building the shapes of writes.
} schedule;

void schedule_init(schedule *s, service *server, const session *client, const buffer *reply);
// The batch is about to run, or to run on. On a loop it gets one slice of time, and then pauses.
void schedule_resume(schedule *s, bool on_loop);

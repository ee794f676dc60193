// The protocol without the network: a message's bytes in, its reply's bytes out.
//
// A thread that may block uses service_call. An event loop uses a request (service/request.h), which does short work
// on the spot and takes everything else to other threads.
#pragma once

#include "engine/base/buffer.h"
#include "engine/batch/host.h"
#include "engine/wire/limits.h"
#include "server/service/access.h"
#include "server/service/counters.h"
#include "server/service/persistence.h"
#include "server/service/placement.h"
#include "server/service/pool.h"
#include "server/service/registry.h"
#include "server/service/unread.h"

typedef struct {
    protocol_limits limits;
    simd_level simd;
    int threads;                // How many ways a large query is split: 1 to MOST_THREADS.
    shape_builder *build_shape; // As a batch_host's.
} service_settings;

typedef struct {
    service_settings settings;
    registry *worlds;
    // These three are set before the first request, or stay NULL.
    persistence *persistence;        // Without it, `durable` is refused.
    placement *placement;            // In a cluster.
    struct record_hook *record_hook; // While the traffic is being recorded.
    access_tokens tokens;
    counters counters;
    unread_replies unread;
    int64_t started;     // By clock_now.
    atomic_bool ready;   // It is serving, and not about to stop.
    atomic_bool cut_off; // It is a node of a cluster, and its lease has run out.
    pool *workers;       // For long computation. They never wait for a lock or a disk.
    pool *waiters;       // For work that blocks.
    task expiry;
    atomic_bool expiring;
} service;

// One client.
typedef struct {
    access_level access;
    bool onlooker;    // Its batches do not keep a world with a ttl alive.
    atomic_bool gone; // Replies can no longer reach it, so only its writes are worth running.
} session;

// NULL if memory or threads ran out.
service *service_create(const service_settings *settings);
// No request may be running.
void service_destroy(service *s);

static inline bool service_is_ready(service *s) {
    return s->ready && !s->cut_off;
}

// A client that has not said hello yet.
session service_session(service *s);

// Runs one whole message, under the same limits as over TCP, and blocks until it is done. The reply takes the place
// of what `reply` held; a notification that succeeds leaves it empty. False if there was no memory even to say so.
bool service_call(service *s, session *client, const char *message, size_t size, buffer *reply);

static inline bool service_has_room_for_replies(const service *s) {
    return !unread_is_full(&s->unread, &s->settings.limits);
}

// Starts dropping the worlds whose ttl has run out. Call it a few times a second, from one thread.
void service_expire(service *s);
// Frees a buffer, on a worker if it is so large that freeing takes time.
void service_discard(service *s, buffer *b);
// Gives back a reference to a world. If it is the last, a worker destroys the world.
void service_release(service *s, world_entry *entry);

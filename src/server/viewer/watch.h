// The worlds that somebody is looking at. A watch begins with a viewer's first request and ends a few seconds after
// the last; a world without one has no observer, and pays nothing.
//
// While it lasts, its thread explains the sampled queries, within milliseconds so that the world has seldom changed.
// Bodies are read when a viewer asks for them.
#pragma once

#include "server/service/service.h"
#include "server/viewer/explain.h"
#include "server/viewer/mirror.h"

enum { KEPT_QUERIES = 1024 };

typedef struct watches watches;

typedef struct watch {
    task task;
    watches *owner;
    struct watch *next; // These three are under the owner's mutex.
    int users;
    int64_t expiry;

    pthread_mutex_t mutex; // For the rest. Taken before the world's lock, and never by a batch.
    uint64_t session;      // Random. Stamps, keys and counts mean something only within it.
    atomic_bool worn_out;  // It must make way for a new one.
    bool out_of_memory;
    size_t first_shape_bytes;
    catalog shapes;
    explainer explainer;
    mirror mirror;
    uint64_t query_count;
    buffer queries[KEPT_QUERIES]; // The latest, as they are sent.
    sampler sampler;
} watch;

// NULL if memory ran out.
watches *watches_create(service *s);
// No watch may be open. Ignores NULL.
void watches_destroy(watches *all);
// Safe from any thread.
size_t watches_count(watches *all);

// The world's watch, for the caller alone until watch_close. NULL after a failure.
watch *watch_open(watches *all, text name, failure *why);
// The watch outlasts a large answer by longer, since the viewer needs time to take it in.
void watch_close(watch *w, size_t answer_bytes);
// Brings the mirror and the queries up to date. False if memory ran out.
bool watch_update(watch *w);

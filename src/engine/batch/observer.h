// Shows what batches do to a world, as the viewer needs. A batch without an observer pays one test of a pointer for
// each call.
//
// Every call is made in the middle of a batch, so it must be quick and must not wait.
// Queries call from several threads at once.
#pragma once

#include "engine/push/push.h"

// Some of a query op's rows, just answered.
typedef struct {
    query_kind kind;
    size_t op_rows;    // In the whole op.
    const shape *hull; // What the rows' shapes borrow from, if they are hulls.
    size_t count;
    const query *rows;
    const double *asked; // Each rewound row's `at`, before it was clamped.
    query_answers answers;
    // Each row's, whose positions are in its path already. NULL if the op has neither key.
    const uint64_t *from_body, *to_body;
} observed_queries;

typedef struct batch_observer {
    void (*queried)(struct batch_observer *observer, const world *w, const observed_queries *queries);
    // Before the mover's new position is stored.
    void (*moved)(struct batch_observer *observer, const world *w, const move_request *request,
                  const move_result *result);
    // Before the platform's new pose is stored, if there is such a platform.
    void (*pushed)(struct batch_observer *observer, const world *w, const push_request *request,
                   const push_result *result);
    // Before these bodies are put, set, moved or removed. Some may not exist, and the batch may yet be undone.
    void (*writing)(struct batch_observer *observer, const world *w, const uint64_t *ids, size_t count);
    // Rises whenever bodies may have changed: with each such write, and each undo.
    uint64_t writes;
} batch_observer;

// `observer` may be NULL.
static inline void observe_writing(batch_observer *observer, const world *w, const uint64_t *ids, size_t count) {
    if (!observer)
        return;
    observer->writes++;
    observer->writing(observer, w, ids, count);
}

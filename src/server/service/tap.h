// Lets an onlooker see what batches do to a world. A world without a tap pays one test of a pointer for each call.
//
// Every call is made under the world's lock, in the middle of a batch, so it must be quick and must not wait.
// Queries call from several threads at once.
#pragma once

#include "engine/move/move.h"

// Some of a query op's rows, just answered.
typedef struct {
    query_kind kind;
    size_t op_rows;    // In the whole op.
    const shape *hull; // What the rows' shapes borrow from, if they are hulls.
    size_t count;
    const query *rows;
    const double *asked; // Each rewound row's `at`, before it was clamped.
    query_answers answers;
} tapped_queries;

typedef struct world_tap {
    void (*queried)(struct world_tap *tap, const world *w, const tapped_queries *queries);
    // Before the mover's new position is stored.
    void (*moved)(struct world_tap *tap, const world *w, const move_request *request, const move_result *result);
    // Before these bodies are put, set, moved or removed. Some may not exist, and the batch may yet be undone.
    void (*writing)(struct world_tap *tap, const world *w, const uint64_t *ids, size_t count);
    // Rises whenever bodies may have changed: with each such write, and each undo.
    uint64_t writes;
} world_tap;

// `tap` may be NULL.
static inline void tap_writing(world_tap *tap, const world *w, const uint64_t *ids, size_t count) {
    if (!tap)
        return;
    tap->writes++;
    tap->writing(tap, w, ids, count);
}

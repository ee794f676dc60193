// Moves a platform, lift or door, which carries the bodies that stand on it and pushes those in its way. Read-only: the
// caller stores the platform's pose and the hits' positions with world_set.
#pragma once

#include "engine/move/move.h"

typedef struct {
    uint64_t body;
    const vec *position;      // As for world_set: in its parent's frame if it has one, and NULL for as it is.
    const rotation *rotation; // Likewise.
    uint32_t movers;          // The layers of the bodies that it acts on,
    uint32_t mask;            // and of those that they slide along.
    uint64_t ignore;          // 0 for none.
    id_list ignore_list;
    vec up; // Zero for none. Of any length.
    double max_slope, step;
} push_request;

typedef struct {
    uint64_t body, owner;
    vec position;
    bool carried, stuck;
} push_hit;

typedef struct {
    bool found;           // The platform exists.
    const push_hit *hits; // In order of body. Valid until the scratch memory is next used.
    size_t hit_count;
} push_result;

// One thread's working memory. It borrows the other two, which must outlive it.
typedef struct push_scratch push_scratch;
push_scratch *push_scratch_create(query_scratch *queries, move_scratch *moves);
void push_scratch_destroy(push_scratch *scratch);
// Gives back what an unusually large push made it take.
void push_scratch_trim(push_scratch *scratch);

// The world must be settled. The budget's `max_hits` bounds the pieces near any one path.
query_status push_body(const world *w, const push_request *request, const query_budget *budget, push_scratch *scratch,
                       push_result *out);

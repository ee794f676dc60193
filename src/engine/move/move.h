// Carries a convex body towards a goal, responding to what it meets. Read-only: the caller stores the result with
// world_set, and settles the world before the next row.
#pragma once

#include "engine/world/query.h"

// In the order of the protocol's column values.
typedef enum { RESPONSE_SLIDE, RESPONSE_TOUCH, RESPONSE_CROSS, RESPONSE_BOUNCE } move_response;

typedef struct {
    uint64_t body;
    vec goal; // Where to go, or if `relative`, by how much.
    bool relative;
    uint32_t mask, touch, cross, bounce;
    uint64_t ignore, ignore_owner; // 0 for none.
    id_list ignore_list, ignore_owner_list;
    vec up; // Zero for none. Of any length.
    double max_slope, step, snap;
    const shape *shape;       // A convex shape to take first if there is room for it, or NULL.
    const vec *start;         // Where the move starts, or NULL for where the body is.
    const rotation *rotation; // How the mover is turned, or NULL for as the body is.
    id_list only;             // If not empty, all other bodies are ignored.
} move_request;

typedef struct {
    uint64_t body, owner;
    uint32_t part;
    uint16_t material;
    move_response response;
    vec where, point, normal;
    double depth;
    bool inside;
    bool ends_inside; // A crossed body that the mover overlaps where it ends.
} move_hit;

typedef enum { MOVER_MOVED, MOVER_MISSING, MOVER_NOT_CONVEX } mover_state;

typedef struct {
    mover_state state; // The rest is set only for MOVER_MOVED.
    vec position, ground_normal;
    uint64_t ground;
    bool grounded, stuck;
    bool resized;         // It took the request's shape, which the caller stores with the position.
    const move_hit *hits; // Valid until the scratch memory is next used.
    size_t hit_count;
} move_result;

// One thread's working memory.
typedef struct move_scratch move_scratch;
move_scratch *move_scratch_create(void);
void move_scratch_destroy(move_scratch *scratch);
// Gives back what an unusually large move made it take.
void move_scratch_trim(move_scratch *scratch);

// The budget's `max_hits` bounds the pieces near the path, and the hits.
query_status move_body(const world *w, const move_request *request, const query_budget *budget, move_scratch *scratch,
                       move_result *out);

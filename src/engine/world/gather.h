// The bodies, and then the convex pieces, around one moving box in the present world.
//
// Each move must see the one before it, so moves cannot share a walk as the rows of a query do. This is the walk for
// one box alone: nothing is ordered by distance, nothing clips it, and there is next to nothing to set up.
#pragma once

#include "engine/world/body.h"
#include "engine/world/query.h"

typedef struct {
    segment path;
    bounds extent; // About the point that moves.
} swept_box;

// All zeros is empty. The arrays are kept from one use to the next, and point into the world until its next write.
typedef struct {
    const body **bodies;
    piece *pieces;
    size_t body_count, piece_count;
    size_t body_capacity, piece_capacity;
} gathering;

// Lists, in no order, the bodies that match the mask and that the box may touch. The caller may then strike some out.
query_status gather_bodies(const world *w, const swept_box *region, uint32_t mask, const query_budget *budget,
                           gathering *out);
// Lists the pieces of those bodies that the box may touch. They are in order of body, and within a body in no order.
// The budget's `max_hits` bounds their number.
query_status gather_pieces(const world *w, const swept_box *region, const query_budget *budget, gathering *out);
// Frees the arrays that have room for more than `most` elements.
void gathering_trim(gathering *g, size_t most);

// Ascending by part, for the pieces of one body.
static inline uint32_t piece_rank(const piece *p) {
    return p->part << 1 | p->second;
}

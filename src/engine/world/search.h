// The state of one call's queries, which the files of the search share:
//
//     search.c    walks the world's trees, and decides whether a body that it meets counts
//     examine.c   tests a body, or goes down into its parts, in float64
//     hits.c      keeps the hits that count, narrows the search by them, and puts them in order
#pragma once

#include "engine/tree/walk.h"
#include "engine/world/query.h"
#include "engine/world/state.h"

// Gathering pieces is a sweep that tests nothing.
#define QUERY_GATHER ((query_kind)(QUERY_NEAREST + 1))

_Static_assert(QUERY_ROWS <= WALK_MAX_WALKERS, "each row has a walker");

typedef struct {
    hit *hits;
    size_t count, capacity;
} hit_list;

// One row on its way.
typedef struct {
    probe probe; // In the world.
    const query *row;
    double limit;       // No hit with a greater t or distance counts.
    double piece_limit; // The same, or less where the body at hand already has a hit and gives only one.
    uint32_t wanted;    // How many hits. With 1, it is kept in the row's place in the answers; else in `list`.
    bool finished;
    bool frame_is_exact;    // `frame` is the world's own.
    const body *body;       // The body at hand.
    const shape *composite; // Its shape, while the walker is among its parts.
    hit_list list;
    bounds core; // The row's shape, with a margin, is within `radius` of this.
    double radius;
    moment moment;
    frame frame;            // Of the body at hand.
    segment local;          // The row's path in it,
    double local_tolerance; // and the world's tolerance.
    walker walker;
} query_state;

struct query_scratch {
    query_state states[QUERY_ROWS];
    walk walk;
    uint32_t first[QUERY_ROWS], count[QUERY_ROWS];
    hit_list answers;
    const void **order;
    size_t order_capacity;
    piece *pieces;
    size_t piece_count, piece_capacity;
    bool grown; // Since it was last trimmed.
};

typedef struct {
    const world *world;
    query_scratch *scratch;
    const query_budget *budget;
    query_kind kind;
    probe_kind probe_kind;
    int dim;
    double tolerance;
    size_t hit_count; // In the lists, but for those past a row's limit.
    size_t work;      // Since the budget was last asked, in about the time of a step of the walk.
    bool met_hull;
    query_status status;
} search;

// About 40 microseconds.
#define WORK_BETWEEN_CHECKS 4096

static inline bool search_may_go_on(search *s) {
    walk *w = &s->scratch->walk;
    if (s->work + w->steps >= WORK_BETWEEN_CHECKS) {
        s->work = w->steps = 0;
        if (s->budget->expired && s->budget->expired(s->budget->context))
            s->status = QUERY_EXPIRED;
    }
    return s->status == QUERY_DONE;
}

// examine.c

// The probe and extent for a row, with a margin about its shape.
void aim_row(const search *s, query_state *k, double margin);
// Tests a body that has passed the filters, or sends the walker down among its parts.
void examine_body(search *s, query_state *k, const past_body *past);
// Tests the part that the walker has come to.
void examine_part(search *s, query_state *k);

// hits.c

// Takes a hit on the body at hand, whose `body` and `owner` it fills in.
void hits_offer(search *s, query_state *k, hit *h);
void hits_finish(search *s, size_t row_count, query_answers *out);
void pieces_offer(search *s, const query_state *k, const convex *c, uint32_t part, bool second);
// NULL if memory ran out.
const piece *pieces_finish(search *s);

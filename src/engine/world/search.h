// The state of one call's queries, which the files of the search share:
//
//     search.c    walks the world's trees, and decides whether a body that it meets counts
//     examine.c   tests a body, or goes down into its parts, in float64
//     rays.c      does the same for the plain cases of rays, many at once
//     sweeps.c    and for those of spheres and capsules
//     moving.c    tests a body that moves while a sweep lasts
//     hits.c      keeps the hits that count, narrows the search by them, and puts them in order
#pragma once

#include "engine/geom/pair.h"
#include "engine/geom/sweep_group.h"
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

// The state of one row during a search.
typedef struct {
    probe probe; // In the world.
    const query *row;
    double limit;       // No hit with a greater t or distance counts.
    double piece_limit; // The same, or less where the current body already has a hit and gives only one.
    uint32_t wanted;    // How many hits. With 1, it is kept in the row's place in the answers; else in `list`.
    bool finished;
    bool needs_refining;    // A sweep: something was met that world/refine.h may have a rule for.
    bool passed_solid;      // It missed a solid that may have a seam with another.
    bool frame_is_exact;    // `frame` is the world's own.
    const body *body;       // The current body.
    const shape *composite; // Its shape, while the walker is among its parts.
    hit_list list;
    bounds core; // The row's shape, with a margin, is within `radius` of this.
    double radius;
    moment moment;
    double share;           // A sweep: of its way that lies before the next commit.
    double least_depth;     // Below this, an overlap with a further part of the current body cannot count.
    frame frame;            // Of the current body.
    segment local;          // The row's path in it,
    double local_tolerance; // and the world's tolerance.
    double slack;           // Of its shape's index.
    walker walker;
} query_state;

// Rays that wait to be tested against bodies of one form.
typedef struct {
    ray_group rays;
    query_state *states[RAY_GROUP];
    const past_body *bodies[RAY_GROUP];
    size_t count;
} solid_group;

struct query_scratch {
    query_state states[QUERY_ROWS];
    ray_group triangles;
    solid_group boxes, capsules;
    sweep_group sweeps;
    walk walk;
    uint32_t first[QUERY_ROWS], count[QUERY_ROWS];
    hit_list answers;
    const void **order;
    size_t order_capacity;
    piece *pieces;
    size_t piece_count, piece_capacity;
    hit_list found, later; // For sweeps that go on past a commit.
    query_scratch *nested; // For the searches that this one needs. Made on first use.
    bool grown;            // Since it was last trimmed.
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
    bool rays_to_refine; // See hits_note_back.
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

// The work of a general test, in steps of the walk.
#define WORK_OF_PAIR 16

static inline void search_count_pair(search *s, const convex *swept, const convex *target) {
    s->work += WORK_OF_PAIR + convex_weight(swept) + convex_weight(target);
}

static inline query_state *state_of(walker *w) {
    return (query_state *)((char *)w - offsetof(query_state, walker));
}

// Resumes a row's walk after the item that it has stopped at.
static inline void search_resume(search *s, query_state *k) {
    if (!k->finished)
        walk_resume(&s->scratch->walk, &k->walker);
}

// How far rounding can move a point between the world and a body's frame, of the coordinates involved.
#define FRAME_ERROR 1e-13

static inline float4 motion_of(vec from, vec to) {
    return float4_from(vec_sub(to, from).axis);
}

// Whether a body has parts, and a frame that only shifts them.
static inline bool is_plain_composite(const past_body *past) {
    const body *b = past->state;
    return b->plain && past->fraction == 0 && b->form == FORM_ON_HEAP && !shape_is_convex(b->shape);
}

// Sends a row's walker down among the parts of the current body. The caller sets the frame and the probes.
static inline void search_descend(query_state *k, const shape *composite) {
    k->composite = composite;
    k->slack = composite->index->slack;
    k->walker.mask = UINT32_MAX;
    walker_descend(&k->walker, &composite->index->tree);
}

// The facet that a walker in a mesh or heightfield has stopped at.
ALWAYS_INLINE facet_name facet_at(const query_state *k, int dim, vec corners[3]) {
    uint32_t item = walker_item(&k->walker);
    facet_name name = k->walker.grid ? heightfield_facet(k->composite, k->walker.tile, item, corners)
                                     : mesh_facet(k->walker.nodes, item, corners);
    if (k->slack > 0)
        shape_facet(k->composite, name.part, name.second, dim, corners);
    return name;
}

// rays.c

// As aim_row, for all the rows.
void rays_aim(search *s, size_t count);

// For rays that have stopped at facets, in 3D. It sends them on.
void rays_test_triangles(search *s, walker_list list);
// As examine_body, for each of these rays. It sends them on.
void rays_test_bodies(search *s, query_state *const *states, const past_body *bodies, size_t count);

// sweeps.c has the same two for sweeps.

void sweeps_test_triangles(search *s, walker_list list);
void sweeps_test_bodies(search *s, query_state *const *states, const past_body *bodies, size_t count);

// examine.c

// The probe and extent for a row that is not a ray, with a margin about its shape.
void aim_row(const search *s, query_state *k, double margin);
// Tests a body that has passed the filters, or sends the walker down among its parts.
void examine_body(search *s, query_state *k, const past_body *past);
// Tests the part that the walker has come to.
void examine_part(search *s, query_state *k);

// moving.c

// For a time before the latest commit.
double next_commit_after(const world *w, double at);
// As examine_body, for a sweep that lasts and a body that has changed since. It looks only as far as the next commit.
void examine_moving_body(search *s, query_state *k, const past_body *past);

// The share of a row's way that lies before a tick. It is below 1 only if the row lasts beyond that.
static inline double share_before(double tick, const query *row) {
    return !row->lasts || tick >= row->until ? 1 : (tick - row->at) / (row->until - row->at);
}

// hits.c

static inline hit hit_of_contact(const contact *c, const convex *target, uint32_t part, bool second, int dim) {
    return (hit){.t = c->t,
                 .depth = c->depth,
                 .point = c->point,
                 .normal = c->normal,
                 .part = part,
                 .inside = c->inside,
                 .second = second,
                 .on_seam = c->on_seam,
                 .on_flat = convex_is_flat(target, dim)};
}

static inline uint16_t material_of(const query_state *k, uint32_t part) {
    return k->composite ? shape_material(k->composite, part, k->body->material) : k->body->material;
}

// Fills in what a hit takes from the current body.
static inline void hit_name_body(hit *h, const query_state *k) {
    h->body = k->body->id;
    h->owner = k->body->owner;
    h->material = material_of(k, h->part);
}

// Only a ray's hit on the back of a facet is refined, and only on its rim or for its point.
static inline void hits_note_back(search *s, const query_state *k, const hit *h) {
    s->rays_to_refine |= h->back & (h->on_rim | !(k->row->options->omit & DETAIL_POINT));
}

// From now on the row looks no further than this.
static inline void hits_narrow(const search *s, query_state *k, double limit) {
    k->limit = k->piece_limit = limit;
    if (s->kind != QUERY_OVERLAP)
        walker_clip(&s->scratch->walk, &k->walker, probe_key(s->probe_kind, limit));
}

// For a row that wants one hit, after a better one has been put in its place in the answers.
static inline void hits_note_best(search *s, query_state *k, double t) {
    s->scratch->count[k->walker.number] = 1;
    if (k->row->options->mode == MODE_ANY)
        k->finished = true;
    else
        hits_narrow(s, k, t);
}

// Takes a hit on the current body, whose `body` and `owner` it fills in.
void hits_offer(search *s, query_state *k, hit *h);
// The same for one that is complete.
void hits_take(search *s, query_state *k, const hit *h);

// After the search: the row's hits, in order, as a list that may be changed. hits_finish sorts and cuts it again.
hit_list *hits_reopen(search *s, query_state *k);
void hits_append(search *s, hit_list *list, const hit *h);
// Adds a hit, or puts it in place of a later one on the same body.
void hits_merge(search *s, hit_list *list, const hit *h);

void hits_finish(search *s, size_t row_count, query_answers *out);
void pieces_offer(search *s, const query_state *k, const convex *c, uint32_t part, bool second);
// NULL if memory ran out.
const piece *pieces_finish(search *s);

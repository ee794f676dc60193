// One move under way, shared by this folder's files.
//
//     move.c      sets the move up, and gives the mover its new shape
//     outline.c   the mover's own shape
//     escape.c    pushes it out of what it starts in; stuck.c has the rules for when that fails
//     peers.c     tells other players from the level, for those two; floor.c finds the floor that it is sunk in
//     crowd.c     lets it through a crowd that stands on its spot
//     travel.c    spends the motion in straight legs
//     cast.c      finds what ends a leg; ties.c tells surfaces from seams, and one_way.c judges one-way bodies
//     deflect.c   turns the rest of the motion along the surfaces touched
//     ground.c    tells ground from wall, with riser.c for short steep faces; step.c climbs ledges
//     nearby.c    gathers the pieces near the path; adopt.c makes them obstacles, and obstacle.c tests against one
//     hits.c      lists what was met
//
// A failure is kept in `status`, and the world looks empty from then on, so that the move runs out quickly.
#pragma once

#include <assert.h>
#include <float.h>

#include "engine/move/cull.h"
#include "engine/move/deflect.h"
#include "engine/move/move.h"
#include "engine/move/round_gap.h"
#include "engine/world/gather.h"

// Two unit normals with a dot product above this are taken for the same face's. They are under 1 degree apart.
#define SAME_FACE 0.9999
// A share of a vector's length that is taken for rounding: far above float64's, and far below any real angle.
#define ROUNDING 1e-9

typedef enum { ONE_WAY_NO, ONE_WAY_UNTESTED, ONE_WAY_TOP, ONE_WAY_UNDERSIDE } one_way_role;

// A gathered piece, seen as the set of positions at which the mover overlaps it. That set is convex.
typedef struct {
    const piece *piece;
    move_response response;
    one_way_role one_way;
    bool crossed;
    bool prepared; // `pair` is set, and for PAIR_OTHER `box`, which holds that set.
    bool measured; // `gap` and `nearest` are set, for the mover at `measured_at`.
    vec measured_at;
    double gap;
    contact nearest;
    round_pair pair;
    bounds box;
} obstacle;

// A contact with a piece. Unlike an obstacle, it outlives the next gathering.
typedef struct {
    contact contact;
    uint64_t body, owner;
    uint32_t part;
    uint16_t material;
    move_response response;
} move_contact;

// A piece that a riser's upright plane cuts, with its bounds in that plane.
typedef struct {
    const piece *piece;
    double least_distance, most_distance, least_height, most_height;
} profile_piece;

// Tiles of at least half the mover's size cannot reach into its box in greater numbers than 4 along each axis.
#define MAX_LONERS 64

struct move_scratch {
    gathering near;
    obstacle *obstacles;
    cull_block *planes; // Of the obstacles, measured from `covered.from`.
    uint64_t *order;
    move_contact *contacts;
    move_hit *hits;
    gathering aside; // For a look at a riser or a row of tiles, which leaves the obstacles as they are.
    profile_piece *profile;
    size_t obstacle_capacity, plane_capacity, order_capacity, contact_capacity, hit_capacity, profile_capacity;
    // For crowd.c: a ball inside each body like the mover, and those bodies that are not of its crowd.
    float4 *balls;
    const body *loners[MAX_LONERS];
    size_t ball_capacity, loner_count;
    double steepest, least_rise; // The latest slope, and its cosine.
    query_scratch *rays;         // For one_way.c. Made when first needed.
};

// What a contact is to a character.
typedef struct {
    surface_kind kind;
    vec normal; // The contact's; for a riser, that of the ground on top.
    double top; // The height of the contact; for a riser, that of its upper edge.
} surface;

// What lies under a position.
typedef struct {
    bool found;    // Something does, within the reach that was asked for.
    bool walkable; // It is ground or a riser.
    vec rest;      // Where the mover would come to rest, or else the end of the reach.
    move_contact met;
    surface surface;
} footing;

// A flat face that a stuck mover is sunk in.
typedef struct {
    halfspace no_deeper; // The positions that are no deeper in it than the start.
    double face;         // The face's own height along the normal.
    uint32_t layers;     // Of its body.
    bool only_holds;     // The mover is too deep to follow it into further pieces.
} pin;

// More than so many bodies on one spot are a crowd, and only so many of them are listed as hits.
#define CROWD_HITS 16

// Of a crowd that the mover starts in, a few are obstacles until they have been reported, and then none.
typedef enum { CROWD_UNKNOWN, CROWD_NONE, CROWD_SAMPLED, CROWD_IGNORED } crowd_state;

// Enough for a floor, a ceiling and two walls.
#define MAX_PINS 4

typedef struct {
    const world *world;
    const move_request *request;
    const query_budget *budget;
    move_scratch *scratch;
    query_status status;
    size_t work;
    int dim;
    uint64_t owner;
    uint32_t layers;

    convex shape;      // Standing at the origin.
    bounds extent;     // Of the shape.
    double half_width; // Half the extent's shortest side.
    hull *thickened;
    vec position;
    vec motion;  // As it was asked for.
    vec support; // Up; or else the normal of the surface last slid on, or zero.

    // A piece blocks a leg that would sink the mover deeper than `slop`. That stays under the tolerance, so that the
    // mover never ends overlapped, and over its present depth, so that it can slide along what it stands in.
    double tolerance, slop;

    // The obstacles are complete for every position within `margin`, by axis, of a point on `covered`.
    segment covered;
    vec margin;
    bool gathered, any_cross, any_one_way;
    size_t obstacle_count, hit_count;

    bool stuck;
    double sunk;      // How far a character is below the top of a floor. It is kept up only until the travel begins.
    bool among_twins; // The push that is being sought leaves it in the twins that it is in.
    crowd_state crowd;
    uint64_t crowd_sample[CROWD_HITS]; // Ascending.
    bounds start_box;                  // The extent where the move began.
    pin pins[MAX_PINS];
    int pin_count;

    bool upright;       // The request has an `up`. The rest is set only then.
    vec up;             // A unit vector.
    double least_rise;  // The cosine of the steepest walkable slope.
    double sole, crown; // The heights of the shape's lowest and highest points.
    footing footing;    // The latest answer of find_footing.
} mover;

static inline bool is_solid(const obstacle *o) {
    return o->response != RESPONSE_CROSS && !o->one_way;
}

static inline move_contact contact_with(const obstacle *o, const contact *c) {
    return (move_contact){*c, o->piece->body, o->piece->owner, o->piece->part, o->piece->material, o->response};
}

static inline double height_of(const mover *m, vec v) {
    return vec_dot(v, m->up);
}

static inline vec centre_of(const mover *m) {
    return vec_add(m->position, vec_lerp(m->extent.low, m->extent.high, 0.5));
}

// Square to a facet, and not a unit vector.
static inline vec facet_front(const convex *c, int dim) {
    vec other = dim == 3 ? vec_sub(c->corner[2], c->corner[0]) : vec_of(0, 0, 1);
    return vec_cross(vec_sub(c->corner[1], c->corner[0]), other);
}

// Whether a motion heads to the side that a unit vector points to, by more than rounding.
static inline bool heads_along(vec motion, vec direction) {
    return vec_dot(motion, direction) > ROUNDING * vec_reach(motion);
}

// Whether two coordinates differ only by the rounding of a few sums of this magnitude. Taking one for the other never
// uses up more than a small part of the room that the slop leaves under the tolerance.
static inline bool differ_by_rounding(const mover *m, double a, double b, double magnitude) {
    return fabs(a - b) <= lesser(8 * DBL_EPSILON * magnitude, m->tolerance / 16);
}

// outline.c

// Sets the shape and its measures. False if memory ran out.
bool outline_mover(mover *m, const shape *s, pose where);
void outline_release(mover *m);
// The greatest height of any point of a piece along a unit vector.
double furthest_along(const convex *c, vec direction, int dim);

// nearby.c

// Makes the obstacles complete for a path. This may replace them all.
void cover(mover *m, const segment *path);
// Replaces the obstacles with those of the covered region.
void gather_obstacles(mover *m);
// The pieces that a box may touch, of the bodies that count for this move.
void gather_near(mover *m, const swept_box *region, gathering *g);

// adopt.c

move_response response_to(const move_request *r, uint32_t layers);
// Makes the obstacles from the gathered pieces.
void adopt_pieces(mover *m);

// obstacle.c

// Goes through the obstacles, in order, but for those that the mover cannot sink into by more than some depth on a
// path.
typedef struct {
    vec4 from, to;
    float4 least_clearance;
    bool shortened; // Only those that it may also touch before `near_end` are wanted.
    vec4 near_end;
    float4 least_near_clearance;
    size_t next;     // The first obstacle that has not been looked at.
    obstacle *first; // Of the group that `possible` has a bit for.
    uint32_t possible;
} candidates;

void candidates_start(candidates *c, const mover *m, const segment *path, double depth);
bool candidates_refill(candidates *c, const mover *m);
// Leaves out those that the mover does not touch within a share of the path. The depth must have been the slop.
void candidates_shorten(candidates *c, const mover *m, const segment *path, double share);

// NULL at the end.
static inline obstacle *candidates_next(candidates *c, const mover *m) {
    if (!c->possible && (c->next >= m->obstacle_count || !candidates_refill(c, m)))
        return NULL;
    obstacle *o = c->first + __builtin_ctz(c->possible);
    c->possible &= c->possible - 1;
    return o;
}

// Makes an obstacle a candidate for no path.
void rule_out(mover *m, const obstacle *o);
// Whether some point of the path lies in the box.
bool path_meets_box(const segment *path, vec low, vec high, int dim);
// The positions at which the mover's box meets a piece's.
bounds grown_by_mover(const mover *m, const convex *c);
// Counts one test of the piece against the budget. False once the move has failed.
bool charge_test(mover *m, const piece *p);
// separation_convex for the mover.
double measure_obstacle(mover *m, obstacle *o, vec position, contact *out);
// overlap_convex for the mover.
bool overlaps_obstacle(mover *m, obstacle *o, vec position, double depth, contact *out);
// sweep_convex for the mover, with its slop.
bool sweep_obstacle(mover *m, obstacle *o, const segment *path, double limit, contact *out);
// How far the mover must go from a position, along a unit vector, to be out of an obstacle that it is in there.
// Infinite if `limit` is not enough.
double way_out(mover *m, obstacle *o, vec position, vec direction, double limit, contact *out);

// cast.c

// A box on the corner of four tiles, in the corner of a room, meets fewer different normals than this.
#define MAX_TIES 8

// The first pieces to block a path. Those that only make a seam with another are left out.
typedef struct {
    vec position;
    double t;
    move_contact contacts[MAX_TIES]; // The one to respond to comes first.
    int count;
} cast_result;

// Whether one obstacle blocks a path, no later than `limit`.
bool blocks(mover *m, obstacle *o, const segment *path, double limit, contact *out);
// Pieces met within the tolerance of the first count as met together.
bool cast(mover *m, vec from, vec to, cast_result *out);

// one_way.c

// Whether a one-way piece is a facet of a closed mesh that cannot be landed on from outside.
bool is_underside(mover *m, const piece *p);
// Whether a hit on a one-way piece blocks the mover, which is at `position` then.
bool one_way_blocks(mover *m, obstacle *o, vec position, const contact *c);
// Lifts the mover onto the one-way bodies that it has sunk into by no more than their margin. False if it stays.
bool lift_onto_one_way(mover *m);

// hits.c

// Adds a hit at the mover's position.
void report(mover *m, const move_contact *met);
// Adds an `inside` hit for each body that the mover overlaps: those that it crosses, or else those that it must leave.
void report_overlaps(mover *m, bool crossing);
// Carries the mover along a path that nothing blocks, and reports what it crosses.
void advance(mover *m, vec to);
// After a gathering, marks the bodies that were crossed before it.
void mark_crossed(mover *m);
// Sets `ends_inside` on the hits.
void mark_ends_inside(mover *m);

// escape.c

// Pushes the mover out of what it overlaps, or else marks it stuck. Lifts it onto one-way bodies, and sets the slop.
void escape(mover *m);
// The motion, less any part that would take the mover deeper into a surface by too little for a cast to notice.
vec without_creep(const mover *m, vec motion);

// crowd.c

// Strikes the bodies of a crowd that the mover starts in off a list.
void thin_out_crowd(mover *m, gathering *g);
// Reports some of that crowd, which is no obstacle from then on. False if the mover turns out not to be in it.
bool leave_crowd(mover *m);

// floor.c

// How far a character must rise to stand on the floor that it is in, or 0.
double depth_in_floor(mover *m);

static inline double floor_top(const mover *m) {
    return height_of(m, m->position) + m->sole + m->sunk;
}

// peers.c

// In a character's heights. It is over a half, because a shape that is centred on the place meant for its feet is sunk
// that far, and perhaps in too few tiles to be known for a floor.
#define SHORT_LIFT 0.55

// A lift of up to this much takes a character out of a floor, and a longer one perhaps onto another player.
static inline double short_lift(const mover *m) {
    return greater(SHORT_LIFT * (m->crown - m->sole), m->sunk + 2 * m->tolerance);
}

// Between half and twice.
bool has_size_of_mover(const mover *m, const convex *c);
// Whether a piece is on one of the mover's layers and of about its size. Many tiles are.
bool may_be_player(const mover *m, const piece *p);
// Whether a piece is like a character, and is neither part of its floor nor overhead.
bool is_twin(const mover *m, const piece *p);
bool is_in_twin(mover *m);
// Whether a box or hull is in two bodies like itself that also overlap each other: other movers, or a tile put twice.
bool is_in_huddle(mover *m);
// Whether a push would put a character on top of a body like itself, which stands on the same level.
bool is_lift_onto_peer(mover *m, vec push);

// stuck.c

// Notes the flat faces that a stuck mover is sunk in.
void find_pins(mover *m);
// Whether a solid piece blocks a stuck mover, which may go wherever it gets no deeper.
bool blocks_stuck(mover *m, obstacle *o, const segment *path, double limit, contact *out);

// travel.c

// Spends the motion, and tells what a character ends on.
void travel(mover *m, move_result *out);

// ground.c

// A contact that faces up by less than this, about half a degree, is taken for upright and carries nothing.
#define LEAST_SUPPORT 0.01

surface classify(mover *m, vec position, const contact *c);
// Looks down from a position by up to `reach`. What is above the height `highest` is found, but is not walkable.
footing find_footing_below(mover *m, vec position, double reach, double highest);

static inline footing find_footing(mover *m, vec position, double reach) {
    return find_footing_below(m, position, reach, INFINITY);
}

// Whether the mover would stand on walkable ground at this position, and on which.
bool stands_at(mover *m, vec position, footing *out);

// riser.c

// Whether a steep contact is on a riser no higher than `limit`. Only then is `out` set.
bool find_riser(mover *m, vec position, const contact *c, double limit, surface *out);

// step.c

// Looks for a way up onto what blocks the mover, and on by up to `stride` of the level motion. Gives the share of
// that motion that it takes, or 0 if there is no way.
double step_up(mover *m, const contact *c, const surface *blocker, vec level, double stride, footing *landing);

// One move under way, shared by this folder's files.
//
// move.c runs it: escape.c frees the mover, then the motion is spent leg by leg. cast.c finds what ends a leg, among
// the pieces that nearby.c keeps; deflect.c turns the rest of the motion; walk.c adds ground, steps and snapping;
// hits.c writes down what was met. A failure is kept in `status`, and the world looks empty from then on.
#pragma once

#include "engine/geom/pair.h"
#include "engine/move/deflect.h"
#include "engine/move/move.h"

// A gathered piece, seen as the set of positions at which the mover overlaps it. That set is convex.
typedef struct {
    const piece *piece;
    bounds box;
    halfspace clear; // The mover is apart from the piece anywhere in here. The normal is zero until it is measured.
    move_response response;
    bool one_way;
    bool crossed;
} obstacle;

// A contact with a piece. Unlike an obstacle, it outlives the next gathering.
typedef struct {
    contact contact;
    uint64_t body, owner;
    uint32_t part;
    move_response response;
} meeting;

struct move_scratch {
    query_scratch *query;
    obstacle *obstacles;
    meeting *meetings;
    move_hit *hits;
    size_t obstacle_capacity, meeting_capacity, hit_capacity;
};

// What lies under a position.
typedef struct {
    bool found;    // Something does, within the reach that was asked for.
    bool walkable; // A gentle surface, or the edge of a ledge.
    vec rest;      // Where the mover would come to rest, or else the end of the reach.
    vec normal;    // Of the surface stood on, which on an edge is not the contact's.
    meeting meeting;
    surface_kind kind;
} footing;

typedef struct {
    const world *world;
    const move_request *request;
    const query_budget *budget;
    move_scratch *scratch;
    query_status status;
    size_t work;
    int dim;
    uint64_t owner;

    convex shape;  // Standing at the origin.
    bounds extent; // Of the shape.
    hull *thickened;
    vec position;
    vec support; // Up; or else the normal of the surface last slid on, or zero.

    // A piece blocks a leg that would sink the mover deeper than `slop`. That stays under the tolerance, so that the
    // mover never ends overlapped, and over its present depth, so that it can slide along what it stands in.
    double tolerance, slop;

    // The obstacles are complete for every position within `margin`, by axis, of a point on `covered`.
    segment covered;
    vec margin;
    bool gathered, any_cross, any_one_way;
    size_t obstacle_count, hit_count;

    bool upright;      // The request has an `up`. The rest is set only then.
    vec up;            // A unit vector.
    double least_rise; // The cosine of the steepest walkable slope.
    double sole;       // The height of the shape's lowest point.
    footing footing;   // The latest answer of find_footing.
} mover;

static inline bool is_solid(const obstacle *o) {
    return o->response != RESPONSE_CROSS && !o->one_way;
}

static inline meeting meeting_with(const obstacle *o, const contact *c) {
    return (meeting){*c, o->piece->body, o->piece->owner, o->piece->part, o->response};
}

// outline.c

// Sets the shape, its extent and its sole. False if memory ran out.
bool outline_mover(mover *m, const body_spec *spec);
// Half the extent's shortest side.
double mover_girth(const mover *m);
// How far beyond its outline a character feels for the top of a ledge.
double mover_feeler(const mover *m);

// nearby.c

// Makes the obstacles complete for a path. This may replace them all.
void cover(mover *m, const segment *path);
// False where the mover cannot sink deeper than `depth` into the obstacle on the path. Cheap.
bool may_meet(const mover *m, const obstacle *o, const segment *path, double depth);
// Counts one test of the obstacle against the budget. False once the move has failed.
bool spend(mover *m, const obstacle *o);
// sweep_convex for the mover, with its slop.
bool sweep_obstacle(mover *m, const obstacle *o, const segment *path, double limit, contact *out);

// cast.c

#define MAX_TIES 8

// The first pieces to block a path. Those that only make a seam with another are left out.
typedef struct {
    vec position;
    double t;
    meeting meetings[MAX_TIES]; // The one to respond to comes first.
    int count;
} blockage;

// Pieces met within the tolerance of the first count as met together.
bool cast(mover *m, vec from, vec to, blockage *out);

// hits.c

// Adds a hit at the mover's position.
void report(mover *m, const meeting *met);
// Adds an `inside` hit for each body that the mover overlaps: those that it crosses, or else those that it must leave.
void report_overlaps(mover *m, bool crossing);
// Carries the mover along a path that nothing blocks, and reports what it crosses.
void advance(mover *m, vec to);
// After a gathering, marks the bodies that were crossed before it.
void mark_crossed(mover *m);

// escape.c

// Pushes the mover out of what it overlaps, lifts it onto one-way bodies, and sets the slop. False if it is stuck.
bool escape(mover *m, vec motion);
// The motion, less any part that would take the mover deeper into a surface by too little for a cast to notice.
vec without_creep(const mover *m, vec motion);

// walk.c

surface_kind classify(mover *m, vec position, const contact *c, vec *top);
// Looks down from a position by up to `reach`.
footing find_footing(mover *m, vec position, double reach);
// The ground within `snap` below the mover.
footing find_snap(mover *m);
// Whether the mover would stand on walkable ground at this position, and on which.
bool stands_at(mover *m, vec position, footing *out);
// Looks for a way up onto what blocks the mover, and on by up to `stride` of the level motion. Gives the share of
// that motion that it takes, or 0 if there is no way.
double step_up(mover *m, vec wall_normal, vec level, double stride, footing *landing);

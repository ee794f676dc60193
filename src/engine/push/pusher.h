// One push under way, shared by this folder's files.
//
//     push.c      finds the passengers: the bodies that the platform carries or pushes
//     trip.c      takes one passenger through the platform's motion, between the platform and the walls
//     contact.c   asks the mover what a passenger meets
//
// Passengers do not block one another, so each makes its trip alone. The world does not change meanwhile: it has the
// platform where it starts, and a question about a later moment is asked in the frame in which the platform has stood
// still. A failure is kept in `status`, and from then on nothing is met.
#pragma once

#include "engine/push/push.h"

// Bodies that move as one: the platform with its solid descendants, or one passenger.
typedef struct {
    id_list bodies;
    uint32_t layers; // Of all of them.
    pose stored;     // Where the world has the first of them,
    pose now;        // and where it is at the moment in question.
} carrier;

typedef struct {
    const world *world;
    const push_request *request;
    const query_budget *budget;
    move_scratch *moves;
    query_status status;
    unsigned questions; // Asked of the mover so far.
    int dim;
    double tolerance;
    vec up; // A unit vector, or zero.

    carrier platform; // At its start.
    pose goal;
    double turn; // In radians, at least what the platform would turn in all if it kept up its fastest rate.
    bool any_one_way;
    id_list not_walls; // The platform, the passengers, their descendants, and what the request ignores.
} pusher;

#define NO_PASSENGER SIZE_MAX

typedef struct {
    push_hit hit; // Its position is kept up to date.
    vec start;
    rotation rotation;
    uint32_t layers;
    vec centre, half;   // Its bounds, about its position.
    size_t support;     // The passenger that it stands on, or NO_PASSENGER.
    vec anchor;         // If carried: the point of the platform under it, or under its stack, at the start.
    bool overlapped;    // It may start sunk into the platform.
    size_t shover;      // The passenger that was pushed into it, or NO_PASSENGER.
    uint64_t bystander; // The latest mover that its trip met and that is no passenger, or 0.
} passenger;

// A passenger as what another stands on or is shoved by, when it has got to a position.
static inline carrier as_carrier(const passenger *who, vec position) {
    return (carrier){{&who->hit.body, 1}, who->layers, {who->start, who->rotation, 1}, {position, who->rotation, 1}};
}

// contact.c

typedef enum {
    CAST_CLEAR,
    CAST_BLOCKED,
    CAST_OVERLAPPED, // At its start. `motion` is the way out, and nothing of the motion asked for was made.
    CAST_TRAPPED,    // Likewise, but there is no way out.
} cast_outcome;

typedef struct {
    cast_outcome outcome;
    vec motion;    // That was made.
    double share;  // Of the motion asked for.
    vec normal;    // If blocked.
    uint64_t body; // That was met.
} cast_report;

// Both tell how far the passenger gets from `start` by a motion, which may be zero. That is relative to the carrier.
cast_report cast_at_carrier(pusher *p, const carrier *c, const passenger *who, vec start, vec motion);
cast_report cast_at_walls(pusher *p, const passenger *who, vec motion);
// How much higher a character would end that walked by a level motion, with the request's `step`.
double rise_by_walking(pusher *p, const passenger *who, vec motion);
// The body that the push may act on and that a body is, or is a descendant of. 0 if there is none.
uint64_t mover_of(const pusher *p, uint64_t id);
// Whether a move would find it grounded on the carrier, and whether that move would first have to free it.
bool stands_on(pusher *p, const carrier *c, const passenger *who, bool *overlapped);

// How far a point goes that is fixed to a body which goes from one pose to another.
vec point_motion(const pose *from, const pose *to, vec point, int dim);

// trip.c

// The point of the ground under a passenger's middle.
vec point_under(const pusher *p, const passenger *who);
// Whether the platform meets a body that stays where it is. Sets `overlapped`.
bool is_in_the_way(pusher *p, passenger *who);
// Sets the passenger's position and `stuck`. Its `support`, or NULL, has made its own trip.
void make_trip(pusher *p, passenger *who, const passenger *support);
// Likewise for one that another passenger, which has made its trip, was pushed into.
void make_shoved_trip(pusher *p, passenger *who, const passenger *shover);

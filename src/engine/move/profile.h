// The surface as seen in the upright plane through a steep contact. A place in that plane is a distance outward, away
// from the surface, and a height, both counted from the contact. A small ball feels for what is there.
#pragma once

#include "engine/move/mover.h"

typedef struct {
    mover *mover;
    vec origin, outward, sideways;
    double steepness; // The slope of the contact's tangent.
    convex ball;
    size_t piece_count; // In the scratch memory's `profile`.
} profile;

typedef struct {
    bool found, walkable;
    double distance, height; // Of the point touched.
    double slope;            // How much the surface rises inward.
    vec normal;
} sample;

void profile_init(profile *p, mover *m, const contact *c, double ball_radius);
// True if the mover's obstacles show steep facets that run on from the contact, without a break, up to this height.
// Most walls are known by that, with no gathering and no ball.
bool is_steep_up_to(const profile *p, double height);
// Gathers what the ball may meet while its centre stays within these distances of the contact.
void profile_gather(profile *p, double inward, double outward, double above, double below);

// Sends the ball level at a height, from one distance to another, and gives the distance at which it stops.
double feel_level(const profile *p, double height, double from, double to, sample *out);
// Lets the ball down at a distance, from one height to another.
sample let_down(const profile *p, double distance, double from, double to);

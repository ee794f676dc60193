// The level of a load test, held on the server as a world that the matches copy. A cluster gets as many as it has
// addresses, so that a match that dies with its node is likely to find one left to start again from.
#pragma once

#include "tools/load/replica.h"
#include "tools/load/scenario.h"

// Worlds are dropped at the end. This many idle seconds later, so are those of a tester that was killed.
#define LEFTOVER_TTL 600.0

typedef struct {
    const load_plan *plan;
    level_outline outline;
    replica replica; // Only with the user's level, or to verify.
    size_t copies;   // They are the target's worlds of the kind "level".

    collided_client *client;
    collided_world *world;
} venue;

// Close it also after a failure.
bool venue_open(venue *v, const load_plan *plan, collided_error *error);
void venue_close(venue *v);

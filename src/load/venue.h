// The level of a load test, held on the server as a world that the matches copy. A cluster gets one on each node that
// was named, since a copy lives where its source does.
#pragma once

#include "load/replica.h"
#include "load/scenario.h"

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

// One run of a plan: set up the matches, play them, verify, and remove them.
#pragma once

#include "tools/load/tally.h"
#include "tools/load/venue.h"

// Fills in the plan's connections and threads, where they were left to us.
void plan_complete(load_plan *plan);

// Plays the venue's plan. With `decisive`, it stops as soon as the budget can no longer be met. The caller frees the
// figures; NULL if the run could not start.
tally *trial_run(const venue *v, bool decisive, collided_error *error);

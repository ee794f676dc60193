// Searches for the most matches that stay within the budget: it doubles until a run fails, then halves the gap.
#pragma once

#include "tools/load/report.h"
#include "tools/load/venue.h"

// Starts from plan->matches, and leaves the plan of the run whose figures it returns: the best that passed, or else
// the smallest. NULL if not even one could start. `plan` is the venue's.
tally *capacity_find(const venue *v, load_plan *plan, int64_t most, capacity_search *search, collided_error *error);

// A quick look for empty space, which spares a query of a single row its set-up.
#pragma once

#include "engine/world/world.h"

// True only if no body that matches `mask` touches the box. It may be false although none does. The world must be
// settled.
bool world_is_vacant(const world *w, bounds box, uint32_t mask);

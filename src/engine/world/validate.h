// Checks a world's invariants, for tests. Nothing in the server calls this, so it is not linked into it.
#pragma once

#include "engine/world/world.h"

// NULL, or a sentence that says which invariant is broken. It may be called after any write that succeeded. The trees
// are checked only when the world is settled.
const char *world_validate(const world *w);

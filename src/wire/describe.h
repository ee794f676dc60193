// Shapes and bodies to MessagePack, with the keys that `put` takes.
#pragma once

#include "wire/pack.h"
#include "world/world.h"

// Spelled out, also if it has a name.
void pack_shape(buffer *out, const shape *s, int dim);
// Its shape goes by name while that name still means it in the world.
void pack_body(buffer *out, const body_spec *body, const world *w);

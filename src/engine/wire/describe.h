// Shapes and bodies to MessagePack, with the keys that `put` takes.
#pragma once

#include "engine/wire/pack.h"
#include "engine/world/world.h"

// Spelled out, also if it has a name.
void pack_shape(buffer *out, const shape *s, int dim);
// The same with a heightfield's holes as a bin, or left out if it has none, to stay within a message's limit on values.
void pack_shape_densely(buffer *out, const shape *s, int dim);
// pack_shape writes at least this many bytes. Cheap, so that a huge answer is known before it is written.
size_t shape_least_size(const shape *s, int dim);
// Its shape goes by name if it can. The caller adds `extra_keys` more.
void pack_body(buffer *out, const body_spec *body, const world *w, size_t extra_keys);

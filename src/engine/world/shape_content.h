// A shape's description as a value, apart from where it is in memory and what it is called.
#pragma once

#include "engine/world/shape.h"

// About how many bytes describe it, without its parts' own. 0 for a box, sphere or capsule. Storage decides by this
// which shapes are stored apart, so another answer would change the hashes of stored content.
size_t shape_data_size(const shape *s, int dim);

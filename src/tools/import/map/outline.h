// The shape of one Tiled object, or of a tile's own rectangle.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/map/element.h"

// Adds the object's shape to the level as it lies under `frame`, and sets the shape, position and angle of `body`.
// False if the level failed, or if the object has no extent, like a point or a text.
bool outline_of_object(element object, affine frame, level_body *body);
bool outline_of_rectangle(level *l, vec size, affine frame, level_body *body);

// Cutting polygons in the xy plane, concave ones too, into triangles and convex parts. Either winding will do.
#pragma once

#include "tools/import/level.h"

// Writes count - 2 triangles, wound as the polygon is. False if some had to be laid outside it, as happens when it
// crosses itself.
bool polygon_triangulate(const vec *corners, size_t count, uint32_t *triangles);

// The polygon as hulls. False if it crosses itself; `out->hull_count` is 0 if it has no area.
bool polygon_to_hulls(const vec *corners, size_t count, level_shape *out);

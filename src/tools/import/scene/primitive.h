// Colliders that a file describes by their measures. Each is centred on the origin and stands along y.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/level.h"

typedef enum { PRIMITIVE_NONE, PRIMITIVE_BOX, PRIMITIVE_CAPSULE, PRIMITIVE_CYLINDER } primitive_kind;

typedef struct {
    primitive_kind kind;
    vec half;        // Of a box.
    double height;   // Between the centres of the two ends. A sphere is a capsule of height 0.
    double radii[2]; // At the bottom and at the top.
} scene_primitive;

// The primitive under a linear map: a box, sphere or capsule where it still is one, and otherwise a hull.
level_shape primitive_shape(const scene_primitive *p, const affine *map);

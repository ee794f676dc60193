// A seam is not a wall: which normal a sweep reports where it only just meets the edge of a face.
#pragma once

#include "engine/geom/minkowski.h"

// The shape touches the target at `position`. If it is no deeper than the tolerance behind a face of either core, and
// meets that face at a flatter angle than it meets the touch, the touch takes the face's normal.
// Returns whether any such face, flatter or not, has another normal than the touch.
bool smooth_seam(const difference *d, vec position, vec motion, double tolerance, touch *found);

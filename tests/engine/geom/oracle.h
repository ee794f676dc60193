// Brute force that shares nothing with the code under test. The signed gap between two convex sets is the widest gap
// between their shadows on any direction, and it tries every direction that their corners can define.
#pragma once

#include "engine/geom/piece.h"

// The gap along one unit direction, with the shape standing anywhere on the path.
double oracle_gap_along(const piece *shape, segment path, const piece *target, vec direction);
// The gap to all that the shape covers on the path, or minus the shortest shift that would clear it.
double oracle_path_gap(const piece *shape, segment path, const piece *target, int dim);
double oracle_gap(const piece *shape, vec position, const piece *target, int dim);
double oracle_point_gap(vec point, const piece *target, int dim);

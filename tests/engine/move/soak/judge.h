// Distances to a level, worked out here from first principles so that a fault in the server's geometry cannot hide.
#pragma once

#include <stdint.h>

#include "level.h"

#define JUDGE_CELLS 64

// The triangles over each cell of a grid in x and z.
typedef struct {
    const level *level;
    bounds extent;
    struct {
        uint32_t *triangles;
        size_t count, capacity;
    } cells[JUDGE_CELLS][JUDGE_CELLS];
} judge;

judge *judge_create(const level *l);
void judge_destroy(judge *j);
// The least distance from the level to an upright rod, `half` long each way, on its way along the path; or `limit`.
double judge_clearance(const judge *j, segment path, double half, double limit);

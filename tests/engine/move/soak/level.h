// The triangles that the soak test walks through.
#pragma once

#include <stddef.h>

#include "engine/geom/vec.h"

typedef struct {
    float *corners; // Nine numbers a triangle.
    size_t count, capacity;
} level;

// Reads the `v` and `f` lines of an OBJ file. On failure, says why on standard error.
bool level_read(level *l, const char *path);
// Rough terrain strewn with stairs, walls and leaning slabs.
void level_generate(level *l);
vec level_corner(const level *l, size_t triangle, int corner);

// Ends the program unless the condition holds.
void insist(bool condition, const char *otherwise);

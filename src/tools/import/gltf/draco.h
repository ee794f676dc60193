// Draco's decoder, whose own interface is C++.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct draco_mesh draco_mesh;

// NULL if the data is damaged, or if memory ran out, which sets `*too_large`.
draco_mesh *draco_decode(const char *bytes, size_t size, bool *too_large);
void draco_free(draco_mesh *mesh);

// The arrays belong to the mesh.

// Three for each triangle.
const uint32_t *draco_indices(const draco_mesh *mesh, size_t *count);
// `width` numbers for each vertex, not normalised. NULL if there is no such attribute of that width.
const float *draco_attribute(draco_mesh *mesh, uint32_t id, size_t width, size_t *count);

#ifdef __cplusplus
}
#endif

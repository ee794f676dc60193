// A glTF document with all its buffers joined into one, as in a GLB file.
#pragma once

#include "tools/import/level.h"
#include "tools/import/text.h"

typedef struct {
    level *level;
    json_t *root;
    char *bytes;
    size_t size, capacity;
} gltf;

// Reads a .gltf or .glb file's JSON, and in `chunk` finds a GLB's own buffer.
bool gltf_open(gltf *g, blob *file, blob *chunk);
// Loads the buffers, and points every view into the joined one.
bool gltf_join_buffers(gltf *g, blob chunk);
// The document as a GLB file, which the caller frees.
blob gltf_pack(gltf *g);

// The entry of a top-level list that `index` names; NULL after a failure.
json_t *gltf_entry(gltf *g, const char *list, const json_t *index);
// An accessor's values, `width` to an element, which the caller frees; NULL after a failure.
double *gltf_read_accessor(gltf *g, const json_t *index, size_t width, size_t *count);
// Adds an accessor of float32 vectors, and returns its index.
json_t *gltf_add_positions(gltf *g, const double *values, size_t count);

// glTF and GLB. Jansson parses the document, and Draco and meshoptimizer unpack what they compressed. Only what a
// solid surface needs is looked at, so pictures and the buffers that hold them may be missing.
#pragma once

#include "tools/import/scene/scene.h"

typedef struct {
    level *level;
    json_t *root;
    blob chunk;  // A GLB file's own buffer.
    blob *owned; // Buffers that were loaded, and data that was unpacked.
    size_t owned_count, owned_capacity, owned_bytes;
    scene scene;
    affine *places; // Of each node, in the world.
    bool *placed;   // Whether the node is in the scene.
} gltf;

// data.c: the document and its bytes. A function that fails gives NULL or false, and fails the level.

bool gltf_open(gltf *g, blob *file);
void gltf_close(gltf *g);
json_t *gltf_extension(const json_t *object, const char *name);
// The entry that `index` names in the list `key` of `owner`.
json_t *gltf_entry(gltf *g, const json_t *owner, const char *key, const json_t *index);
// A count or an offset. One that is absent is 0, and one that makes no sense is too large for any buffer.
size_t gltf_size(const json_t *object, const char *key);
// Leaves `out` as it is if the key is absent. False, without failing the level, if it is not a list of `count`.
bool gltf_numbers(const json_t *object, const char *key, double *out, size_t count);
// Zeroed bytes that count towards the limit, and that gltf_cached(owner) gives from now on.
blob gltf_reserve(gltf *g, json_t *owner, size_t size);
blob gltf_cached(const gltf *g, const json_t *owner);
blob gltf_view(gltf *g, const json_t *index);

// accessor.c

typedef struct {
    const char *bytes;
    size_t count, width, stride, component_bytes; // `width` components make an element.
    char kind;                                    // As for bytes_number.
    double divisor;                               // Of a normalised integer, and otherwise 0.
} gltf_accessor;

bool gltf_accessor_open(gltf *g, const json_t *index, size_t width, gltf_accessor *out);
// The same for values that Draco has decoded to float32, in place of the accessor's own.
bool gltf_accessor_decoded(gltf *g, const json_t *index, size_t width, const float *values, size_t count,
                           gltf_accessor *out);
void gltf_accessor_read(const gltf_accessor *a, size_t element, double *out);

// mesh.c

// Adds the faces of meshes[index] to the scene's last mesh, under `map`. A skin, if given, places them instead.
void gltf_add_faces(gltf *g, const json_t *index, const affine *map, const json_t *skin);
// The scene's mesh for meshes[index], made once. Meaningless after a failure.
size_t gltf_mesh(gltf *g, const json_t *index);

// physics.c

bool gltf_is_trigger(const json_t *node);
// Whether the node is a body or collider that is no trigger.
bool gltf_is_solid(const json_t *node);
// Whether the node, or one directly inside it, is a physics body or a collider.
bool gltf_has_physics(const gltf *g, const json_t *node);
// Adds the node's collider and trigger, if it has them, with the place and name of `placed`.
void gltf_add_colliders(gltf *g, const json_t *node, scene_node placed);

// nodes.c

affine gltf_transform(gltf *g, const json_t *index);

// Reading FBX and Collada with Assimp. It gets the file's bytes, and opens no file itself.
#pragma once

#include "tools/import/scene/scene.h"

#include <assimp/scene.h>

typedef struct {
    scene scene;
    const struct aiScene *source;
    json_t *meshes; // The scene's mesh for each list of Assimp's, which has one per material.
    vec *corners;
    size_t corner_capacity;
} assimp_reader;

// `format` is the usual extension, without its dot. After a failure there is nothing to finish.
bool assimp_open(assimp_reader *r, level *l, blob file, const char *format);
// Adds the node's meshes, if it has any, at `place`. Returns what its children take as their `outer`.
scene_node assimp_add_node(assimp_reader *r, const struct aiNode *node, const scene_node *outer, affine place,
                           int depth);
bool assimp_finish(assimp_reader *r);

size_t assimp_skinned_meshes(const assimp_reader *r, const struct aiNode *node);
affine assimp_affine(const struct aiMatrix4x4 *m);
// A number that Assimp has rounded to float32, as it was typed: 0.01 and not 0.0099999998.
double assimp_decimal(float value);
// The numbers, truths and texts, by key. The caller releases them.
json_t *assimp_metadata(const struct aiMetadata *metadata);

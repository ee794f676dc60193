// A 3D file as meshes and the nodes that place them, on its way to becoming bodies.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/level.h"

typedef struct {
    vec *points;
    uint32_t *indices;
    size_t point_count, point_capacity, index_count, index_capacity;
    size_t uses;
} scene_mesh;

typedef struct {
    size_t mesh;
    affine place;
    const char *name, *mesh_name; // The level's, or NULL.
    level_choice choice;
} scene_node;

typedef struct {
    level *level;
    scene_mesh *meshes;
    scene_node *nodes;
    size_t mesh_count, mesh_capacity, node_count, node_capacity;
    size_t triangles, crossed_faces, lines_and_points;
    uint32_t *slots; // A hash table of the last mesh's points: index + 1, or 0.
    size_t slot_count;
} scene;

// Starts a mesh, which takes the faces added from now on, and returns its index.
size_t scene_begin_mesh(scene *s);
// Cuts the face into count - 2 triangles, and joins corners at the same place. Lines and points are only counted.
bool scene_add_face(scene *s, const vec *corners, size_t count);
void scene_add_node(scene *s, scene_node node);
// Unless the level has failed, makes bodies of the solid nodes. Frees the scene either way.
bool scene_finish(scene *s);

// The shape of a mesh under a linear map. A mirror image keeps its front side.
level_shape scene_mesh_shape(const scene_mesh *mesh, const affine *map);
// As one hull, or as one for each connected piece.
level_shape scene_hull_shape(const scene_mesh *mesh, const affine *map, bool by_piece);

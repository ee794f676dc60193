// A 3D file as meshes and the nodes that place them, on its way to becoming bodies.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/level.h"
#include "tools/import/scene/primitive.h"

// Triangles, or else a primitive.
typedef struct {
    vec *points;
    uint32_t *indices;
    uint16_t *materials; // Of each triangle.
    uint16_t *palette;   // The same, without repeats.
    size_t point_count, point_capacity, index_count, index_capacity;
    size_t material_capacity, palette_count, palette_capacity;
    scene_primitive primitive;
    size_t uses;
} scene_mesh;

// COLLIDER_HULLS is a hull for each connected piece.
typedef enum { COLLIDER_NONE, COLLIDER_MESH, COLLIDER_HULL, COLLIDER_HULLS } collider_form;

typedef struct {
    size_t mesh;
    affine place;
    const char *name, *mesh_name; // The level's, or NULL.
    level_choice choice;
    size_t parent;          // What scene_add_node returned for the node directly above, or 0.
    collider_form collider; // Set if the file declares this to be a collider, as opposed to a mesh that is drawn.
    bool trigger;           // It is a trigger, or is drawn inside one.
    bool has_collider;      // It is drawn for a physics body, whose colliders stand in for it.
} scene_node;

typedef struct {
    level *level;
    scene_mesh *meshes;
    scene_node *nodes;
    size_t mesh_count, mesh_capacity, node_count, node_capacity;
    size_t triangles, crossed_faces, lines_and_points;
    uint16_t material; // Of the faces added from now on.
    // What the file states about its coordinates, with zeros for nothing.
    double unit; // In metres.
    char up, mirror;
    bool upside_down; // Up is the negative end of that axis.

    uint32_t *slots; // A hash table of the last mesh's points: index + 1, or 0.
    size_t slot_count;
    size_t *last_users; // For each material, the last mesh that has it in its palette: index + 1, or 0.
} scene;

// Starts a mesh, which takes the faces added from now on, and returns its index.
size_t scene_begin_mesh(scene *s);
// Fails the level if so many more triangles would pass the limit.
bool scene_has_room(const scene *s, size_t triangles);
// Cuts the face into count - 2 triangles, and joins corners at the same place. Lines and points are only counted.
bool scene_add_face(scene *s, const vec *corners, size_t count);
// Returns the node's index + 1, or 0 if its mesh is empty.
size_t scene_add_node(scene *s, scene_node node);
// Unless the level has failed, makes bodies of the solid nodes. Frees the scene either way.
bool scene_finish(scene *s);
// The same for a file that is one mesh without a name.
bool scene_finish_single(scene *s);

// A new mesh of those triangles whose material is wanted.
size_t scene_copy_part(scene *s, size_t whole, const bool *wanted);
void scene_mesh_free(scene_mesh *mesh);

// The shape of a mesh under a linear map. A mirror image keeps its front side.
level_shape scene_mesh_shape(const scene_mesh *mesh, const affine *map);
// As one hull, or as one for each connected piece.
level_shape scene_hull_shape(const scene_mesh *mesh, const affine *map, bool by_piece);

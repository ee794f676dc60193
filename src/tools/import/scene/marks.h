// The names by which Godot and Unreal mark a node for collision.
#pragma once

#include "tools/import/scene/scene.h"

typedef enum {
    MARK_NONE,
    MARK_GODOT_MESH,    // -col, -colonly
    MARK_GODOT_CONVEX,  // -convcol, -convcolonly
    MARK_GODOT_RIGID,   // -rigid
    MARK_GODOT_NAVMESH, // -navmesh
    MARK_UNREAL,        // UCX_, and the boxes, spheres and capsules UBX_, USP_ and UCP_
    MARK_REPLACED,      // A mesh that Unreal hulls stand in for.
} collision_mark;

// Either name may be NULL.
collision_mark mark_of(const char *name, const char *mesh_name);
// Skips a node that Godot deletes with its children, for -noimp or -occonly, unless the user has made it solid.
level_choice mark_prune(level_choice choice, const char *name, bool has_mesh);
// The mark of every node, with what the nodes do to each other. Unreal hulls also take their node's layers.
// The caller frees the marks.
collision_mark *marks_resolve(scene *s);

// The names by which Godot and Unreal mark a node for collision.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    MARK_NONE,
    MARK_GODOT_MESH,   // -col, -colonly
    MARK_GODOT_CONVEX, // -convcol, -convcolonly
    MARK_UNREAL,       // UCX_, and the boxes, spheres and capsules UBX_, USP_ and UCP_
} collision_mark;

collision_mark mark_of(const char *name);
// Godot's -noimp.
bool mark_left_out(const char *name);
// For the Unreal name UCX_Wall_01, returns "Wall_01", and in `stem` the length of "Wall".
const char *mark_unreal_target(const char *name, size_t *stem);

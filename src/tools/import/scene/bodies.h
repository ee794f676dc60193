// Making the bodies of a scene's nodes.
#pragma once

#include "tools/import/scene/scene.h"

typedef struct {
    scene *scene;
    json_t *shapes; // The level's shape for each mesh, form and stretch.
    json_t *parts;  // The scene's mesh for each mesh and set of its materials.
    bool *wanted;   // Scratch, by material.
    size_t stored;  // Triangles.
} body_maker;

body_maker bodies_open(scene *s);
// `solid` is what the file says about the node. The user's patterns for it and for its materials apply on top.
void bodies_add(body_maker *maker, const scene_node *node, collider_form form, bool solid);
void bodies_close(body_maker *maker);

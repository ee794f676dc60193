// The digest's seeded worlds. They share no code with the other tests, so that only the engine can change the digest.
//
// C leaves the order of a call's arguments open, and the C library's sin and pow differ between targets. So no
// expression in this folder draws two random numbers, and none calls such a function.
#pragma once

#include "engine/base/random.h"
#include "engine/world/query.h"

enum { SCENE_BODIES = 120, SCENE_TICKS = 6, SCENE_HULLS = 3 };

typedef struct {
    rng random;
    int dim;
    vec centre;
    world *world;
    const shape *hulls[SCENE_HULLS];
} scene;

// Ends the program if a call failed.
void require(bool succeeded);

// Bodies of every shape on rough ground. A third of them move or turn in each of the committed ticks.
scene scene_create(uint64_t seed, int dim);
void scene_destroy(scene *s);
void scene_put(scene *s, const body_spec *spec);

bool scene_one_in(scene *s, uint32_t n);
// Half of all offsets are on a grid, so that faces are flush and hits tie.
vec scene_offset(scene *s, double reach);
vec scene_position(scene *s);
rotation scene_rotation(scene *s);
// Points at `storage`, or at one of the hulls.
const shape *scene_convex(scene *s, shape *storage);

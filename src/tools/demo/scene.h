// The demo's world. All that is known about it comes from queries through the public C client.
#pragma once

#include "engine/geom/vec.h"
#include "tools/demo/picture.h"
#include "tools/remote/remote.h"

enum { WALKER = 1, RUNNER = 2 };  // The owners of the bodies that the demo adds to a level.
enum { FIRST_LEVEL_BODY = 1000 }; // Those bodies are numbered below this.

typedef struct {
    collided_world *world;
    collided_batch *batch;
    collided_error error;

    int dim;
    uint64_t bodies, triangles;
    vec low, high; // The level's bounds.

    vec stage;       // A spot on the ground with room around it.
    vec ahead, side; // Unit vectors along the ground there.
    double height;   // Of a character that fits.
} scene;

typedef struct {
    vec center, right, down; // The picture's middle, and one pixel's steps from there.
    vec forward;             // In 3D, as long as the rays.
    const vec *eye;          // In 3D, NULL for a parallel view; in 2D, where the light is.
    collided_time at;
} camera;

static inline collided_vec to_client(vec v) {
    return (collided_vec){v.x, v.y, v.z};
}

static inline vec from_client(collided_vec v) {
    return vec_of(v.x, v.y, v.z);
}

static inline double scene_size(const scene *s) {
    return vec_length(vec_sub(s->high, s->low));
}

// y is up in 3D. A 2D world is seen from above, and has no up.
static inline vec scene_raise(const scene *s, vec point, double heights) {
    return s->dim == 3 ? vec_add(point, vec_of(0, heights * s->height, 0)) : point;
}

// A unit vector along the ground.
static inline vec scene_heading(const scene *s, double turns) {
    double angle = 2 * M_PI * turns;
    return s->dim == 3 ? vec_of(cos(angle), 0, sin(angle)) : vec_of(cos(angle), sin(angle), 0);
}

// Each of these leaves the cause of a failure in s->error.

// Makes the world "demo" from `level`: a file and any options for the importer, or nothing for a built-in arena.
bool scene_load(scene *s, collided_client *client, const char *address, const flag_list *level);
void scene_free(scene *s);
// Fills in stage, ahead, side and height.
bool scene_find_stage(scene *s);

// A view of the whole level. Sets the picture's height to suit it.
camera scene_overview(const scene *s, picture *out);
// Allocates out->pixels, for the caller to free, and adds the rays used to *rays.
bool scene_draw(scene *s, const camera *view, picture *out, size_t *rays);

// A world to push things about in. Up is +y, in 2D and 3D.
#pragma once

#include <criterion/criterion.h>

#include "engine/push/push.h"

#define TOLERANCE 1e-4

enum { LEVEL = 1, MOVERS = 2, TRIGGERS = 4 };
// Walls and floors are numbered from WALL, and movers from RIDER.
enum { PLATFORM = 1, WALL = 20, RIDER = 100 };

typedef struct {
    world *world;
    int dim;
    query_scratch *queries;
    move_scratch *moves;
    push_scratch *pushes;
    push_result result; // Of the latest push.
} scene;

// 1.8 high and 0.8 wide, with its position at its feet.
extern const shape PERSON;

scene scene_open(int dim);
void scene_close(scene *s);

// These drop z in 2D.
vec at(const scene *s, double x, double y, double z);
shape box(const scene *s, double x, double y, double z);
// About z, or in 3D about any axis.
rotation turn(const scene *s, vec axis, double angle);
// The surface of a box, as a mesh with one reference.
const shape *hollow_box(const scene *s, vec half);

// Fills in a missing rotation, scale and layers.
void put_spec(scene *s, body_spec spec);
void put(scene *s, uint64_t id, shape form, vec position);
void set_pose(scene *s, uint64_t id, vec position, rotation r);
body_spec spec_of(const scene *s, uint64_t id, body_view *view);

// With `movers`, `mask`, `up` and `max_slope` filled in.
push_request push_to(const vec *position, const rotation *r);
// Pushes and stores the outcome, as the batch does.
void push(scene *s, push_request request);
// NULL if the latest push left it alone.
const push_hit *hit_on(const scene *s, uint64_t id);
// How deep a convex body is in the bodies from `first` to `last`.
double depth_in(scene *s, uint64_t id, uint64_t first, uint64_t last);

#include "scene.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 24, HULL_POINTS = 9, PARTS = 6 };

void require(bool succeeded) {
    if (succeeded)
        return;
    fputs("digest: the engine refused a call\n", stderr);
    exit(1);
}

bool scene_one_in(scene *s, uint32_t n) {
    return rng_below(&s->random, n) == 0;
}

vec scene_offset(scene *s, double reach) {
    vec v = {0};
    bool on_grid = scene_one_in(s, 2);
    for (int axis = 0; axis < s->dim; axis++) {
        double x = rng_between(&s->random, -reach, reach);
        v.axis[axis] = on_grid ? floor(2 * x + 0.5) / 2 : x;
    }
    return v;
}

vec scene_position(scene *s) {
    return vec_add(s->centre, scene_offset(s, s->dim == 2 ? SIDE : SIDE / 3));
}

rotation scene_rotation(scene *s) {
    rotation r = ROTATION_NONE;
    vec v = scene_offset(s, 3);
    if (scene_one_in(s, 2))
        return r;
    if (s->dim == 2)
        return rotation_from_angle(v.x);
    rotation_from_quaternion(v.x, v.y, v.z, 1, &r);
    return r;
}

const shape *scene_convex(scene *s, shape *storage) {
    uint32_t kind = rng_below(&s->random, 5 + SCENE_HULLS / 2);
    vec a = scene_offset(s, 1.5), b = scene_offset(s, 1.5);
    if (kind == 0)
        *storage = (shape){.type = SHAPE_SPHERE, .radius = fabs(a.x)};
    else if (kind <= 2)
        *storage = (shape){.type = SHAPE_CAPSULE, .radius = fabs(b.x) / 2, .a = a, .b = kind == 1 ? b : vec_negate(a)};
    else if (kind <= 4)
        *storage = (shape){.type = SHAPE_BOX, .half = vec_abs(a)};
    else
        return s->hulls[rng_below(&s->random, SCENE_HULLS)];
    return storage;
}

static const shape *compound(scene *s) {
    shape values[PARTS];
    compound_part parts[PARTS] = {0};
    for (int i = 0; i < PARTS; i++) {
        parts[i].shape = scene_convex(s, values + i);
        parts[i].position = scene_offset(s, 2);
        parts[i].rotation = scene_rotation(s);
    }
    return shape_create(&(shape){.type = SHAPE_COMPOUND, .compound = {.parts = parts, .count = PARTS}}, s->dim);
}

// A strip of triangles, or a chain of segments, that runs along x.
static const shape *strip(scene *s, double roughness) {
    float vertices[3 * SIDE];
    uint32_t indices[3 * SIDE], dim = (uint32_t)s->dim;
    for (uint32_t i = 0; i < SIDE; i++) {
        vec v = vec_add(vec_of(i, 0, i % 2 * 3), scene_offset(s, roughness));
        for (uint32_t axis = 0; axis < dim; axis++) {
            vertices[dim * i + axis] = (float)v.axis[axis];
            indices[dim * i + axis] = i + dim - 1 - axis;
        }
    }
    mesh_data mesh = {.vertices = vertices, .indices = indices, .vertex_count = SIDE, .facet_count = SIDE + 1 - dim};
    return shape_create(&(shape){.type = SHAPE_MESH, .mesh = mesh}, s->dim);
}

static const shape *terrain(scene *s) {
    float heights[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        heights[i] = (float)scene_offset(s, 0.4).y;
    heightfield_data field = {.rows = SIDE, .columns = SIDE, .heights = heights, .cell_x = 1, .cell_z = 0.9};
    return shape_create(&(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = field}, 3);
}

void scene_put(scene *s, const body_spec *spec) {
    require(spec->shape && world_put(s->world, spec, false) && world_settle(s->world));
    world_keep(s->world);
}

static void add_body(scene *s, uint64_t id) {
    shape storage;
    body_spec spec = {.id = id, .layers = 1u << id % 3, .pose.scale = id % 5 ? 1 : 0.7};
    spec.pose.position = scene_position(s);
    spec.pose.rotation = scene_rotation(s);
    const shape *built = id % 10 == 1 ? compound(s) : id % 10 == 2 ? strip(s, 1) : NULL;
    spec.shape = built ? built : scene_convex(s, &storage);
    if (id % 20 == 3)
        spec.one_way = vec_of(0, 1, 0);
    scene_put(s, &spec);
    shape_release(built);
}

static void add_ground(scene *s) {
    vec corner = vec_step(s->centre, vec_of(1, 0, s->dim == 3), -SIDE / 2.0);
    body_spec spec = {.id = SCENE_BODIES + 1, .pose = {corner, ROTATION_NONE, 1}, .layers = 1};
    spec.shape = s->dim == 3 ? terrain(s) : strip(s, 0.4);
    scene_put(s, &spec);
    shape_release(spec.shape);
}

static void stir(scene *s, uint64_t id) {
    body_view view;
    size_t missing_count = 0;
    uint64_t missing;
    require(world_get(s->world, id, &view));
    vec position = vec_add(view.spec.pose.position, scene_offset(s, 1));
    rotation turned = scene_rotation(s);
    body_changes row = {.count = 1, .id = &id, .position = &position, .rotation = id % 2 ? &turned : NULL};
    require(world_set(s->world, &row, &missing, &missing_count));
}

scene scene_create(uint64_t seed, int dim) {
    scene s = {.random = {seed}, .dim = dim};
    s.centre = scene_offset(&s, seed % 2 ? 0 : 1e6);
    s.world =
        world_create(&(world_settings){.dim = dim, .tolerance = 1e-4, .history = SCENE_TICKS, .simd = simd_best()});
    require(s.world);
    for (int i = 0; i < SCENE_HULLS; i++) {
        vec points[HULL_POINTS];
        for (int k = 0; k < HULL_POINTS; k++)
            points[k] = scene_offset(&s, 1.5);
        s.hulls[i] = shape_create(&(shape){.type = SHAPE_HULL, .hull = {.points = points, .count = HULL_POINTS}}, dim);
        require(s.hulls[i]);
    }
    for (uint64_t id = 1; id <= SCENE_BODIES; id++)
        add_body(&s, id);
    add_ground(&s);
    for (int tick = 0; tick < SCENE_TICKS; tick++) {
        for (uint64_t id = 1; id <= SCENE_BODIES; id++)
            if (scene_one_in(&s, 3))
                stir(&s, id);
        require(world_commit(s.world, tick) && world_settle(s.world));
        world_keep(s.world);
    }
    return s;
}

void scene_destroy(scene *s) {
    world_destroy(s->world);
    for (int i = 0; i < SCENE_HULLS; i++)
        shape_release(s->hulls[i]);
}

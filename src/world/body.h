// One state of one body, in two cache lines. The first is all that moving it reads, and all that a query reads of an
// unturned box that it misses.
#pragma once

#include "world/shape_index.h"
#include "world/world.h"

typedef struct {
    atomic_uint references;
    vec direction;
    double margin;
} one_way;

typedef struct {
    uint64_t id; // 0 where there is no body.
    uint32_t layers;
    uint8_t type; // A shape_type.
    bool plain;   // Neither turned nor scaled.
    vec position;
    union {
        vec half;           // Box and sphere, unscaled.
        float extent[2][3]; // Other shapes: their bounds about the position, as they stand.
    };
    rotation rotation;
    double scale;
    uint64_t owner;
    const shape *shape; // On the heap, or NULL for a box or sphere that was given as a value.
    one_way *one_way;
} body;

_Static_assert(sizeof(body) == 128, "a body is two cache lines");

// `s` is the spec's shape, on the heap unless it is a box or sphere. False if memory ran out.
bool body_init(body *b, const body_spec *spec, const shape *s, int dim);
// Takes a reference to `s`, as above, without giving up the one to the old shape.
void body_set_shape(body *b, const shape *s, int dim);
// After a change of shape, rotation or scale.
void body_measure(body *b, int dim);

// For a copy of a body, and for the end of one.
void body_retain(const body *b);
void body_release(const body *b);

static inline const shape *body_shape(const body *b, shape *storage) {
    if (b->shape)
        return b->shape;
    if (b->type == SHAPE_BOX)
        *storage = (shape){.type = SHAPE_BOX, .half = b->half};
    else
        *storage = (shape){.type = SHAPE_SPHERE, .radius = b->half.x};
    return storage;
}

static inline pose body_pose(const body *b) {
    return (pose){b->position, b->rotation, b->scale};
}

void body_describe(const body *b, body_view *out);

// Bounds about the position for a shape that is turned and scaled so.
box32 shape_extent(const shape *s, rotation r, double scale, int dim);

static inline box32 body_extent(const body *b, int dim) {
    if (b->type > SHAPE_SPHERE)
        return (box32){{b->extent[0][0], b->extent[0][1], b->extent[0][2], 0},
                       {b->extent[1][0], b->extent[1][1], b->extent[1][2], 0}};
    if (b->plain)
        return (box32){-float4_from(b->half.axis), float4_from(b->half.axis)};
    shape storage;
    return shape_extent(body_shape(b, &storage), b->rotation, b->scale, dim);
}

static inline box32 body_box(const body *b, int dim) {
    return box32_around(float4_from(b->position.axis), body_extent(b, dim));
}

// One state of one body, in two cache lines. The first is all that a query reads of an unturned box that it misses.
//
// A box or sphere that was given as a value lives in the body. So does a capsule while the body is not turned, in the
// room of the rotation: hitboxes are often given by their ends, anew each tick, and then need no allocation.
#pragma once

#include "engine/world/shape_index.h"
#include "engine/world/world.h"

typedef struct {
    uint64_t id;   // 0 for none.
    uint32_t slot; // Where it was in the top tier when the link was made, which mostly spares looking it up.
} body_ref;

// A body's place among parents and children. See world/hierarchy.h.
typedef struct {
    uint64_t parent, previous_sibling;
    body_ref next_sibling, first_child;
} body_links;

// What most bodies do without. It is immutable, and shared by the states of a body that agree on it.
typedef struct {
    atomic_uint references;
    uint32_t label_size;
    body_links links;
    local_pose local;
    vec one_way;
    double one_way_margin;
    char label[];
} body_extras;

// A box and a sphere are always in the body, if also on the heap.
typedef enum { FORM_BOX, FORM_SPHERE, FORM_CAPSULE, FORM_ON_HEAP } body_form;

typedef struct {
    uint64_t id; // 0 where there is no body.
    uint32_t layers;
    uint8_t form;    // A body_form.
    bool plain : 1;  // Neither turned nor scaled.
    bool linked : 1; // It has a parent or children.
    uint16_t material;
    vec position;
    union {
        vec half;           // Box and sphere, unscaled.
        vec a;              // Capsule.
        float extent[2][3]; // On the heap: the shape's bounds about the position, as it stands.
    };
    union {
        rotation rotation; // Read it with body_rotation.
        struct {
            vec b;
            double radius;
        };
    };
    double scale;
    uint64_t owner;
    const shape *shape;  // On the heap, or NULL.
    body_extras *extras; // Or NULL.
} body;

_Static_assert(sizeof(body) <= 128, "a body fits in two cache lines");

// Whether a body that is turned so can take this shape as it is. If not, it needs a copy on the heap.
bool body_can_hold(const shape *s, rotation r);
// `s` stands for the spec's shape. `links` may be NULL for none. False if memory ran out.
bool body_init(body *b, const body_spec *spec, const shape *s, const body_links *links, int dim);
// A copy with other links, and references of its own. False if memory ran out.
bool body_with_links(body *out, const body *b, const body_links *links);
// Takes a reference to `s` without giving up the one to the old shape.
void body_set_shape(body *b, const shape *s, rotation r, int dim);
// Not for FORM_CAPSULE.
void body_turn(body *b, rotation r, int dim);

// For a copy of a body, and for the end of one.
void body_retain(const body *b);
void body_release(const body *b);

static inline const shape *body_shape(const body *b, shape *storage) {
    if (b->shape)
        return b->shape;
    if (b->form == FORM_BOX)
        *storage = (shape){.type = SHAPE_BOX, .half = b->half};
    else if (b->form == FORM_SPHERE)
        *storage = (shape){.type = SHAPE_SPHERE, .radius = b->half.x};
    else
        *storage = (shape){.type = SHAPE_CAPSULE, .radius = b->radius, .a = b->a, .b = b->b};
    return storage;
}

static inline rotation body_rotation(const body *b) {
    return b->form == FORM_CAPSULE ? ROTATION_NONE : b->rotation;
}

static inline pose body_pose(const body *b) {
    return (pose){b->position, body_rotation(b), b->scale};
}

static inline body_links body_links_of(const body *b) {
    return b->linked ? b->extras->links : (body_links){0};
}

void body_describe(const body *b, body_view *out);

// Bounds about the position for a shape that is turned and scaled so.
box32 shape_extent(const shape *s, rotation r, double scale, int dim);

static inline box32 body_extent(const body *b, int dim) {
    if (b->form == FORM_ON_HEAP)
        return (box32){{b->extent[0][0], b->extent[0][1], b->extent[0][2], 0},
                       {b->extent[1][0], b->extent[1][1], b->extent[1][2], 0}};
    if (!b->plain) {
        shape storage;
        return shape_extent(body_shape(b, &storage), body_rotation(b), b->scale, dim);
    }
    if (b->form != FORM_CAPSULE)
        return (box32){-float4_from(b->half.axis), float4_from(b->half.axis)};
    float radius = (float)b->radius;
    float4 a = float4_from(b->a.axis), other = float4_from(b->b.axis), around = {radius, radius, dim == 3 ? radius : 0};
    return (box32){float4_min(a, other) - around, float4_max(a, other) + around};
}

static inline box32 body_box(const body *b, int dim) {
    return box32_around(float4_from(b->position.axis), body_extent(b, dim));
}

// Shapes. One on the heap is immutable and reference-counted, so bodies, worlds and threads share it.
//
// A box, sphere or capsule may also be a plain value, such as (shape){.type = SHAPE_BOX, .half = h}. The world copies
// what it needs of a value, and takes its own reference to a shape on the heap.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "engine/geom/convex.h"
#include "engine/world/attachment.h"

typedef enum {
    SHAPE_BOX,
    SHAPE_SPHERE,
    SHAPE_CAPSULE,
    SHAPE_HULL,
    SHAPE_MESH,
    SHAPE_HEIGHTFIELD,
    SHAPE_COMPOUND
} shape_type;

typedef struct shape shape;

typedef struct {
    const vec *points; // As given.
    size_t count;
    hull *built;
} hull_data;

typedef struct {
    const float *vertices;   // `dim` numbers a vertex.
    const uint32_t *indices; // `dim` indices a facet, each below vertex_count.
    uint32_t vertex_count, facet_count;
    const uint16_t *materials; // One a facet, or NULL.
    const double *precise;     // NULL, or the true vertices where float32 would move them. `vertices` rounds these.
} mesh_data;

typedef struct {
    uint32_t rows, columns; // 2 or more each.
    const float *heights;
    double cell_x, cell_z; // Above 0.
    const uint32_t *holes; // Cell numbers. The shape keeps them as bits: read them with shape_has_hole.
    size_t hole_count;
    const uint16_t *materials; // One a cell, or NULL.
    const double *precise;     // As for a mesh: the true heights.
} heightfield_data;

typedef struct {
    const shape *shape; // Convex.
    vec position;
    rotation rotation;
    uint16_t material;
    bool has_material; // If not, the part has its body's.
} compound_part;

typedef struct {
    const compound_part *parts;
    uint32_t count;
} compound_data;

struct shape {
    shape_type type;
    atomic_uint references; // 0 for a plain value.
    union {
        vec half;
        struct {
            double radius; // Sphere and capsule.
            vec a, b;
        };
        hull_data hull;
        mesh_data mesh;
        heightfield_data heightfield;
        compound_data compound;
    };
    struct shape_index *index; // The tree over a mesh, heightfield or compound.
    const shape *source;       // A named shape borrows its data from this one.
    const char *name;          // Set by world_define. May hold any bytes.
    size_t name_size;
    attachment_slot attachment; // The host's, for what it knows about the content.
};

static inline bool shape_is_convex(const shape *s) {
    return s->type <= SHAPE_HULL;
}

// Makes a shape on the heap, with one reference, from a description whose data it copies; arrays need no alignment.
// This is where hulls and trees are built, so it needs no world and may be slow. NULL if memory ran out.
const shape *shape_create(const shape *description, int dim);
// The same, and NULL too if it is interrupted. Only a hull can be: the time of the others follows from their size.
const shape *shape_create_until(const shape *description, int dim, const stop_signal *stop);
// Does the job of shape_create_until, but may give a reference to an equal shape that it knows.
typedef const shape *shape_builder(const shape *description, int dim, const stop_signal *stop);
// A shape on the heap that is `s` under a name, with one reference. NULL if memory ran out.
const shape *shape_named(const shape *s, const char *name, size_t name_size);
// Both ignore NULL and plain values.
const shape *shape_retain(const shape *s);
void shape_release(const shape *s);

static inline bool shape_on_heap(const shape *s) {
    return atomic_load_explicit(&s->references, memory_order_relaxed) != 0;
}

// The shape that holds the data of a named one.
static inline const shape *shape_unnamed(const shape *s) {
    return s->source ? s->source : s;
}

// Whether two shapes have the same description, bit for bit. Names do not count.
bool shape_equal(const shape *a, const shape *b, int dim);

bool shape_has_hole(const shape *heightfield, uint32_t cell);

static inline size_t heightfield_cell_count(const heightfield_data *field) {
    return (size_t)(field->rows - 1) * (field->columns - 1);
}

// The material of a part of a mesh, heightfield or compound, on a body whose own is `fallback`.
static inline uint16_t shape_material(const shape *s, uint32_t part, uint16_t fallback) {
    if (s->type == SHAPE_COMPOUND)
        return s->compound.parts[part].has_material ? s->compound.parts[part].material : fallback;
    const uint16_t *materials = s->type == SHAPE_MESH ? s->mesh.materials : s->heightfield.materials;
    return materials ? materials[part] : fallback;
}

// A convex shape, standing in a frame. It borrows a hull's data.
void shape_place(const shape *s, const frame *f, convex *out);
// World bounds that hold any shape that stands in a frame, but for float64 rounding.
bounds shape_bounds(const shape *s, const frame *f, int dim);

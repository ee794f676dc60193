#include "engine/world/shape.h"

#include <string.h>

#include "engine/base/memory.h"
#include "engine/world/shape_index.h"

// A shape with the description's numbers and pointers, and `extra` bytes behind it.
static shape *allocate(const shape *description, size_t extra) {
    shape *s = memory_alloc(sizeof *s + extra);
    if (!s)
        return NULL;
    // Another thread may be counting the description's references, so those are not read.
    *s = (shape){.type = description->type, .references = 1};
    memcpy(&s->half, &description->half, offsetof(shape, index) - offsetof(shape, half));
    return s;
}

// Copies an array to `*space`, and moves that on.
static void *keep(char **space, const void *array, size_t size) {
    void *kept = *space;
    if (size)
        memcpy(kept, array, size);
    *space += size;
    return kept;
}

static shape *create_hull(const shape *description, int dim, const stop_signal *stop) {
    size_t size = description->hull.count * sizeof(vec);
    shape *s = allocate(description, size);
    if (!s)
        return NULL;
    char *space = (char *)(s + 1);
    s->hull.points = keep(&space, description->hull.points, size);
    s->hull.built = hull_create_until(s->hull.points, s->hull.count, dim, stop);
    if (s->hull.built)
        return s;
    memory_free(s);
    return NULL;
}

static shape *copy_mesh(const shape *description, int dim) {
    size_t vertices = (size_t)description->mesh.vertex_count * (size_t)dim * sizeof(float);
    size_t indices = (size_t)description->mesh.facet_count * (size_t)dim * sizeof(uint32_t);
    size_t materials = description->mesh.materials ? description->mesh.facet_count * sizeof(uint16_t) : 0;
    size_t precise = description->mesh.precise ? 2 * vertices : 0;
    shape *s = allocate(description, precise + vertices + indices + materials);
    if (s) {
        char *space = (char *)(s + 1);
        s->mesh.precise = precise ? keep(&space, description->mesh.precise, precise) : NULL;
        s->mesh.vertices = keep(&space, description->mesh.vertices, vertices);
        s->mesh.indices = keep(&space, description->mesh.indices, indices);
        s->mesh.materials = materials ? keep(&space, description->mesh.materials, materials) : NULL;
    }
    return s;
}

static shape *copy_heightfield(const shape *description) {
    const heightfield_data *field = &description->heightfield;
    size_t heights = (size_t)field->rows * field->columns * sizeof(float);
    size_t materials = field->materials ? heightfield_cell_count(field) * sizeof(uint16_t) : 0;
    size_t precise = field->precise ? 2 * heights : 0;
    shape *s = allocate(description, precise + heights + materials);
    if (s) {
        char *space = (char *)(s + 1);
        s->heightfield.precise = precise ? keep(&space, field->precise, precise) : NULL;
        s->heightfield.heights = keep(&space, field->heights, heights);
        s->heightfield.materials = materials ? keep(&space, field->materials, materials) : NULL;
    }
    return s;
}

// Parts that are plain values are kept behind the list of parts.
static shape *copy_compound(const shape *description) {
    const compound_data *from = &description->compound;
    size_t values = 0;
    for (uint32_t i = 0; i < from->count; i++)
        values += !shape_on_heap(from->parts[i].shape);
    shape *s = allocate(description, from->count * sizeof(compound_part) + values * sizeof(shape));
    if (!s)
        return NULL;
    char *space = (char *)(s + 1);
    compound_part *parts = keep(&space, from->parts, from->count * sizeof(compound_part));
    for (uint32_t i = 0; i < from->count; i++)
        parts[i].shape =
            shape_on_heap(parts[i].shape) ? shape_retain(parts[i].shape) : keep(&space, parts[i].shape, sizeof(shape));
    s->compound.parts = parts;
    return s;
}

const shape *shape_create(const shape *description, int dim) {
    return shape_create_until(description, dim, NULL);
}

const shape *shape_create_until(const shape *description, int dim, const stop_signal *stop) {
    if (description->type == SHAPE_HULL)
        return create_hull(description, dim, stop);
    if (shape_is_convex(description))
        return allocate(description, 0);
    shape *s = description->type == SHAPE_MESH          ? copy_mesh(description, dim)
               : description->type == SHAPE_HEIGHTFIELD ? copy_heightfield(description)
                                                        : copy_compound(description);
    if (!s)
        return NULL;
    s->index = shape_index_create(s, dim);
    if (s->type == SHAPE_HEIGHTFIELD)
        s->heightfield.holes = NULL;
    if (s->index)
        return s;
    shape_release(s);
    return NULL;
}

const shape *shape_named(const shape *s, const char *name, size_t name_size) {
    shape *named = allocate(s, name_size);
    if (!named)
        return NULL;
    named->index = s->index;
    if (s->type >= SHAPE_HULL)
        named->source = shape_retain(shape_unnamed(s));
    named->name = keep(&(char *){(char *)(named + 1)}, name, name_size);
    named->name_size = name_size;
    return named;
}

const shape *shape_retain(const shape *s) {
    if (s && shape_on_heap(s))
        atomic_fetch_add_explicit(&((shape *)s)->references, 1, memory_order_relaxed);
    return s;
}

void shape_release(const shape *s) {
    shape *own = (shape *)s;
    if (!s || !shape_on_heap(s) || atomic_fetch_sub_explicit(&own->references, 1, memory_order_acq_rel) != 1)
        return;
    attachment_drop(&own->attachment);
    if (s->source) {
        shape_release(s->source);
    } else {
        shape_index_destroy(s->index);
        if (s->type == SHAPE_HULL)
            hull_destroy(s->hull.built);
        for (uint32_t i = 0; s->type == SHAPE_COMPOUND && i < s->compound.count; i++)
            shape_release(s->compound.parts[i].shape);
    }
    memory_free(own);
}

bool shape_has_hole(const shape *heightfield, uint32_t cell) {
    return index_has_hole(heightfield->index, cell);
}

void shape_place(const shape *s, const frame *f, convex *out) {
    if (s->type == SHAPE_BOX)
        convex_box(out, s->half, f);
    else if (s->type == SHAPE_SPHERE)
        convex_sphere(out, s->radius, f);
    else if (s->type == SHAPE_CAPSULE)
        convex_capsule(out, s->a, s->b, s->radius, f);
    else
        convex_hull(out, s->hull.built, f);
}

bounds shape_bounds(const shape *s, const frame *f, int dim) {
    if (!shape_is_convex(s))
        return frame_bounds(f, s->index->bounds);
    convex placed;
    shape_place(s, f, &placed);
    return convex_quick_bounds(&placed, dim);
}

#include "engine/world/shape_content.h"

#include <string.h>

#include "engine/world/shape_index.h"

// NULL equals only NULL.
static bool same_bytes(const void *a, const void *b, size_t size) {
    return a == b || (a && b && memcmp(a, b, size) == 0);
}

// By bits, so that -0 is not 0.
#define SAME(a, b, member) same_bytes(&(a)->member, &(b)->member, sizeof(a)->member)

static bool same_mesh(const mesh_data *a, const mesh_data *b, size_t dim) {
    return a->vertex_count == b->vertex_count && a->facet_count == b->facet_count &&
           same_bytes(a->vertices, b->vertices, a->vertex_count * dim * sizeof(float)) &&
           same_bytes(a->precise, b->precise, a->vertex_count * dim * sizeof(double)) &&
           same_bytes(a->indices, b->indices, a->facet_count * dim * sizeof(uint32_t)) &&
           same_bytes(a->materials, b->materials, a->facet_count * sizeof(uint16_t));
}

static bool same_heightfield(const shape *first, const shape *second) {
    const heightfield_data *a = &first->heightfield, *b = &second->heightfield;
    size_t cells = heightfield_cell_count(a);
    return a->rows == b->rows && a->columns == b->columns && SAME(a, b, cell_x) && SAME(a, b, cell_z) &&
           same_bytes(a->heights, b->heights, (size_t)a->rows * a->columns * sizeof(float)) &&
           same_bytes(a->precise, b->precise, (size_t)a->rows * a->columns * sizeof(double)) &&
           same_bytes(a->materials, b->materials, cells * sizeof(uint16_t)) &&
           same_bytes(first->index->holes, second->index->holes, (cells + 7) / 8);
}

static bool same_convex(const shape *a, const shape *b) {
    if (a->type != b->type)
        return false;
    if (a->type == SHAPE_HULL)
        return a->hull.count == b->hull.count &&
               same_bytes(a->hull.points, b->hull.points, a->hull.count * sizeof(vec));
    if (a->type == SHAPE_BOX)
        return SAME(a, b, half);
    return SAME(a, b, radius) && (a->type == SHAPE_SPHERE || (SAME(a, b, a) && SAME(a, b, b)));
}

static bool same_part(const compound_part *a, const compound_part *b) {
    return SAME(a, b, position) && SAME(a, b, rotation) && a->has_material == b->has_material &&
           (!a->has_material || a->material == b->material) && same_convex(a->shape, b->shape);
}

bool shape_equal(const shape *a, const shape *b, int dim) {
    if (shape_unnamed(a) == shape_unnamed(b))
        return true;
    if (a->type != b->type || shape_is_convex(a))
        return same_convex(a, b);
    if (a->type == SHAPE_MESH)
        return same_mesh(&a->mesh, &b->mesh, (size_t)dim);
    if (a->type == SHAPE_HEIGHTFIELD)
        return same_heightfield(a, b);
    bool same = a->compound.count == b->compound.count;
    for (uint32_t i = 0; same && i < a->compound.count; i++)
        same = same_part(a->compound.parts + i, b->compound.parts + i);
    return same;
}

size_t shape_data_size(const shape *s, int dim) {
    const size_t part_size = 64;
    switch (s->type) {
    case SHAPE_HULL:
        return s->hull.count * (size_t)dim * sizeof(double);
    case SHAPE_MESH:
        return ((size_t)s->mesh.vertex_count + s->mesh.facet_count) * (size_t)dim * sizeof(float);
    case SHAPE_HEIGHTFIELD:
        return (size_t)s->heightfield.rows * s->heightfield.columns * sizeof(float);
    case SHAPE_COMPOUND:
        return s->compound.count * part_size;
    default:
        return 0;
    }
}

#include "engine/world/shape_index.h"

#include "engine/base/memory.h"
#include "engine/geom/pair.h"

#define ALL_LAYERS UINT32_MAX

typedef struct {
    tree_entry *entries;
    size_t count;
    bounds bounds;
} item_list;

static void list_add(item_list *list, uint32_t item, bounds b) {
    list->bounds = list->count ? bounds_union(list->bounds, b) : b;
    list->entries[list->count++] = entry_of(item, box32_holding(b), ALL_LAYERS);
}

static void read_facet(const void *data, uint32_t part, int dim, float corners[3][3]) {
    const mesh_data *mesh = data;
    const uint32_t *indices = mesh->indices + (size_t)part * (size_t)dim;
    for (int i = 0; i < dim; i++)
        for (int axis = 0; axis < dim; axis++)
            corners[i][axis] = mesh->vertices[(size_t)indices[i] * (size_t)dim + (size_t)axis];
}

void shape_facet(const shape *s, uint32_t part, bool second, int dim, vec corners[3]) {
    if (s->type == SHAPE_HEIGHTFIELD) {
        uint32_t across = s->heightfield.columns - 1;
        grid_place at = {part / across, part % across};
        cell_triangle(&s->heightfield, at, second, corners);
        if (s->heightfield.precise) {
            const double *row = s->heightfield.precise + (size_t)at.row * (across + 1) + at.column;
            corners[0].y = row[0];
            corners[1].y = row[across + 1 + second];
            corners[2].y = row[second ? 1 : across + 2];
        }
        return;
    }
    const mesh_data *mesh = &s->mesh;
    for (int i = 0; i < dim; i++) {
        size_t first = (size_t)mesh->indices[(size_t)part * (size_t)dim + (size_t)i] * (size_t)dim;
        corners[i].z = 0;
        for (size_t axis = 0; axis < (size_t)dim; axis++)
            corners[i].axis[axis] = mesh->precise ? mesh->precise[first + axis] : mesh->vertices[first + axis];
    }
    corners[2] = corners[dim - 1];
}

static void list_facets(const shape *s, int dim, item_list *list) {
    for (uint32_t part = 0; part < s->mesh.facet_count; part++) {
        vec c[3];
        shape_facet(s, part, false, dim, c);
        if (!facet_is_degenerate(c, dim))
            list_add(list, part, (bounds){vec_min(c[0], vec_min(c[1], c[2])), vec_max(c[0], vec_max(c[1], c[2]))});
    }
}

static bounds heightfield_bounds(const heightfield_data *field) {
    bounds b = {heightfield_sample(field, 0, 0), heightfield_sample(field, field->rows - 1, field->columns - 1)};
    for (size_t i = 0; i < (size_t)field->rows * field->columns; i++) {
        b.low.y = lesser(b.low.y, field->heights[i]);
        b.high.y = greater(b.high.y, field->heights[i]);
    }
    return b;
}

static bool mark_holes(const heightfield_data *field, shape_index *index) {
    if (!field->hole_count)
        return true;
    if (!(index->holes = memory_zeroed((size_t)(field->rows - 1) * (field->columns - 1) / 8 + 1, 1)))
        return false;
    for (size_t i = 0; i < field->hole_count; i++) {
        uint32_t cell;
        memcpy(&cell, (const char *)field->holes + i * sizeof cell, sizeof cell);
        index->holes[cell / 8] |= (uint8_t)(1 << cell % 8);
    }
    return true;
}

void part_place(const compound_part *part, const frame *outer, int dim, convex *out) {
    frame inner, whole;
    frame_init(&inner, &(pose){part->position, part->rotation, 1}, dim);
    frame_compose(&whole, outer, &inner);
    shape_place(part->shape, &whole, out);
}

static void list_parts(const compound_data *compound, int dim, item_list *list) {
    const frame own = {.scale = 1};
    for (uint32_t part = 0; part < compound->count; part++) {
        convex piece;
        part_place(compound->parts + part, &own, dim, &piece);
        list_add(list, part, bounds_with_slack(convex_quick_bounds(&piece, dim)));
    }
}

// Twice the most that one coordinate is off, which covers a corner that is off along every axis.
static double slack_of(const float *rounded, const double *precise, size_t count) {
    double most = 0;
    for (size_t i = 0; precise && i < count; i++)
        most = greater(most, fabs(precise[i] - rounded[i]));
    return 2 * most;
}

static bool index_heightfield(shape_index *index, const heightfield_data *field) {
    index->slack = slack_of(field->heights, field->precise, (size_t)field->rows * field->columns);
    index->bounds = heightfield_bounds(field);
    index->bounds.low.y -= index->slack;
    index->bounds.high.y += index->slack;
    double cell[2] = {field->cell_x, field->cell_z};
    return tree_build_grid(field->heights, field->rows, field->columns, cell, &index->tree) && mark_holes(field, index);
}

static bool fill(shape_index *index, const shape *s, int dim) {
    if (s->type == SHAPE_HEIGHTFIELD)
        return index_heightfield(index, &s->heightfield);
    bool is_mesh = s->type == SHAPE_MESH;
    item_list list = {.entries =
                          memory_alloc((is_mesh ? s->mesh.facet_count : s->compound.count) * sizeof(tree_entry))};
    if (!list.entries)
        return false;
    if (is_mesh)
        list_facets(s, dim, &list);
    else
        list_parts(&s->compound, dim, &list);
    index->bounds = list.bounds;
    index->slack =
        is_mesh ? slack_of(s->mesh.vertices, s->mesh.precise, (size_t)s->mesh.vertex_count * (size_t)dim) : 0;
    bool built = is_mesh ? tree_build_packets(list.entries, list.count, dim, read_facet, &s->mesh, &index->tree)
                         : tree_build(list.entries, list.count, dim, BUILD_BEST, &index->tree);
    memory_free(list.entries);
    return built;
}

shape_index *shape_index_create(const shape *s, int dim) {
    shape_index *index = memory_zeroed(1, sizeof *index);
    if (index && !fill(index, s, dim)) {
        shape_index_destroy(index);
        return NULL;
    }
    return index;
}

void shape_index_destroy(shape_index *index) {
    if (!index)
        return;
    memory_free(index->tree.nodes);
    memory_free(index->tree.grid);
    memory_free(index->holes);
    memory_free(index);
}

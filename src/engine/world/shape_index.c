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

static void list_facets(const mesh_data *mesh, int dim, item_list *list) {
    for (uint32_t part = 0; part < mesh->facet_count; part++) {
        float given[3][3] = {0};
        read_facet(mesh, part, dim, given);
        vec c[3];
        for (int i = 0; i < 3; i++)
            c[i] = vec_of(given[i][0], given[i][1], given[i][2]);
        if (!facet_is_degenerate(c, dim))
            list_add(list, part,
                     (bounds){vec_min(c[0], vec_min(c[1], c[dim - 1])), vec_max(c[0], vec_max(c[1], c[dim - 1]))});
    }
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

// Blocks are square where the field allows, and hold enough cells to keep the tree well under 4 bytes a sample.
static size_t plan_blocks(const heightfield_data *field, shape_index *index) {
    uint32_t rows = field->rows - 1, columns = field->columns - 1;
    index->block_columns = least(columns, BLOCK_CELLS / least(rows, 5));
    index->block_rows = least(rows, BLOCK_CELLS / index->block_columns);
    index->blocks_across = (columns - 1) / index->block_columns + 1;
    return (size_t)index->blocks_across * ((rows - 1) / index->block_rows + 1);
}

cell_block heightfield_block(const heightfield_data *field, const shape_index *index, uint32_t block) {
    uint32_t row = block / index->blocks_across * index->block_rows;
    uint32_t column = block % index->blocks_across * index->block_columns;
    return (cell_block){row, least(row + index->block_rows, field->rows - 1), column,
                        least(column + index->block_columns, field->columns - 1)};
}

static void list_blocks(const heightfield_data *field, const shape_index *index, size_t count, item_list *list) {
    for (uint32_t block = 0; block < count; block++) {
        cell_block cells = heightfield_block(field, index, block);
        bounds b = {heightfield_sample(field, cells.first_row, cells.first_column),
                    heightfield_sample(field, cells.last_row, cells.last_column)};
        for (uint32_t row = cells.first_row; row <= cells.last_row; row++) {
            for (uint32_t column = cells.first_column; column <= cells.last_column; column++) {
                double height = heightfield_sample(field, row, column).y;
                b.low.y = lesser(b.low.y, height);
                b.high.y = greater(b.high.y, height);
            }
        }
        list_add(list, block, b);
    }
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

static bool fill(shape_index *index, const shape *s, int dim) {
    size_t most = s->type == SHAPE_MESH       ? s->mesh.facet_count
                  : s->type == SHAPE_COMPOUND ? s->compound.count
                                              : plan_blocks(&s->heightfield, index);
    item_list list = {.entries = memory_alloc(most * sizeof(tree_entry))};
    if (!list.entries)
        return false;
    if (s->type == SHAPE_MESH)
        list_facets(&s->mesh, dim, &list);
    else if (s->type == SHAPE_COMPOUND)
        list_parts(&s->compound, dim, &list);
    else
        list_blocks(&s->heightfield, index, most, &list);
    index->bounds = list.bounds;
    bool built = s->type == SHAPE_MESH
                     ? tree_build_packets(list.entries, list.count, dim, read_facet, &s->mesh, &index->tree)
                     : tree_build(list.entries, list.count, dim, BUILD_BEST, &index->tree);
    memory_free(list.entries);
    return built && (s->type != SHAPE_HEIGHTFIELD || mark_holes(&s->heightfield, index));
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
    memory_free(index->holes);
    memory_free(index);
}

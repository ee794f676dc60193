// The tree over the parts of a mesh, heightfield or compound, in the shape's own frame.
#pragma once

#include "engine/tree/build.h"
#include "engine/world/shape.h"

// An item is a compound's part. Meshes and heightfields end in facets: see tree/packet.h and tree/grid.h.
typedef struct shape_index {
    packed_tree tree;
    bounds bounds;
    double slack; // The tree's float32 corners are this far from the true ones at most. Above 0 if those are `precise`.
    uint8_t *holes; // One bit a cell, or NULL for none.
} shape_index;

// `s` has its own data, but for a heightfield's holes. NULL if memory ran out.
shape_index *shape_index_create(const shape *s, int dim);
void shape_index_destroy(shape_index *index);

static inline vec heightfield_sample(const heightfield_data *field, uint32_t row, uint32_t column) {
    return vec_of(column * field->cell_x, field->heights[(size_t)row * field->columns + column], row * field->cell_z);
}

// Cells are split from their first sample to their last, and both triangles face up.
ALWAYS_INLINE void cell_triangle(const heightfield_data *field, grid_place at, bool second, vec corners[3]) {
    corners[0] = heightfield_sample(field, at.row, at.column);
    corners[1] = heightfield_sample(field, at.row + 1, at.column + second);
    corners[2] = heightfield_sample(field, at.row + !second, at.column + 1);
}

static inline bool index_has_hole(const shape_index *index, uint32_t cell) {
    return index->holes && index->holes[cell / 8] >> cell % 8 & 1;
}

typedef struct {
    uint32_t part;
    bool second;  // The second triangle of a heightfield's cell.
    bool is_hole; // Nothing is there.
} facet_name;

// These two take the number of a facet that a walk has met, and write its corners.

ALWAYS_INLINE facet_name mesh_facet(const tree_node *root, uint32_t item, vec corners[3]) {
    const tree_packet *packet = packet_of_item(root, item);
    size_t lane = item % TREE_WIDTH;
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        corners[i] = vec_of(packet->corners[i][0][lane], packet->corners[i][1][lane], packet->corners[i][2][lane]);
    return (facet_name){.part = packet->part[lane]};
}

ALWAYS_INLINE facet_name heightfield_facet(const shape *s, grid_place tile, uint32_t triangle, vec corners[3]) {
    const heightfield_data *field = &s->heightfield;
    grid_place at = grid_triangle_cell(s->index->tree.grid, tile, triangle);
    uint32_t cell = at.row * (field->columns - 1) + at.column;
    bool second = grid_triangle_is_second(triangle);
    cell_triangle(field, at, second, corners);
    return (facet_name){cell, second, index_has_hole(s->index, cell)};
}

// The corners of a facet, by its name in a hit. A segment's third corner is its second.
void shape_facet(const shape *s, uint32_t part, bool second, int dim, vec corners[3]);

// A compound's part, within the compound's frame.
void part_place(const compound_part *part, const frame *outer, int dim, convex *out);

// Rounded to the nearest; box32_around makes up for that.
static inline box32 box32_nearest(bounds b) {
    return (box32){float4_from(b.low.axis), float4_from(b.high.axis)};
}

static inline box32 box32_holding(bounds b) {
    return box32_around(float4_all(0), box32_nearest(b));
}

static inline bounds bounds_grown(bounds b, double by) {
    return (bounds){vec_sub(b.low, vec_of(by, by, by)), vec_add(b.high, vec_of(by, by, by))};
}

static inline double bounds_reach(bounds b) {
    return greater(vec_reach(b.low), vec_reach(b.high));
}

// Turning mixes the axes, so each may be off by the rounding of the largest.
static inline bounds bounds_with_slack(bounds b) {
    return bounds_grown(b, bounds_reach(b) * 1e-13);
}

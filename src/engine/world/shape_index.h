// The tree over the parts of a mesh, heightfield or compound, in the shape's own frame.
#pragma once

#include "engine/tree/build.h"
#include "engine/world/shape.h"

// An item is a compound's part. Meshes and heightfields end in facets: see tree/packet.h and tree/grid.h.
typedef struct shape_index {
    packed_tree tree;
    bounds bounds;
    uint8_t *holes; // One bit a cell, or NULL for none.
} shape_index;

// `s` has its own data, but for a heightfield's holes. NULL if memory ran out.
shape_index *shape_index_create(const shape *s, int dim);
void shape_index_destroy(shape_index *index);

static inline vec heightfield_sample(const heightfield_data *field, uint32_t row, uint32_t column) {
    return vec_of(column * field->cell_x, field->heights[(size_t)row * field->columns + column], row * field->cell_z);
}

static inline bool index_has_hole(const shape_index *index, uint32_t cell) {
    return index->holes && index->holes[cell / 8] >> cell % 8 & 1;
}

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

// Which of several boxes or facets a walker surely misses, and for the others a key that is no greater than that of
// any hit. Part of tree/kernel.h. A comparison with NaN is false, so what cannot be computed is not missed.
#pragma once

#include "engine/tree/lanes.h"

// `first` and `last` are the boxes' planes in the order that the probe meets them.
KERNEL_INLINE wide_mask miss_boxes(lanes l, const wide *first, const wide *last, probe_kind kind, int dim, wide *key) {
    wide least = wide_all(PROBE_LEAST_KEY), most = wide_spread(l, clip);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        wide scale = wide_spread_axis(l, probe.scale, axis), enter = wide_spread_axis(l, probe.enter, axis);
        wide leave = wide_spread_axis(l, probe.leave, axis);
        if (kind != PROBE_DISTANCE) {
            least = wide_max(first[axis] * scale + enter, least);
            most = wide_min(last[axis] * scale + leave, most);
        } else {
            wide gap = wide_max(wide_max(first[axis] - leave, enter - last[axis]), wide_all(0)) * scale;
            least += gap * gap;
        }
    }
    *key = least;
    return wide_above(least, most);
}

// Boxes that are given by their low and high planes.
KERNEL_INLINE wide_mask miss_bounds(lanes l, wide planes[3][2], probe_kind kind, int dim, wide *key) {
    wide first[3], last[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        // The scale of a distance is never negative.
        wide_mask backwards = wide_negative(wide_spread_axis(l, probe.scale, axis));
        first[axis] = wide_select(backwards, planes[axis][1], planes[axis][0]);
        last[axis] = wide_select(backwards, planes[axis][0], planes[axis][1]);
    }
    return miss_boxes(l, first, last, kind, dim, key);
}

KERNEL_INLINE wide_mask miss_facet_boxes(lanes l, const wide3 *c, probe_kind kind, int dim, wide *key) {
    wide planes[3][2] = {{wide_min(wide_min(c[0].x, c[1].x), c[2].x), wide_max(wide_max(c[0].x, c[1].x), c[2].x)},
                         {wide_min(wide_min(c[0].y, c[1].y), c[2].y), wide_max(wide_max(c[0].y, c[1].y), c[2].y)},
                         {wide_min(wide_min(c[0].z, c[1].z), c[2].z), wide_max(wide_max(c[0].z, c[1].z), c[2].z)}};
    return miss_bounds(l, planes, kind, dim, key);
}

// How far the facet probe's shape reaches along an axis, times the axis's length.
KERNEL_INLINE wide reach_along(lanes l, wide3 axis) {
    // The least term stands for squares that underflow.
    wide length = wide_sqrt(wide3_dot(axis, axis) + 1e-36f);
    return wide3_dot(wide3_abs(axis), wide3_spread(l, facet_probe.half)) + length * wide_spread(l, facet_probe.radius);
}

// When the shape first comes level with a triangle along an axis, which need not be accurate. Infinite for never, and
// negative or NaN if it already is. The triangle's corners are 0, `first` and `second`.
KERNEL_INLINE wide time_along(lanes l, wide3 axis, wide3 first, wide3 second, wide3 start, wide error_bound) {
    wide furthest = wide_max(wide_max(wide3_dot(axis, first), wide3_dot(axis, second)), wide_all(0));
    wide gap = wide3_dot(axis, start) - furthest - reach_along(l, axis) - (wide3_sum(axis) * error_bound + 1e-30f);
    return gap / wide_max(-wide3_dot(axis, wide3_spread(l, facet_probe.by)), wide_all(0));
}

// Four separating axes: the triangle's normal, and each edge crossed with the motion. For a ray that is the test of
// Möller and Trumbore, with margins for rounding. For a shape, the edges' own normals sharpen the key.
KERNEL_INLINE wide_mask miss_triangles(lanes l, const wide3 *corners, bool is_ray, wide *key) {
    wide3 corner = corners[0], by = wide3_spread(l, facet_probe.by);
    wide3 first = wide3_sub(corners[1], corner);
    wide3 second = wide3_sub(corners[2], corner);
    wide3 start = wide3_sub(wide3_spread(l, facet_probe.from), corner);
    wide3 normal = wide3_cross(first, second), moment = wide3_cross(by, start);
    // Barycentric coordinates and the start's height over the plane, all times `fall`.
    wide rise = wide3_dot(normal, by), fall = wide_abs(rise);
    wide u = wide_flip(wide3_dot(moment, second), rise), v = -wide_flip(wide3_dot(moment, first), rise);
    wide height = -wide_flip(wide3_dot(normal, start), rise);

    // A triple product errs by under 2^-21 of its three lengths, and by what the facet probe's own error moves it.
    wide size = wide3_sum(first) + wide3_sum(second);
    wide offset = (wide3_sum(start) + size) * 0x1p-20f + wide_spread(l, facet_probe.error_bound),
         error_bound = size * offset;
    wide beside = error_bound * wide_spread(l, facet_probe.length) + 1e-30f, above = error_bound * size + 1e-30f;
    wide_mask missed;
    if (is_ray) {
        missed = wide_above(-beside, wide_min(wide_min(u, v), fall - u - v));
    } else {
        wide3 across_first = wide3_cross(by, first), across_second = wide3_cross(by, second);
        wide middle = fall * 0.5f, allowed = middle + beside;
        missed = wide_above(wide_abs(u - middle), allowed + reach_along(l, across_second)) |
                 wide_above(wide_abs(v - middle), allowed + reach_along(l, across_first)) |
                 wide_above(wide_abs(u + v - middle), allowed + reach_along(l, wide3_sub(across_second, across_first)));
        above += reach_along(l, normal);
        wide3 past_first = wide3_cross(first, normal), past_second = wide3_cross(normal, second);
        wide3 past_third = wide3_sub(wide3_sub((wide3){0}, past_first), past_second);
        *key = wide_max(time_along(l, past_first, first, second, start, offset), *key);
        *key = wide_max(time_along(l, past_second, first, second, start, offset), *key);
        *key = wide_max(time_along(l, past_third, first, second, start, offset), *key);
    }
    *key = wide_max((height - above) / fall, *key);
    return missed | wide_above(-above, height) | wide_above(*key, wide_spread(l, clip));
}

KERNEL_INLINE wide_mask miss_facets(lanes l, const wide3 *corners, probe_kind kind, int dim, wide *key) {
    if (kind == PROBE_DISTANCE || dim == 2)
        return miss_facet_boxes(l, corners, kind, dim, key);
    *key = wide_all(PROBE_LEAST_KEY);
    if (kind == PROBE_RAY)
        return miss_triangles(l, corners, true, key);
    wide_mask missed = miss_facet_boxes(l, corners, kind, dim, key);
    return missed | miss_triangles(l, corners, false, key);
}

// Each of the rest tests what the walkers have come to.

KERNEL_INLINE wide_mask miss_node(lanes l, probe_kind kind, int dim, wide *key) {
    wide_mask unwanted = wide_disjoint(wide_load(l, offsetof(tree_node, layers)), wide_spread(l, mask));
    wide planes[3][2], first[3], last[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        size_t low = offsetof(tree_node, planes) + (size_t)axis * sizeof(float[2][TREE_WIDTH]);
        planes[axis][0] = wide_load(l, low);
        planes[axis][1] = wide_load(l, low + sizeof(float[TREE_WIDTH]));
        first[axis] = wide_load(l, l.first->probe.sides.first[axis]);
        last[axis] = wide_load(l, l.first->probe.sides.last[axis]);
    }
    // A walker that has the register to itself loads the planes in its own order. Two must sort them out afterwards.
    return unwanted |
           (JOINED == 1 ? miss_boxes(l, first, last, kind, dim, key) : miss_bounds(l, planes, kind, dim, key));
}

KERNEL_INLINE wide_mask miss_packet(lanes l, probe_kind kind, int dim, wide *key) {
    const size_t axis = sizeof(float[TREE_WIDTH]);
    wide3 corners[3];
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        size_t x = offsetof(tree_packet, corners) + 3 * i * axis;
        corners[i] = (wide3){wide_load(l, x), wide_load(l, x + axis), wide_load(l, x + 2 * axis)};
    }
    wide_int parts = (wide_int)wide_load(l, offsetof(tree_packet, part));
    return miss_facets(l, corners, kind, dim, key) | wide_disjoint((wide)~parts, (wide)~parts);
}

_Static_assert(PACKET_NO_PART == UINT32_MAX, "an empty lane of a packet has every bit set");

// A sample's x and z are rounded here by at most 3 * 2^-24 of themselves. That moves a point that the probe touches by
// no more, which the probe's padding and the facet probe's error bound have room for.
KERNEL_INLINE wide sample_coordinates(wide_int samples, wide cell) {
    return __builtin_convertvector(samples, wide) * cell;
}

#define wide_of_grid(l, member) wide_broadcast((l).first->grid, (l).second->grid, offsetof(height_grid, member))
#define wide_of_patches(l, member)                                                                                     \
    (wide_int)                                                                                                         \
        wide_join(narrow_load((l).first->grid->member, (l).part), narrow_load((l).second->grid->member, (l).part))

KERNEL_INLINE wide_mask miss_tile(lanes l, probe_kind kind, wide *key) {
    wide cell_x = wide_of_grid(l, cell_x), cell_z = wide_of_grid(l, cell_z);
    wide_int rows = wide_of_patches(l, patch_row) + (wide_int)wide_spread(l, tile.row);
    wide_int columns = wide_of_patches(l, patch_column) + (wide_int)wide_spread(l, tile.column);
    wide planes[3][2] = {{sample_coordinates(columns, cell_x), sample_coordinates(columns + PATCH_SIDE, cell_x)},
                         {wide_load(l, offsetof(grid_tile, low)), wide_load(l, offsetof(grid_tile, high))},
                         {sample_coordinates(rows, cell_z), sample_coordinates(rows + PATCH_SIDE, cell_z)}};
    return miss_bounds(l, planes, kind, 3, key) | wide_above(planes[1][0], planes[1][1]);
}

// Each four lanes are the patch's four cells: their first triangles, then their second.
typedef struct {
    narrow heights[3]; // By corner.
    narrow_int rows, columns;
} patch_cells;

KERNEL_INLINE patch_cells cells_of_patch(const walker *k, int part) {
    static const int32_t row_of[TREE_WIDTH] = {0, 0, 1, 1, 0, 0, 1, 1},
                         column_of[TREE_WIDTH] = {0, 1, 0, 1, 0, 1, 0, 1};
    const height_grid *g = k->grid;
    grid_place start = grid_patch_start(g, k->tile, walker_item(k));
    // At the field's far edges a patch may lack its second row or column of cells. Its last samples then count twice.
    size_t last_column = 1 + (start.column + PATCH_SIDE < g->columns);
    float4 lines[PATCH_SIDE + 1];
    const float *h = g->heights + (size_t)start.row * g->columns + start.column;
#pragma GCC unroll 3
    for (uint32_t i = 0; i <= PATCH_SIDE; i++) {
        lines[i] = (float4){h[0], h[1], h[1], h[last_column]};
        h += start.row + i + 1 < g->rows ? g->columns : 0;
    }
    float4 first = float4_shuffle(lines[0], lines[1], 0, 1, 0, 1),
           last = float4_shuffle(lines[1], lines[2], 2, 3, 2, 3);
    float4 third[2] = {float4_shuffle(lines[1], lines[2], 0, 1, 0, 1), float4_shuffle(lines[0], lines[1], 2, 3, 2, 3)};
    return (patch_cells){
        {narrow_of_quads(first, first), narrow_of_quads(third[part], third[1]), narrow_of_quads(last, last)},
        (narrow_int)narrow_load(row_of, part) + (int32_t)start.row,
        (narrow_int)narrow_load(column_of, part) + (int32_t)start.column};
}

KERNEL_INLINE wide_mask miss_patch(lanes l, probe_kind kind, wide *key) {
    static const int32_t is_second[TREE_WIDTH] = {0, 0, 0, 0, 1, 1, 1, 1};
    patch_cells cells[JOINED];
#pragma GCC unroll 2
    for (int i = 0; i < JOINED; i++)
        cells[i] = cells_of_patch(i ? l.second : l.first, l.part);
#define JOIN(member) wide_join((narrow)cells[0].member, (narrow)cells[JOINED - 1].member)
    wide_int rows = (wide_int)JOIN(rows), columns = (wide_int)JOIN(columns), second = wide_of_table(is_second, l.part);
    wide cell_x = wide_of_grid(l, cell_x), cell_z = wide_of_grid(l, cell_z);
    // The second triangle's corners come in the other order than its own, which a test of both sides does not mind.
    wide3 corners[3] = {
        {sample_coordinates(columns, cell_x), JOIN(heights[0]), sample_coordinates(rows, cell_z)},
        {sample_coordinates(columns + second, cell_x), JOIN(heights[1]),
         sample_coordinates(rows + (1 - second), cell_z)},
        {sample_coordinates(columns + 1, cell_x), JOIN(heights[2]), sample_coordinates(rows + 1, cell_z)}};
#undef JOIN
    wide_int rows_after = (wide_int)wide_of_grid(l, rows) - 2 - rows;
    wide_int columns_after = (wide_int)wide_of_grid(l, columns) - 2 - columns;
    return miss_facets(l, corners, kind, 3, key) | wide_negative((wide)(rows_after | columns_after));
}

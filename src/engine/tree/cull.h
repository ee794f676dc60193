// Which of several boxes or facets a walker surely misses, and for the others a key that is no greater than that of
// any hit. Part of tree/kernel.h. A comparison with NaN is false, so what cannot be computed is not missed.
#pragma once

#include "engine/tree/kernels.h"

typedef struct {
    wide x, y, z;
} wide3;

KERNEL_INLINE wide wide_load(const void *lanes, int part) {
    wide v;
    memcpy(&v, (const wide *)lanes + part, sizeof v);
    return v;
}

// One element of a vector in memory, for every lane.
KERNEL_INLINE wide wide_spread(const float4 *v, int axis) {
    return wide_all(((const float *)v)[axis]);
}

KERNEL_INLINE wide wide_abs(wide v) {
    return (wide)((wide_mask)v & INT32_MAX);
}

// `v`, negated where `sign` is negative.
KERNEL_INLINE wide wide_flip(wide v, wide sign) {
    return (wide)((wide_mask)v ^ ((wide_mask)sign & INT32_MIN));
}

KERNEL_INLINE wide3 wide3_spread(const float4 *v) {
    return (wide3){wide_spread(v, 0), wide_spread(v, 1), wide_spread(v, 2)};
}

KERNEL_INLINE wide3 wide3_sub(wide3 a, wide3 b) {
    return (wide3){a.x - b.x, a.y - b.y, a.z - b.z};
}

KERNEL_INLINE wide3 wide3_abs(wide3 a) {
    return (wide3){wide_abs(a.x), wide_abs(a.y), wide_abs(a.z)};
}

KERNEL_INLINE wide wide3_dot(wide3 a, wide3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

KERNEL_INLINE wide3 wide3_cross(wide3 a, wide3 b) {
    return (wide3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL_INLINE wide wide3_sum(wide3 a) {
    return wide_abs(a.x) + wide_abs(a.y) + wide_abs(a.z);
}

// `first` and `last` are the boxes' planes in the order that the probe meets them.
KERNEL_INLINE wide_mask miss_boxes(const walker *k, const wide *first, const wide *last, probe_kind kind, int dim,
                                   wide *key) {
    const probe *p = &k->probe;
    wide least = wide_all(PROBE_LEAST_KEY), most = wide_all(k->clip);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        wide scale = wide_spread(&p->scale, axis), enter = wide_spread(&p->enter, axis);
        wide leave = wide_spread(&p->leave, axis);
        if (kind != PROBE_DISTANCE) {
            least = wide_max(first[axis] * scale + enter, least);
            most = wide_min(last[axis] * scale + leave, most);
        } else {
            wide gap = wide_max(wide_max(first[axis] - leave, enter - last[axis]), wide_all(0)) * scale;
            least += gap * gap;
        }
    }
    *key = least;
    return least > most;
}

// Boxes that are given by their low and high planes.
KERNEL_INLINE wide_mask miss_bounds(const walker *k, wide planes[3][2], probe_kind kind, int dim, wide *key) {
    wide first[3], last[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        bool backwards = probe_goes_backwards(&k->probe, axis);
        first[axis] = planes[axis][backwards];
        last[axis] = planes[axis][!backwards];
    }
    return miss_boxes(k, first, last, kind, dim, key);
}

KERNEL_INLINE wide_mask miss_facet_boxes(const walker *k, const wide3 *c, probe_kind kind, int dim, wide *key) {
    wide planes[3][2] = {{wide_min(wide_min(c[0].x, c[1].x), c[2].x), wide_max(wide_max(c[0].x, c[1].x), c[2].x)},
                         {wide_min(wide_min(c[0].y, c[1].y), c[2].y), wide_max(wide_max(c[0].y, c[1].y), c[2].y)},
                         {wide_min(wide_min(c[0].z, c[1].z), c[2].z), wide_max(wide_max(c[0].z, c[1].z), c[2].z)}};
    return miss_bounds(k, planes, kind, dim, key);
}

// How far the facet probe's shape reaches along an axis, times the axis's length.
KERNEL_INLINE wide reach_along(const facet_probe *s, wide3 axis) {
    // The least term stands for squares that underflow.
    wide length = wide_sqrt(wide3_dot(axis, axis) + 1e-36f);
    return wide3_dot(wide3_abs(axis), wide3_spread(&s->half)) + length * s->radius;
}

// When the shape first comes level with a triangle along an axis, which need not be accurate. Infinite for never, and
// negative or NaN if it already is. The triangle's corners are 0, `first` and `second`.
KERNEL_INLINE wide time_along(const facet_probe *s, wide3 axis, wide3 first, wide3 second, wide3 start,
                              wide error_bound) {
    wide furthest = wide_max(wide_max(wide3_dot(axis, first), wide3_dot(axis, second)), wide_all(0));
    wide gap = wide3_dot(axis, start) - furthest - reach_along(s, axis) - (wide3_sum(axis) * error_bound + 1e-30f);
    return gap / wide_max(-wide3_dot(axis, wide3_spread(&s->by)), wide_all(0));
}

// Four separating axes: the triangle's normal, and each edge crossed with the motion. For a ray that is the test of
// Möller and Trumbore, with margins for rounding. For a shape, the edges' own normals sharpen the key.
KERNEL_INLINE wide_mask miss_triangles(const walker *k, const wide3 *corners, bool is_ray, wide *key) {
    const facet_probe *s = &k->facet_probe;
    wide3 corner = corners[0], by = wide3_spread(&s->by);
    wide3 first = wide3_sub(corners[1], corner);
    wide3 second = wide3_sub(corners[2], corner);
    wide3 start = wide3_sub(wide3_spread(&s->from), corner);
    wide3 normal = wide3_cross(first, second), moment = wide3_cross(by, start);
    // Barycentric coordinates and the start's height over the plane, all times `fall`.
    wide rise = wide3_dot(normal, by), fall = wide_abs(rise);
    wide u = wide_flip(wide3_dot(moment, second), rise), v = -wide_flip(wide3_dot(moment, first), rise);
    wide height = -wide_flip(wide3_dot(normal, start), rise);

    // A triple product errs by under 2^-21 of its three lengths, and by what the facet probe's own error moves it.
    wide size = wide3_sum(first) + wide3_sum(second);
    wide offset = (wide3_sum(start) + size) * 0x1p-20f + s->error_bound, error_bound = size * offset;
    wide beside = error_bound * s->length + 1e-30f, above = error_bound * size + 1e-30f;
    wide_mask missed;
    if (is_ray) {
        missed = wide_min(wide_min(u, v), fall - u - v) < -beside;
    } else {
        wide3 across_first = wide3_cross(by, first), across_second = wide3_cross(by, second);
        wide middle = fall * 0.5f, allowed = middle + beside;
        missed = (wide_abs(u - middle) > allowed + reach_along(s, across_second)) |
                 (wide_abs(v - middle) > allowed + reach_along(s, across_first)) |
                 (wide_abs(u + v - middle) > allowed + reach_along(s, wide3_sub(across_second, across_first)));
        above += reach_along(s, normal);
        wide3 past_first = wide3_cross(first, normal), past_second = wide3_cross(normal, second);
        wide3 past_third = wide3_sub(wide3_sub((wide3){0}, past_first), past_second);
        *key = wide_max(time_along(s, past_first, first, second, start, offset), *key);
        *key = wide_max(time_along(s, past_second, first, second, start, offset), *key);
        *key = wide_max(time_along(s, past_third, first, second, start, offset), *key);
    }
    *key = wide_max((height - above) / fall, *key);
    return missed | (height < -above) | (*key > k->clip);
}

KERNEL_INLINE wide_mask miss_facets(const walker *k, const wide3 *corners, probe_kind kind, int dim, wide *key) {
    if (kind == PROBE_DISTANCE || dim == 2)
        return miss_facet_boxes(k, corners, kind, dim, key);
    *key = wide_all(PROBE_LEAST_KEY);
    if (kind == PROBE_RAY)
        return miss_triangles(k, corners, true, key);
    wide_mask missed = miss_facet_boxes(k, corners, kind, dim, key);
    return missed | miss_triangles(k, corners, false, key);
}

// Each of the rest takes one part, of WIDE lanes, of what the walker has come to.

KERNEL_INLINE wide_mask miss_node(const walker *k, int part, probe_kind kind, int dim, wide *key) {
    const char *node = k->at;
    wide first[3], last[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        first[axis] = wide_load(node + k->probe.sides.first[axis], part);
        last[axis] = wide_load(node + k->probe.sides.last[axis], part);
    }
    wide_mask layers = (wide_mask)wide_load(node + offsetof(tree_node, layers), part);
    return miss_boxes(k, first, last, kind, dim, key) | ((layers & (int32_t)k->mask) == 0);
}

KERNEL_INLINE wide_mask miss_packet(const walker *k, int part, probe_kind kind, int dim, wide *key) {
    const tree_packet *packet = k->at;
    wide3 corners[3];
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) {
        const float(*axes)[TREE_WIDTH] = packet->corners[i];
        corners[i] = (wide3){wide_load(axes[0], part), wide_load(axes[1], part), wide_load(axes[2], part)};
    }
    return miss_facets(k, corners, kind, dim, key) |
           ((wide_mask)wide_load(packet->part, part) == (int32_t)PACKET_NO_PART);
}

// A sample's x and z are rounded here by at most 3 * 2^-24 of themselves. That moves a point that the probe touches by
// no more, which the probe's padding and the facet probe's error bound have room for.
KERNEL_INLINE wide sample_coordinates(wide_mask samples, float cell) {
    return __builtin_convertvector(samples, wide) * cell;
}

KERNEL_INLINE wide_mask miss_tile(const walker *k, int part, probe_kind kind, wide *key) {
    const height_grid *g = k->grid;
    const grid_tile *tile = k->at;
    wide_mask rows = (wide_mask)wide_load(g->patch_row, part) + (int32_t)k->tile.row;
    wide_mask columns = (wide_mask)wide_load(g->patch_column, part) + (int32_t)k->tile.column;
    wide planes[3][2] = {{sample_coordinates(columns, g->cell_x), sample_coordinates(columns + PATCH_SIDE, g->cell_x)},
                         {wide_load(tile->low, part), wide_load(tile->high, part)},
                         {sample_coordinates(rows, g->cell_z), sample_coordinates(rows + PATCH_SIDE, g->cell_z)}};
    return miss_bounds(k, planes, kind, 3, key) | (planes[1][0] > planes[1][1]);
}

// Each four lanes are the patch's four cells: their first triangles, then their second.
KERNEL_INLINE wide_mask miss_patch(const walker *k, int part, probe_kind kind, wide *key) {
    static const int32_t row_of[TREE_WIDTH] = {0, 0, 1, 1, 0, 0, 1, 1},
                         column_of[TREE_WIDTH] = {0, 1, 0, 1, 0, 1, 0, 1};
    static const int32_t is_second[TREE_WIDTH] = {0, 0, 0, 0, 1, 1, 1, 1};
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

    wide_mask rows = (wide_mask)wide_load(row_of, part) + (int32_t)start.row;
    wide_mask columns = (wide_mask)wide_load(column_of, part) + (int32_t)start.column;
    wide_mask second = (wide_mask)wide_load(is_second, part);
    // The second triangle's corners come in the other order than its own, which a test of both sides does not mind.
    wide3 corners[3] = {
        {sample_coordinates(columns, g->cell_x), wide_of_quads(first, first), sample_coordinates(rows, g->cell_z)},
        {sample_coordinates(columns + second, g->cell_x), wide_of_quads(third[part], third[1]),
         sample_coordinates(rows + (1 - second), g->cell_z)},
        {sample_coordinates(columns + 1, g->cell_x), wide_of_quads(last, last),
         sample_coordinates(rows + 1, g->cell_z)}};
    return miss_facets(k, corners, kind, 3, key) | (rows + 1 >= (int32_t)g->rows) |
           (columns + 1 >= (int32_t)g->columns);
}

#include "engine/move/cull.h"

// Squares outside this range have lost their precision, or are about to overflow.
#define LEAST_SQUARE 1e-30f
#define GREATEST_SQUARE 1e30f

ALWAYS_INLINE vec4 vec4_sub(vec4 a, vec4 b) {
    return (vec4){a.x - b.x, a.y - b.y, a.z - b.z};
}

ALWAYS_INLINE vec4 vec4_scale(vec4 a, float4 s) {
    return (vec4){a.x * s, a.y * s, a.z * s};
}

ALWAYS_INLINE vec4 vec4_cross(vec4 a, vec4 b) {
    return (vec4){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

ALWAYS_INLINE float4 unit_range(float4 v) {
    return float4_min(float4_max(v, float4_all(0)), float4_all(1));
}

// One corner of each facet.
ALWAYS_INLINE vec4 load_corner(const convex *const facets[4], int corner, vec start) {
    float4 rows[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        rows[i] = float4_from(vec_sub(facets[i]->corner[corner], start).axis);
    float4 front = FLOAT4_PICK(rows[0], rows[1], 0, 4, 1, 5), back = FLOAT4_PICK(rows[2], rows[3], 0, 4, 1, 5);
    float4 front_z = FLOAT4_PICK(rows[0], rows[1], 2, 6, 3, 7), back_z = FLOAT4_PICK(rows[2], rows[3], 2, 6, 3, 7);
    return (vec4){float4_shuffle(front, back, 0, 1, 0, 1), float4_shuffle(front, back, 2, 3, 2, 3),
                  float4_shuffle(front_z, back_z, 0, 1, 0, 1)};
}

// From the nearest point of each edge to the nearest of the axis. `aa` is the axis's square, and not zero.
ALWAYS_INLINE vec4 offset_from_edge(vec4 corner, vec4 edge, vec4 axis, float4 aa) {
    float4 ee = vec4_dot(edge, edge), ae = vec4_dot(axis, edge);
    float4 on_axis = vec4_dot(axis, corner), on_edge = vec4_dot(edge, corner);
    float4 s = unit_range((ee * on_axis - ae * on_edge) / (float4_abs(aa * ee - ae * ae) + LEAST_SQUARE));
    float4 t = unit_range((ae * s - on_edge) / (ee + LEAST_SQUARE));
    s = unit_range((ae * t + on_axis) / aa);
    return vec4_sub(vec4_sub(vec4_scale(axis, s), vec4_scale(edge, t)), corner);
}

// The plane in a direction that just holds the facet and the shape apart.
ALWAYS_INLINE plane4 plane_along(vec4 direction, const vec4 corner[3], const cull_shape *s, float4 error) {
    float4 square = vec4_dot(direction, direction);
    vec4 normal = vec4_scale(direction, 1 / float4_sqrt(square));
    float4 facet =
        float4_max(float4_max(vec4_dot(normal, corner[0]), vec4_dot(normal, corner[1])), vec4_dot(normal, corner[2]));
    float4 shape =
        vec4_dot(vec4_abs(normal), s->half) + s->radius - float4_min(vec4_dot(normal, s->axis), float4_all(0));
    int4 usable = (square > LEAST_SQUARE) & (square < GREATEST_SQUARE);
    return (plane4){normal, float4_select(usable, facet + shape + error, float4_all(INFINITY))};
}

void cull_facets(const convex *const facets[4], const cull_shape *s, vec start, int dim, cull_block *out) {
    const vec4 corner[3] = {load_corner(facets, 0, start), load_corner(facets, 1, start),
                            load_corner(facets, dim - 1, start)};
    float4 aa = vec4_dot(s->axis, s->axis) + LEAST_SQUARE, least = float4_all(INFINITY), size = float4_all(0);
    vec4 nearest = {0};
    for (int i = 0; i < 3; i++) {
        vec4 offset = offset_from_edge(corner[i], vec4_sub(corner[i == 2 ? 0 : i + 1], corner[i]), s->axis, aa);
        vec4 reach = vec4_abs(corner[i]);
        float4 square = vec4_dot(offset, offset);
        int4 nearer = square < least;
        nearest = (vec4){float4_select(nearer, offset.x, nearest.x), float4_select(nearer, offset.y, nearest.y),
                         float4_select(nearer, offset.z, nearest.z)};
        least = float4_min(square, least);
        size = float4_max(size, reach.x + reach.y + reach.z);
    }
    float4 error = (size + s->size) * CULL_ERROR;
    out->nearest = plane_along(nearest, corner, s, error);

    vec4 front = vec4_cross(vec4_sub(corner[1], corner[0]),
                            dim == 3 ? vec4_sub(corner[2], corner[0]) : vec4_all(vec_of(0, 0, 1)));
    vec4 to_middle = vec4_sub(vec4_scale(s->axis, float4_all(0.5f)), corner[0]);
    float4 side = float4_select(vec4_dot(front, to_middle) < 0, float4_all(-1), float4_all(1));
    out->face = plane_along(vec4_scale(front, side), corner, s, error);
}

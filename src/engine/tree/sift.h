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
    wide least = wide_all(0), most = wide_all(k->clip);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        wide scale = wide_spread(&p->scale, axis), enter = wide_spread(&p->enter, axis);
        wide leave = wide_spread(&p->leave, axis);
        if (kind == PROBE_PATH) {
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

KERNEL_INLINE wide_mask miss_facet_boxes(const walker *k, const tree_packet *packet, int part, probe_kind kind, int dim,
                                         wide *key) {
    wide first[3], last[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        wide a = wide_load(packet->corners[0][axis], part), b = wide_load(packet->corners[1][axis], part);
        wide c = wide_load(packet->corners[2][axis], part);
        wide planes[2] = {wide_min(wide_min(a, b), c), wide_max(wide_max(a, b), c)};
        bool backwards = k->probe.side[axis] & PROBE_OTHER_SIDE;
        first[axis] = planes[backwards];
        last[axis] = planes[!backwards];
    }
    return miss_boxes(k, first, last, kind, dim, key);
}

KERNEL_INLINE wide3 packet_corner(const tree_packet *packet, int corner, int part) {
    const float(*axes)[TREE_WIDTH] = packet->corners[corner];
    return (wide3){wide_load(axes[0], part), wide_load(axes[1], part), wide_load(axes[2], part)};
}

// How far the sieve's shape reaches along an axis, times the axis's length.
KERNEL_INLINE wide reach_along(const sieve *s, wide3 axis) {
    // The least term stands for squares that underflow.
    wide length = wide_sqrt(wide3_dot(axis, axis) + 1e-36f);
    return wide3_dot(wide3_abs(axis), wide3_spread(&s->half)) + length * s->radius;
}

// When the shape first comes level with a triangle along an axis, which need not be accurate. Infinite for never, and
// negative or NaN if it already is. The triangle's corners are 0, `first` and `second`.
KERNEL_INLINE wide time_along(const sieve *s, wide3 axis, wide3 first, wide3 second, wide3 start, wide doubt) {
    wide furthest = wide_max(wide_max(wide3_dot(axis, first), wide3_dot(axis, second)), wide_all(0));
    wide gap = wide3_dot(axis, start) - furthest - reach_along(s, axis) - (wide3_sum(axis) * doubt + 1e-30f);
    return gap / wide_max(-wide3_dot(axis, wide3_spread(&s->by)), wide_all(0));
}

// Four separating axes: the triangle's normal, and each edge crossed with the motion. For a ray that is the test of
// Möller and Trumbore, with margins for rounding. For a shape, the edges' own normals sharpen the key.
KERNEL_INLINE wide_mask miss_triangles(const walker *k, const tree_packet *packet, int part, bool is_ray, wide *key) {
    const sieve *s = &k->sieve;
    wide3 corner = packet_corner(packet, 0, part), by = wide3_spread(&s->by);
    wide3 first = wide3_sub(packet_corner(packet, 1, part), corner);
    wide3 second = wide3_sub(packet_corner(packet, 2, part), corner);
    wide3 start = wide3_sub(wide3_spread(&s->from), corner);
    wide3 normal = wide3_cross(first, second), moment = wide3_cross(by, start);
    // Barycentric coordinates and the start's height over the plane, all times `fall`.
    wide rise = wide3_dot(normal, by), fall = wide_abs(rise);
    wide u = wide_flip(wide3_dot(moment, second), rise), v = -wide_flip(wide3_dot(moment, first), rise);
    wide height = -wide_flip(wide3_dot(normal, start), rise);

    // A triple product errs by under 2^-21 of its three lengths, and by what the sieve's own doubt moves it.
    wide size = wide3_sum(first) + wide3_sum(second);
    wide offset = (wide3_sum(start) + size) * 0x1p-20f + s->doubt, doubt = size * offset;
    wide beside = doubt * s->length + 1e-30f, above = doubt * size + 1e-30f;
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

KERNEL_INLINE wide_mask miss_facets(const walker *k, const tree_packet *packet, int part, probe_kind kind, int dim,
                                    wide *key) {
    if (kind == PROBE_DISTANCE || dim == 2)
        return miss_facet_boxes(k, packet, part, kind, dim, key);
    *key = wide_all(0);
    if (k->sieve.is_ray)
        return miss_triangles(k, packet, part, true, key);
    wide_mask missed = miss_facet_boxes(k, packet, part, kind, dim, key);
    return missed | miss_triangles(k, packet, part, false, key);
}

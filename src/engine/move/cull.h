// Separating planes in float32, four obstacles at a time. They rule out nearly every test of a move before it starts.
//
// A plane's direction may be rough, but its offset allows for all rounding. So a plane never rules out a hit, and no
// answer depends on these numbers.
#pragma once

#include "engine/geom/convex.h"
#include "engine/tree/float4.h"

// A rounding error is under this share of the lengths that went into it, with a factor of 16 to spare.
#define CULL_ERROR 0x1p-20f

typedef struct {
    float4 x, y, z;
} vec4;

// The mover is apart from each obstacle wherever normal . position >= offset. An infinite offset tells nothing.
typedef struct {
    vec4 normal;
    float4 offset;
} plane4;

typedef struct {
    plane4 face;    // A facet's own plane, or a side of a solid's bounds.
    plane4 nearest; // Through the obstacle's nearest point, from where it was last measured.
} cull_block;

// What holds the mover: a segment from zero to `axis`, with a box and then a ball about it.
typedef struct {
    vec4 axis, half;
    float4 radius, size;
} cull_shape;

static inline vec4 vec4_all(vec v) {
    return (vec4){float4_all((float)v.x), float4_all((float)v.y), float4_all((float)v.z)};
}

static inline vec4 vec4_abs(vec4 v) {
    return (vec4){float4_abs(v.x), float4_abs(v.y), float4_abs(v.z)};
}

static inline float4 vec4_dot(vec4 a, vec4 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

// How far in front of each plane a path stays.
static inline float4 plane4_clearance(const plane4 *p, const vec4 *from, const vec4 *to) {
    return float4_min(vec4_dot(p->normal, *from), vec4_dot(p->normal, *to)) - p->offset;
}

static inline void plane4_set(plane4 *p, size_t lane, vec normal, double offset) {
    p->normal.x[lane] = (float)normal.x;
    p->normal.y[lane] = (float)normal.y;
    p->normal.z[lane] = (float)normal.z;
    p->offset[lane] = (float)offset + CULL_ERROR * fabsf((float)offset);
}

static inline void plane4_copy(plane4 *to, size_t to_lane, const plane4 *from, size_t lane) {
    to->normal.x[to_lane] = from->normal.x[lane];
    to->normal.y[to_lane] = from->normal.y[lane];
    to->normal.z[to_lane] = from->normal.z[lane];
    to->offset[to_lane] = from->offset[lane];
}

// The planes of four facets. Positions count from where the shape's segment starts at `start`.
void cull_facets(const convex *const facets[4], const cull_shape *s, vec start, int dim, cull_block *out);

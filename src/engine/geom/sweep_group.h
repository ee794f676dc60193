// Many spheres and capsules at once, each swept against a triangle or an unturned box of its own, in vector registers.
//
// As with geom/ray_group.h, these answer only the plain cases, and then give the very bits that sweep_convex gives.
// Whatever turns on the tolerance or a seam they leave to it.
#pragma once

#include "engine/geom/convex.h"
#include "engine/geom/ray_group.h"

#define SWEEP_GROUP RAY_GROUP

// The last is a hit on a triangle's face, from the front.
typedef enum { GROUP_UNDECIDED = 0, GROUP_MISSES = 1, GROUP_HITS = 2, GROUP_HITS_FRONT = 6 } sweep_outcome;

// Rows past the count are computed and ignored, so they must hold some numbers: zero the group before its first use.
typedef struct {
    vec_column from, to;
    vec_column end[2];    // Of the shape's axis.
    vec_column corner[3]; // A triangle's corners, or a box's centre and half sizes.
    double radius[SWEEP_GROUP], limit[SWEEP_GROUP];

    int64_t outcome[SWEEP_GROUP]; // A sweep_outcome. The rest are set for a hit.
    double t[SWEEP_GROUP];
    vec_column point, normal;
} sweep_group;

typedef struct {
    void (*triangles)(sweep_group *g, size_t count, double tolerance);
    void (*boxes)(sweep_group *g, size_t count, double tolerance, int dim);
} sweep_group_tests;

// All but the first exist only on x86-64.
extern const sweep_group_tests sweep_group_baseline, sweep_group_avx2, sweep_group_avx512;

// `swept` is a sphere or capsule. The arguments are those of sweep_convex.
static inline void sweep_group_set(sweep_group *g, size_t row, const convex *swept, const segment *path, double limit) {
    vec_column_set(&g->from, row, path->from);
    vec_column_set(&g->to, row, path->to);
    vec_column_set(g->end, row, swept->corner[0]);
    vec_column_set(g->end + 1, row, swept->corner[swept->kind != CONVEX_SPHERE]);
    g->radius[row] = swept->radius;
    g->limit[row] = limit;
}

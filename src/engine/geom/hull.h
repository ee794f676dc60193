// The inside of a hull, for this folder and for drawing one.
#pragma once

#include "engine/geom/convex.h"
#include "engine/geom/lanes.h"

// The solid lies where normal . point <= offset.
typedef struct {
    vec normal;
    double offset;
} plane;

typedef struct {
    vec_lanes normal;
    lanes offset;
} plane_lanes;

struct hull {
    size_t point_count, plane_count; // A point or a segment has no planes.
    const vec_lanes *points;         // Two to an element, as are the planes. An odd one out fills both lanes.
    const plane_lanes *planes;
    bounds extent;
    bool flat; // A polygon in 3D: planes 0 and 1 are its two sides, and the rest its rim.
};

// One block that holds copies of both arrays. NULL if memory ran out.
hull *hull_assemble(const vec *points, size_t point_count, const plane *planes, size_t plane_count);
// The hull of points in 3D, four of which, named by `seed`, are not in one plane. NULL if memory ran out.
hull *quickhull(const vec *points, size_t count, const size_t seed[4], const stop_signal *stop);

static inline vec hull_point(const hull *h, size_t i) {
    return lanes_vec(&h->points[i / 2], i % 2);
}

static inline vec hull_normal(const hull *h, size_t i) {
    return lanes_vec(&h->planes[i / 2].normal, i % 2);
}

// The point that lies farthest in a direction.
static inline vec hull_support(const hull *h, vec direction) {
    ranking farthest = ranking_start();
    for (size_t i = 0; 2 * i < h->point_count; i++)
        ranking_add(&farthest, lanes_dot(&h->points[i], direction));
    return hull_point(h, ranking_place(&farthest));
}

// How far a point is behind two planes of a hull at some scale.
static inline lanes plane_depths(const plane_lanes *p, double scale, vec point) {
    return p->offset * scale - lanes_dot(&p->normal, point);
}

// Where a line is behind all the planes that it has been clipped by: from `enter` to minus `exit`.
typedef struct {
    ranking enter, exit;
} plane_clip;

static inline plane_clip plane_clip_start(void) {
    return (plane_clip){ranking_start(), ranking_start()};
}

// The line starts `depth` behind each plane and leaves at the speed `outward`.
static inline void plane_clip_add(plane_clip *c, lanes depth, lanes outward) {
    // Without speed this is infinite, which rules out all of a line in front of the plane, or NaN, which ranks last.
    lanes time = -depth / lanes_abs(outward), never = lanes_of(-INFINITY);
    lane_mask leaving = outward > 0;
    ranking_add(&c->enter, lanes_select(leaving, never, time));
    ranking_add(&c->exit, lanes_select(leaving, time, never));
}

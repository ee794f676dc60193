// Two convex pieces seen as one. Each is a polytope, its core, grown by a radius. The positions at which the moving
// core meets the target's form a polytope too, their Minkowski difference, so every pair query becomes a question
// about a point or a ray and that one solid. All of it is held in the target's frame, at the world's scale.
#pragma once

#include "engine/geom/hull.h"
#include "engine/geom/pair.h"

typedef struct {
    int corner_count; // 0 for a box or hull.
    vec corner[3];
    const hull *hull; // NULL for a box.
    vec half;
    frame frame;
} core;

typedef struct {
    core shape, target;
    double radius, target_radius; // Of both together, and of the target.
    double size;                  // No coordinate of the difference is much larger.
    vec trail;                    // If not zero, the shape is stretched over this much of its motion.
    vec origin;                   // With `axes`, the frame in the world.
    const basis *axes;            // NULL if unturned.
    int dim;
} difference;

// A corner of the difference, and the corner of the target's core that it comes from.
typedef struct {
    vec at, on_target;
} vertex;

// Where a point stands relative to the cores' difference, or where a ray first comes within some reach of it.
typedef struct {
    double t;
    double distance; // Below 0 inside.
    vec normal;
    vec point; // On the target's core.
} touch;

typedef enum {
    CAST_MISS,
    CAST_HIT,   // All of the touch is set.
    CAST_WITHIN // It starts within reach. The touch is set, but for a distance of 0 its normal is not.
} cast_result;

void difference_init(difference *d, const convex *shape, const convex *target, int dim);

static inline vec difference_unturn(const difference *d, vec direction) {
    return d->axes ? basis_unapply(d->axes, direction) : direction;
}

static inline vec difference_turn(const difference *d, vec direction) {
    return d->axes ? basis_apply(d->axes, direction) : direction;
}

static inline vec difference_local(const difference *d, vec position) {
    return difference_unturn(d, vec_sub(position, d->origin));
}

// What rounding can do to a distance between the difference and a point.
static inline double difference_rounding(const difference *d, vec point) {
    return 1e-15 * (d->size + vec_reach(point)) + 1e-100;
}

static inline vec farthest_corner(const core *c, vec direction) {
    if (c->corner_count == 1)
        return c->corner[0];
    double first = vec_dot(c->corner[0], direction), second = vec_dot(c->corner[1], direction);
    int best = second > first;
    if (c->corner_count == 3)
        best += (2 - best) * (vec_dot(c->corner[2], direction) > greater(first, second));
    return c->corner[best];
}

// The corner that lies farthest in a direction.
ALWAYS_INLINE vec core_support(const core *c, vec direction) {
    if (c->corner_count > 0)
        return farthest_corner(c, direction);
    vec local = frame_unturn(&c->frame, direction);
    vec corner = c->hull
                     ? vec_scale(hull_support(c->hull, local), c->frame.scale)
                     : vec_of(copysign(c->half.x, local.x), copysign(c->half.y, local.y), copysign(c->half.z, local.z));
    return vec_add(c->frame.position, frame_turn(&c->frame, corner));
}

static inline vertex difference_support(const difference *d, vec direction) {
    vec on_target = core_support(&d->target, direction);
    vec at = vec_sub(on_target, core_support(&d->shape, vec_negate(direction)));
    return (vertex){vec_dot(d->trail, direction) < 0 ? vec_sub(at, d->trail) : at, on_target};
}

// How far the shape at `position` must go along a unit direction to be wholly past the target.
static inline double difference_depth_along(const difference *d, vec position, vec direction) {
    return vec_dot(vec_sub(difference_support(d, direction).at, position), direction) + d->radius;
}

// The width of the shape along a unit direction, with both radii.
static inline double difference_shape_width(const difference *d, vec direction) {
    vec across = vec_sub(core_support(&d->shape, direction), core_support(&d->shape, vec_negate(direction)));
    return vec_dot(across, direction) + 2 * d->radius;
}

// A normal that is square to the longest side, whose far corners a tilt would move the most.
vec sliver_normal(vec a, vec b, vec c);

// Not of unit length.
ALWAYS_INLINE vec triangle_normal(vec a, vec b, vec c) {
    vec first = vec_sub(b, a), second = vec_sub(c, a), normal = vec_cross(first, second);
    bool sound = 64 * vec_dot(normal, normal) > vec_dot(first, first) * vec_dot(second, second);
    return sound ? normal : sliver_normal(a, b, c);
}

// The normal of a core that has no thickness but fills a plane (a line in 2D): a facet's front. Else false.
bool core_flat_normal(const core *c, int dim, vec *normal);

// Takes a touch to the surface of the target and into the world.
void difference_report(const difference *d, const touch *found, contact *out);

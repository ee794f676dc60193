#include "engine/geom/minkowski.h"

// Returns how far the core reaches from the origin.
static inline double set_corners(core *c, const vec *corners, int count, const difference *d, vec origin) {
    double reach = 0;
    c->corner_count = count;
    c->hull = NULL;
    for (int i = 0; i < count; i++) {
        c->corner[i] = difference_unturn(d, vec_sub(corners[i], origin));
        reach = greater(reach, vec_reach(c->corner[i]));
    }
    return reach;
}

static inline double set_solid(core *c, const convex *solid) {
    c->corner_count = 0;
    c->frame.scale = solid->frame.scale;
    c->hull = solid->kind == CONVEX_HULL ? solid->hull : NULL;
    if (c->hull)
        return greater(vec_reach(c->hull->extent.low), vec_reach(c->hull->extent.high)) * c->frame.scale;
    c->half = solid->half;
    return vec_reach(c->half);
}

void difference_init(difference *d, const convex *shape, const convex *target, int dim) {
    vec zero = vec_of(0, 0, 0);
    d->dim = dim;
    d->radius = shape->radius + target->radius;
    d->target_radius = target->radius;
    d->trail = zero;
    d->axes = NULL;
    int count = convex_corner_count(target, dim);
    if (count > 0) {
        d->origin = target->corner[0];
        d->size = set_corners(&d->target, target->corner, count, d, d->origin);
    } else {
        d->origin = target->frame.position;
        d->axes = target->frame.turned ? &target->frame.axes : NULL;
        d->size = set_solid(&d->target, target);
        d->target.frame.position = zero;
        d->target.frame.turned = false;
    }
    count = convex_corner_count(shape, dim);
    if (count > 0) {
        d->size += set_corners(&d->shape, shape->corner, count, d, zero);
        return;
    }
    frame *f = &d->shape.frame;
    f->position = difference_unturn(d, shape->frame.position);
    f->turned = shape->frame.turned || d->axes;
    for (int i = 0; i < 3 && f->turned; i++)
        f->axes.axis[i] = difference_unturn(d, shape->frame.turned ? shape->frame.axes.axis[i] : vec_along(i, 1));
    d->size += set_solid(&d->shape, shape) + vec_reach(f->position);
}

vec sliver_normal(vec a, vec b, vec c) {
    vec side[3] = {vec_sub(b, a), vec_sub(c, b), vec_sub(a, c)};
    double square[3] = {vec_dot(side[0], side[0]), vec_dot(side[1], side[1]), vec_dot(side[2], side[2])};
    int longest = vec_major_axis(vec_of(square[0], square[1], square[2]));
    vec normal = vec_cross(side[(longest + 1) % 3], side[(longest + 2) % 3]);
    if (square[longest] == 0)
        return normal;
    return vec_step(normal, side[longest], -vec_dot(normal, side[longest]) / square[longest]);
}

bool core_flat_normal(const core *c, int dim, vec *normal) {
    *normal = vec_of(0, 0, 0);
    if (c->corner_count == dim) {
        *normal = dim == 2 ? vec_right(vec_sub(c->corner[1], c->corner[0]))
                           : triangle_normal(c->corner[0], c->corner[1], c->corner[2]);
    } else if (c->hull && c->hull->flat) {
        *normal = frame_turn(&c->frame, hull_normal(c->hull, 0));
    } else if (c->hull && dim == 2 && c->hull->point_count == 2) {
        *normal = frame_turn(&c->frame, vec_right(vec_sub(hull_point(c->hull, 1), hull_point(c->hull, 0))));
    } else if (!c->hull && c->corner_count == 0) {
        for (int i = 0; i < dim; i++)
            if (c->half.axis[i] == 0)
                *normal = frame_turn(&c->frame, vec_along(i, 1));
    }
    *normal = vec_unit(*normal);
    return vec_reach(*normal) > 0;
}

void difference_report(const difference *d, const touch *found, contact *out) {
    vec point = vec_step(found->point, found->normal, d->target_radius);
    *out = (contact){.t = found->t,
                     .point = vec_add(d->origin, difference_turn(d, point)),
                     .normal = vec_add(vec_of(0, 0, 0), difference_turn(d, found->normal))};
}

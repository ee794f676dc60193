// A box swept against a box or a facet, by separating axes: along each, the difference is a slab that clips the ray.
#include "geom/closed.h"
#include "geom/gjk.h"

enum { MOST_AXES = 15 };

// A side of a slab that the ray is heading in through.
typedef struct {
    vec normal;
    double depth, closing; // At the start, and per unit of t.
} side;

typedef struct {
    vec start, motion;
    double tolerance, limit;
    double enter, exit;           // When it touches.
    double deep_enter, deep_exit; // When it is deeper than the tolerance.
    int count, face_count,
        entered; // Faces come first. `entered` is the side touched, else the shallowest at the start.
    side sides[MOST_AXES];
} clip;

// The difference reaches from `low` to `high` along a unit axis. False if this axis alone makes it a miss.
static inline bool clip_slab(clip *c, vec axis, double low, double high) {
    double at = vec_dot(c->start, axis), speed = vec_dot(c->motion, axis), closing = fabs(speed);
    double near = speed > 0 ? at - low : high - at, far = high - low - near;
    if (far <= c->tolerance || near + closing <= c->tolerance || near + closing * c->limit < 0)
        return false;
    double pace = 1 / (closing + 1e-200);
    c->exit = lesser(c->exit, far * pace);
    c->deep_enter = greater(c->deep_enter, (c->tolerance - near) * pace);
    c->deep_exit = lesser(c->deep_exit, (far - c->tolerance) * pace);
    if (c->entered < 0 || -near * pace > c->enter || (c->enter == 0 && near < c->sides[c->entered].depth)) {
        c->enter = greater(0, -near * pace);
        c->entered = c->count;
    }
    c->sides[c->count++] = (side){speed > 0 ? vec_negate(axis) : axis, near, closing};
    return true;
}

static bool clip_along(clip *c, const difference *d, vec axis) {
    const core *box = &d->shape, *target = &d->target;
    double middle = -vec_dot(box->frame.position, axis);
    double reach = vec_dot(box->half, vec_abs(frame_unturn(&box->frame, axis))), low = 0, high = 0;
    if (target->corner_count == 0)
        reach += vec_dot(target->half, vec_abs(axis));
    for (int i = 1; i < target->corner_count; i++) {
        low = lesser(low, vec_dot(target->corner[i], axis));
        high = greater(high, vec_dot(target->corner[i], axis));
    }
    return clip_slab(c, axis, middle + low - reach, middle + high + reach);
}

static bool clip_all(clip *c, const difference *d) {
    const core *box = &d->shape, *target = &d->target;
    bool facet = target->corner_count > 0, aligned = !facet && !box->frame.turned;
    vec normal, axes[3];
    if (facet && core_flat_normal(target, d->dim, &normal) && !clip_along(c, d, normal))
        return false;
    for (int i = 0; i < (d->dim == 2 ? 2 : 3); i++) {
        axes[i] = box->frame.turned ? box->frame.axes.axis[i] : vec_along(i, 1);
        if ((!facet && !clip_along(c, d, vec_along(i, 1))) || (!aligned && !clip_along(c, d, axes[i])))
            return false;
    }
    c->face_count = c->count;
    for (int i = 0; i < 3 && d->dim == 3 && !aligned; i++) {
        vec edge = facet ? vec_sub(target->corner[(i + 1) % 3], target->corner[i]) : vec_along(i, 1);
        for (int k = 0; k < 3; k++) {
            normal = vec_cross(edge, axes[k]);
            if (vec_reach(normal) > 0 && !clip_along(c, d, vec_unit(normal)))
                return false;
        }
    }
    return true;
}

// The rule of smooth_seam, on depths that are known already.
static vec seam_normal(const clip *c) {
    const side *best = &c->sides[c->entered];
    double closing = best->closing + 1e-9 * vec_reach(c->motion);
    for (const side *s = c->sides; s < c->sides + c->face_count; s++) {
        if (s->closing < closing && s->depth + s->closing * c->enter <= c->tolerance) {
            best = s;
            closing = s->closing;
        }
    }
    return best->normal;
}

verdict sweep_box(const convex *box, const segment *path, const convex *target, double tolerance, double limit, int dim,
                  contact *out) {
    difference d;
    difference_init(&d, box, target, dim);
    clip c;
    c.start = difference_local(&d, path->from);
    c.motion = difference_unturn(&d, vec_sub(path->to, path->from));
    c.tolerance = greater(tolerance, 4 * difference_rounding(&d, c.start));
    c.limit = limit;
    c.enter = c.deep_enter = 0;
    c.exit = c.deep_exit = 1;
    c.count = 0;
    c.entered = -1;
    if (lesser(lesser(box->half.x, box->half.y), dim == 3 ? box->half.z : INFINITY) <= 2 * c.tolerance)
        return SWEEP_UNSURE;
    if (!clip_all(&c, &d) || c.enter > c.exit)
        return SWEEP_MISS;
    if (c.deep_enter >= c.deep_exit || c.sides[c.entered].depth > c.tolerance)
        return SWEEP_UNSURE;

    touch found = {.t = c.enter, .normal = seam_normal(&c)};
    const side *touched = &c.sides[c.entered];
    vec at = vec_step(vec_step(c.start, c.motion, c.enter), touched->normal, greater(touched->depth, 0));
    if (target->kind == CONVEX_BOX && !d.shape.frame.turned) {
        found.point = vec_max(vec_min(vec_add(at, d.shape.frame.position), target->half), vec_negate(target->half));
    } else {
        simplex s;
        touch nearest;
        gjk_cast(&d, at, vec_of(0, 0, 0), INFINITY, 0, &s, &nearest);
        found.point = nearest.point;
    }
    difference_report(&d, &found, out);
    return SWEEP_HIT;
}

// A box swept against a box or a facet, by separating axes: along each, the difference is a slab that clips the ray.
#include "engine/geom/closed.h"
#include "engine/geom/gjk.h"

// Two slabs, each by the side that the ray heads in through.
typedef struct {
    vec_lanes normal;
    lanes depth, closing; // At the start, and per unit of t.
} slab_lanes;

typedef struct {
    const difference *pair;
    vec start, motion; // Of the box's centre.
    double tolerance;
    lanes enter, exit, deep_enter, deep_exit; // When it touches, and when it is deeper than the tolerance.
    lanes sunk;                               // The least, over the slabs, of the most that it gets into one.
    int rows, face_rows;                      // The axes of faces come before those of two edges.
    slab_lanes slabs[8];
} clip;

static inline lanes box_reach(vec half, const basis *axes, const vec_lanes *along) {
    if (!axes)
        return lanes_abs(along->x) * half.x + lanes_abs(along->y) * half.y + lanes_abs(along->z) * half.z;
    return lanes_abs(lanes_dot(along, axes->axis[0])) * half.x + lanes_abs(lanes_dot(along, axes->axis[1])) * half.y +
           lanes_abs(lanes_dot(along, axes->axis[2])) * half.z;
}

// The axes are of length 1.
static void clip_along(clip *c, vec_lanes axis) {
    const core *box = &c->pair->shape, *target = &c->pair->target;
    lanes speed = lanes_dot(&axis, c->motion), closing = lanes_abs(speed), low = lanes_of(0), high = low;
    axis = lanes_scale(axis, lanes_select(speed > 0, lanes_of(-1), lanes_of(1)));
    lanes reach = box_reach(box->half, box->frame.turned ? &box->frame.axes : NULL, &axis);
    if (target->corner_count == 0)
        reach += box_reach(target->half, NULL, &axis);
    for (int i = 1; i < target->corner_count; i++) {
        low = lanes_min(low, lanes_dot(&axis, target->corner[i]));
        high = lanes_max(high, lanes_dot(&axis, target->corner[i]));
    }
    lanes at = lanes_dot(&axis, c->start), near = high + reach - at, far = at + reach - low;
    lanes pace = 1 / (closing + 1e-200);
    c->enter = lanes_max(c->enter, -near * pace);
    c->exit = lanes_min(c->exit, far * pace);
    c->deep_enter = lanes_max(c->deep_enter, (c->tolerance - near) * pace);
    c->deep_exit = lanes_min(c->deep_exit, (far - c->tolerance) * pace);
    c->sunk = lanes_min(c->sunk, lanes_min(far, near + closing));
    c->slabs[c->rows++] = (slab_lanes){axis, near, closing};
}

static inline bool misses(const clip *c) {
    return lanes_greatest(c->enter) > lanes_least(c->exit) || lanes_least(c->sunk) <= c->tolerance;
}

static void clip_faces(clip *c, vec front) {
    const difference *d = c->pair;
    static const basis unturned = {{{{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}}};
    const vec *own = d->shape.frame.turned ? d->shape.frame.axes.axis : unturned.axis, *fixed = unturned.axis;
    bool facet = d->target.corner_count > 0, turned_boxes = !facet && d->shape.frame.turned;
    if (turned_boxes)
        clip_along(c, side_by_side(fixed[0], fixed[1]));
    if (facet || d->dim == 3)
        clip_along(c, side_by_side(facet ? front : fixed[2], d->dim == 3 ? own[2] : front));
    clip_along(c, side_by_side(own[0], own[1]));
    c->face_rows = c->rows;
}

static void clip_edges(clip *c) {
    const core *box = &c->pair->shape, *target = &c->pair->target;
    vec axes[10];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        vec edge = target->corner_count ? vec_sub(target->corner[(i + 1) % 3], target->corner[i]) : vec_along(i, 1);
        for (int k = 0; k < 3; k++) {
            axes[count] = vec_cross(edge, box->frame.turned ? box->frame.axes.axis[k] : vec_along(k, 1));
            count += vec_reach(axes[count]) > 1e-100;
        }
    }
    for (int i = 0; i < count; i += 2) {
        vec_lanes two = side_by_side(axes[i], axes[i + (i + 1 < count)]);
        clip_along(c, lanes_scale(two, 1 / lanes_sqrt(lanes_inner(two, two))));
    }
}

// The slab that it is least deep in at t: the one that it touches.
static size_t shallowest(const clip *c, double t, double *depth) {
    ranking gaps = ranking_start();
    for (const slab_lanes *s = c->slabs; s < c->slabs + c->rows; s++)
        ranking_add(&gaps, -(s->depth + s->closing * t));
    *depth = -ranking_value(&gaps);
    return ranking_place(&gaps);
}

// The rule of smooth_seam, on depths that are known already.
static size_t past_seam(const clip *c, double t, size_t touched) {
    ranking flattest = ranking_start();
    for (const slab_lanes *s = c->slabs; s < c->slabs + c->face_rows; s++)
        ranking_add(&flattest,
                    lanes_select(s->depth + s->closing * t <= c->tolerance, -s->closing, lanes_of(-INFINITY)));
    double closing = c->slabs[touched / 2].closing[touched % 2] + 1e-9 * vec_reach(c->motion);
    return -ranking_value(&flattest) < closing ? ranking_place(&flattest) : touched;
}

// Whether the shape also heads into a face with another normal, and is no deeper than the tolerance behind it.
static bool has_other_face(const clip *c, double t, vec normal) {
    lane_mask found = {0, 0};
    for (const slab_lanes *s = c->slabs; s < c->slabs + c->face_rows; s++)
        found |= (s->depth + s->closing * t <= c->tolerance) & (s->closing > 0) &
                 (lanes_dot(&s->normal, normal) < SAME_FACE);
    return found[0] || found[1];
}

// A point where the two touch, with the shape at `position`.
static vec touching_point(const difference *d, vec position, vec normal) {
    const core *box = &d->shape;
    if (d->target.corner_count == 0 && !box->frame.turned)
        return vec_max(vec_min(vec_add(position, box->frame.position), d->target.half), vec_negate(d->target.half));
    // Most often a corner of one meets a face of the other.
    vec corner = core_support(&d->target, normal);
    vec within = frame_unturn(&box->frame, vec_sub(corner, vec_add(position, box->frame.position)));
    if (vec_reach(vec_max(vec_sub(vec_abs(within), box->half), vec_of(0, 0, 0))) <= difference_rounding(d, position))
        return corner;
    simplex s;
    touch nearest;
    simplex_init(&s, d, normal);
    gjk_cast(d, position, vec_of(0, 0, 0), INFINITY, 0, &s, &nearest);
    return nearest.point;
}

verdict sweep_box(const convex *box, const segment *path, const convex *target, double tolerance, double limit, int dim,
                  contact *out) {
    difference d;
    difference_init(&d, box, target, dim);
    clip c;
    c.pair = &d;
    vec start = difference_local(&d, path->from), front = vec_of(0, 0, 0);
    c.start = vec_add(start, d.shape.frame.position);
    c.motion = difference_unturn(&d, vec_sub(path->to, path->from));
    c.tolerance = greater(tolerance, 4 * difference_rounding(&d, start));
    c.enter = c.deep_enter = lanes_of(0);
    c.exit = lanes_of(limit);
    c.deep_exit = lanes_of(1);
    c.sunk = lanes_of(INFINITY);
    c.rows = 0;
    bool facet = target->kind == CONVEX_FACET;
    if (lesser(lesser(box->half.x, box->half.y), dim == 3 ? box->half.z : INFINITY) <= 2 * c.tolerance ||
        (facet && !core_flat_normal(&d.target, dim, &front)))
        return SWEEP_UNSURE;
    clip_faces(&c, front);
    if (dim == 3 && (facet || d.shape.frame.turned) && !misses(&c))
        clip_edges(&c);
    if (misses(&c))
        return SWEEP_MISS;

    double t = greater(lanes_greatest(c.enter), 0), depth;
    size_t touched = shallowest(&c, t, &depth), face = past_seam(&c, t, touched);
    if (lanes_greatest(c.deep_enter) >= lanes_least(c.deep_exit) || depth > c.tolerance)
        return SWEEP_UNSURE;
    vec normal = lanes_vec(&c.slabs[touched / 2].normal, touched % 2);
    vec position = vec_step(vec_step(start, c.motion, t), normal, depth);
    touch found = {t, 0, lanes_vec(&c.slabs[face / 2].normal, face % 2), touching_point(&d, position, normal)};
    difference_report(&d, &found, out);
    out->on_seam = has_other_face(&c, t, found.normal);
    return SWEEP_HIT;
}

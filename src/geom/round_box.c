// A sphere or capsule swept against a box, in the box's frame. A sphere, or a capsule along one of the box's axes,
// makes it a ray against a longer box with rounded edges.
#include "geom/closed.h"

typedef struct {
    vec start, motion; // Of the shape's middle.
    vec arm;           // From the middle to an end.
    vec half;          // Of the box, grown by the arm.
    double radius, tolerance;
} sweep;

ALWAYS_INLINE vec clamp_to_box(vec point, vec half, int dim) {
    return vec_of(clamped(point.x, -half.x, half.x), clamped(point.y, -half.y, half.y),
                  dim == 3 ? clamped(point.z, -half.z, half.z) : 0);
}

// Sliding along a face is too common to leave to the general routine.
ALWAYS_INLINE verdict miss_if_sliding(const sweep *s, int dim) {
    for (int i = 0; i < dim; i++) {
        double from = s->start.axis[i], to = from + s->motion.axis[i];
        double reach = s->half.axis[i] + s->radius - s->tolerance;
        if (lesser(from, to) >= reach || greater(from, to) <= -reach)
            return SWEEP_MISS;
    }
    return SWEEP_UNSURE;
}

// The squared distance to the box is a quadratic in t between the times at which the ray crosses the box's planes.
// Follows those pieces from `*t` until the distance falls to the radius.
ALWAYS_INLINE bool walk_to_edge(const sweep *s, const double *enter, const double *exit, double last, int dim,
                                double *t, vec *offset) {
    for (;;) {
        vec drift = vec_of(0, 0, 0);
        double next = INFINITY;
        for (int i = 0; i < dim; i++) {
            drift.axis[i] = s->motion.axis[i] * ((*t < enter[i]) | (*t >= exit[i]));
            double crossing[3] = {enter[i], exit[i], INFINITY};
            next = lesser(next, crossing[(*t >= enter[i]) + (*t >= exit[i])]);
        }
        double closing = -vec_dot(*offset, drift), excess = vec_dot(*offset, *offset) - s->radius * s->radius;
        if (closing <= 0)
            return false;
        double room = closing * closing - vec_dot(drift, drift) * excess;
        double step = room >= 0 ? greater(excess, 0) / (closing + sqrt(room)) : INFINITY;
        if (lesser(*t + step, next) > last)
            return false;
        if (*t + step <= next) {
            *t += step;
            *offset = vec_step(*offset, drift, step);
            return true;
        }
        *offset = vec_step(*offset, drift, next - *t);
        *t = next;
    }
}

// For a capsule at an angle to the box: `face` is where it enters the grown box, at t.
static verdict tilted_capsule(const sweep *s, const convex *box, int face, double t, double last, int dim,
                              contact *out) {
    vec middle = vec_step(s->start, s->motion, t);
    double side = copysign(1, middle.axis[face]);
    vec end = vec_step(middle, s->arm, -side * copysign(1, s->arm.axis[face]));
    vec point = clamp_to_box(end, box->half, dim), offset = vec_sub(end, point);
    if (offset.axis[(face + 1) % 3] == 0 && offset.axis[(face + 2) % 3] == 0 &&
        offset.axis[face] * side >= s->radius - s->tolerance) {
        *out = (contact){.t = t, .point = point, .normal = vec_along(face, side)};
        return judge_touch(offset, s->motion, t, s->radius, s->tolerance);
    }
    // The planes that hold the capsule's axis and an edge of the box rule out most of the rest.
    for (int i = dim == 2 ? 2 : 0; i < 3; i++) {
        vec across = vec_cross(s->arm, vec_along(i, 1));
        double from = vec_dot(middle, across), to = from + vec_dot(s->motion, across) * (last - t);
        double clear = greater(lesser(from, to), -greater(from, to)) - vec_dot(box->half, vec_abs(across));
        if (clear > 0 && clear * clear > s->radius * s->radius * vec_dot(across, across))
            return SWEEP_MISS;
    }
    return SWEEP_UNSURE;
}

ALWAYS_INLINE verdict sweep_local(const sweep *s, const convex *box, double limit, int dim, contact *out) {
    double enter[3], exit[3], grown[3], t = 0, last = limit;
    for (int i = 0; i < dim; i++) {
        // Finite even without motion, so that no product below is 0 times infinity.
        double speed = greater(fabs(s->motion.axis[i]), 1e-200), pace = 1 / speed;
        double along = s->start.axis[i] * copysign(1, s->motion.axis[i]), half = s->half.axis[i];
        enter[i] = (-half - along) * pace;
        exit[i] = (half - along) * pace;
        grown[i] = (-half - s->radius - along) * pace;
        t = greater(t, grown[i]);
        last = lesser(last, (half + s->radius - along) * pace);
    }
    if (t > last)
        return SWEEP_MISS;
    vec middle = vec_step(s->start, s->motion, t);
    if ((s->arm.x != 0) + (s->arm.y != 0) + (s->arm.z != 0) > 1) {
        int face = grown[1] > grown[0];
        return tilted_capsule(s, box, dim == 3 && grown[2] > grown[face] ? 2 : face, t, last, dim, out);
    }
    vec offset = vec_sub(middle, clamp_to_box(middle, s->half, dim));
    double square = vec_dot(offset, offset), distance = vec_reach(offset), shallow = s->radius - s->tolerance;
    if (square < shallow * shallow)
        return SWEEP_UNSURE;
    if ((offset.x != 0) + (offset.y != 0) + (offset.z != 0) > 1) {
        if (square > s->radius * s->radius && !walk_to_edge(s, enter, exit, last, dim, &t, &offset))
            return SWEEP_MISS;
        distance = vec_length(offset);
        if (near_seam(vec_reach(offset) / distance, s->radius, s->tolerance))
            return SWEEP_UNSURE;
        middle = vec_step(s->start, s->motion, t);
    }
    *out = (contact){.t = t, .point = clamp_to_box(middle, box->half, dim), .normal = vec_divide(offset, distance)};
    return judge_touch(offset, s->motion, t, s->radius, s->tolerance);
}

ALWAYS_INLINE verdict sweep_in(const convex *shape, const segment *path, const convex *box, double tolerance,
                               double limit, int dim, contact *out) {
    const frame *f = &box->frame;
    sweep s = {.arm = vec_scale(round_axis(shape), 0.5), .radius = shape->radius, .tolerance = tolerance};
    s.start = vec_add(vec_sub(path->from, f->position), vec_add(shape->corner[0], s.arm));
    s.motion = vec_sub(path->to, path->from);
    if (f->turned) {
        s.start = basis_unapply(&f->axes, s.start);
        s.motion = basis_unapply(&f->axes, s.motion);
        s.arm = basis_unapply(&f->axes, s.arm);
    }
    s.half = vec_add(box->half, vec_abs(s.arm));
    verdict v = sweep_local(&s, box, limit, dim, out);
    if (v != SWEEP_HIT)
        return v == SWEEP_MISS ? v : miss_if_sliding(&s, dim);
    out->point = vec_add(f->position, frame_turn(f, out->point));
    out->normal = frame_turn(f, out->normal);
    return SWEEP_HIT;
}

verdict sweep_round_box(const convex *shape, const segment *path, const convex *box, double tolerance, double limit,
                        int dim, contact *out) {
    return dim == 2 ? sweep_in(shape, path, box, tolerance, limit, 2, out)
                    : sweep_in(shape, path, box, tolerance, limit, 3, out);
}

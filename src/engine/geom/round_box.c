// A sphere or capsule swept against a box, in the box's frame. A sphere, or a capsule along one of the box's axes,
// makes it a ray against a longer box with rounded edges.
#include "engine/geom/closed.h"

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
ALWAYS_INLINE verdict miss_if_sliding(const sweep *s) {
    vec end = vec_add(s->start, s->motion);
    vec clear = vec_sub(vec_max(vec_min(s->start, end), vec_negate(vec_max(s->start, end))), s->half);
    return greater(clear.x, greater(clear.y, clear.z)) >= s->radius - s->tolerance ? SWEEP_MISS : SWEEP_UNSURE;
}

// When an offset that changes by `drift` has shrunk to the radius; infinite if it never does.
ALWAYS_INLINE double time_to_radius(vec offset, vec drift, double radius) {
    double closing = -vec_dot(offset, drift), excess = greater(vec_dot(offset, offset) - radius * radius, 0);
    double room = closing * closing - vec_dot(drift, drift) * excess;
    return lesser(closing, room) > 0 ? excess / (closing + sqrt(room)) : INFINITY;
}

// The squared distance to the box is a quadratic in t between the times at which the ray crosses the box's planes.
// Follows those pieces from t until the distance falls to the radius, and returns that time.
static double walk_round_corner(vec start, vec motion, vec half, double radius, double t) {
    vec enter, exit, point = vec_step(start, motion, t), offset = vec_sub(point, clamp_to_box(point, half, 3));
    for (int i = 0; i < 3; i++) {
        double pace = 1 / greater(fabs(motion.axis[i]), 1e-200), along = start.axis[i] * copysign(1, motion.axis[i]);
        enter.axis[i] = (-half.axis[i] - along) * pace;
        exit.axis[i] = (half.axis[i] - along) * pace;
    }
    while (t <= 1) {
        vec drift;
        double next = INFINITY;
        for (int i = 0; i < 3; i++) {
            int crossed = (t >= enter.axis[i]) + (t >= exit.axis[i]);
            drift.axis[i] = motion.axis[i] * (crossed != 1);
            next = lesser(next, (double[]){enter.axis[i], exit.axis[i], INFINITY}[crossed]);
        }
        double touch = t + time_to_radius(offset, drift, radius);
        if (touch <= next || vec_dot(offset, drift) >= 0)
            return touch;
        offset = vec_step(offset, drift, next - t);
        t = next;
    }
    return INFINITY;
}

// The touch on an edge or corner, for a ray that is beside two or three of the box's planes at t.
ALWAYS_INLINE double time_at_edge(const sweep *s, vec offset, double t, int dim) {
    if (dim == 2)
        return t + time_to_radius(offset, s->motion, s->radius);
    vec beside = vec_of(offset.x != 0, offset.y != 0, offset.z != 0);
    if (beside.x + beside.y + beside.z == 2) {
        vec drift = vec_of(s->motion.x * beside.x, s->motion.y * beside.y, s->motion.z * beside.z);
        t += time_to_radius(offset, drift, s->radius);
        if (t > 1)
            return t;
        vec beyond = vec_sub(vec_abs(vec_step(s->start, s->motion, t)), s->half);
        if (lesser(beyond.x, lesser(beyond.y, beyond.z)) <= 0)
            return t;
    }
    return walk_round_corner(s->start, s->motion, s->half, s->radius, t);
}

// For a capsule at an angle to the box, which is in the grown box from t to `last`.
static __attribute__((noinline)) verdict tilted_capsule(sweep s, vec half, double t, double last, int dim,
                                                        head_start *lead, contact *out) {
    vec middle = vec_step(s.start, s.motion, t), beyond = vec_sub(vec_abs(middle), s.half);
    int face = beyond.y > beyond.x;
    face = dim == 3 && beyond.z > beyond.axis[face] ? 2 : face;
    double side = copysign(1, middle.axis[face]);
    vec end = vec_step(middle, s.arm, -side * copysign(1, s.arm.axis[face]));
    vec point = clamp_to_box(end, half, dim), offset = vec_sub(end, point);
    double height = offset.axis[face] * side;
    if (fabs(offset.x) + fabs(offset.y) + fabs(offset.z) == height && height >= s.radius - s.tolerance) {
        *out = (contact){.t = t, .point = point, .normal = vec_along(face, side)};
        return judge_touch(offset, s.motion, t, s.radius, s.tolerance);
    }
    // The planes that hold the capsule's axis and an edge of the box rule out most of the rest.
    for (int i = dim == 2 ? 2 : 0; i < 3; i++) {
        vec across = vec_cross(s.arm, vec_along(i, 1));
        double from = vec_dot(middle, across), to = from + vec_dot(s.motion, across) * (last - t);
        double clear = greater(lesser(from, to), -greater(from, to)) - vec_dot(half, vec_abs(across));
        if (clear * fabs(clear) > s.radius * s.radius * vec_dot(across, across))
            return SWEEP_MISS;
    }
    *lead = (head_start){t, vec_step(offset, middle, 1e-3)};
    return SWEEP_UNSURE;
}

ALWAYS_INLINE verdict sweep_local(const sweep *s, const convex *box, double limit, int dim, head_start *lead,
                                  contact *out) {
    double t = 0, last = limit;
    for (int i = 0; i < dim; i++) {
        // Finite even without motion, so that no product below is 0 times infinity.
        double pace = 1 / (s->motion.axis[i] + copysign(1e-200, s->motion.axis[i]));
        double reach = copysign(s->half.axis[i] + s->radius, s->motion.axis[i]);
        t = greater(t, (-reach - s->start.axis[i]) * pace);
        last = lesser(last, (reach - s->start.axis[i]) * pace);
    }
    if (t > last)
        return SWEEP_MISS;
    vec arm = vec_abs(s->arm);
    if (arm.x * arm.y + (dim == 3 ? (arm.x + arm.y) * arm.z : 0) > 0)
        return tilted_capsule(*s, box->half, t, last, dim, lead, out);

    vec middle = vec_step(s->start, s->motion, t), offset = vec_sub(middle, clamp_to_box(middle, s->half, dim));
    double square = vec_dot(offset, offset), distance = vec_reach(offset), shallow = s->radius - s->tolerance;
    if (square < shallow * shallow)
        return SWEEP_UNSURE;
    if (square > distance * distance) {
        if (square > s->radius * s->radius && (t = time_at_edge(s, offset, t, dim)) > last)
            return SWEEP_MISS;
        middle = vec_step(s->start, s->motion, t);
        offset = vec_sub(middle, clamp_to_box(middle, s->half, dim));
        distance = vec_length(offset);
        if (vec_reach(offset) >= distance - 2 * s->tolerance)
            return SWEEP_UNSURE; // Perhaps a seam.
    }
    *out = (contact){.t = t, .point = clamp_to_box(middle, box->half, dim), .normal = vec_divide(offset, distance)};
    return judge_touch(offset, s->motion, t, s->radius, s->tolerance);
}

ALWAYS_INLINE vec flattened(vec a, int dim) {
    return vec_of(a.x, a.y, dim == 3 ? a.z : 0);
}

ALWAYS_INLINE verdict sweep_in(const convex *shape, const segment *path, const convex *box, double tolerance,
                               double limit, int dim, head_start *lead, contact *out) {
    const frame *f = &box->frame;
    vec arm = vec_scale(round_axis(shape), 0.5), motion = vec_sub(path->to, path->from);
    vec start = vec_add(vec_sub(path->from, f->position), vec_add(shape->corner[0], arm));
    if (f->turned) {
        start = basis_unapply(&f->axes, start);
        motion = basis_unapply(&f->axes, motion);
        arm = basis_unapply(&f->axes, arm);
    }
    sweep s = {flattened(start, dim), flattened(motion, dim),
               flattened(arm, dim),   flattened(vec_add(box->half, vec_abs(arm)), dim),
               shape->radius,         tolerance};
    verdict v = sweep_local(&s, box, limit, dim, lead, out);
    if (v != SWEEP_HIT)
        return v == SWEEP_MISS ? v : miss_if_sliding(&s);
    out->point = vec_add(f->position, frame_turn(f, out->point));
    if (f->turned)
        out->normal = basis_apply(&f->axes, out->normal);
    return SWEEP_HIT;
}

verdict sweep_round_box(const convex *shape, const segment *path, const convex *box, double tolerance, double limit,
                        int dim, head_start *lead, contact *out) {
    return dim == 2 ? sweep_in(shape, path, box, tolerance, limit, 2, lead, out)
                    : sweep_in(shape, path, box, tolerance, limit, 3, lead, out);
}

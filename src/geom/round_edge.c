// A sphere or capsule swept against a triangle, a segment or another of its kind. Apart from a triangle's face, the
// first touch is between an end and an edge, a corner and the axis, or the axis and an edge.
#include "geom/closed.h"

typedef struct {
    vec start, axis, motion; // Of the shape, from its first end. The target's first corner is the origin.
    double radius;
    bool has_axis;
    double from, to; // The times between which a touch is possible. `to` falls with each one found.
    double limit;    // It only ever makes the whole a miss: which features are tried must not depend on it.
    bool found, unsure;
    vec offset, point; // The touch: from the target's core to the shape's, and on the target's.
} search;

// Whether a plane keeps the two a radius apart throughout. Along its normal, which is of any length, the shape's
// first end starts `height` above the target.
static inline bool apart(const search *s, vec normal, double height) {
    double speed = vec_dot(s->motion, normal), first = height + speed * s->from, last = height + speed * s->to;
    double clear = greater(lesser(first, last), -greater(first, last));
    return clear > 0 && clear * clear > s->radius * s->radius * vec_dot(normal, normal);
}

// Rounding takes over the cross product of two directions that are this close to parallel.
static inline bool is_sound(vec cross, vec a, vec b) {
    return vec_dot(cross, cross) > 1e-8 * vec_dot(a, a) * vec_dot(b, b);
}

// A point at `start` moves against the capsule from the origin to `axis`. True if that is the first touch so far.
static inline bool meets_capsule(search *s, vec start, vec motion, vec axis, entry *in) {
    if (!enter_capsule(start, motion, axis, s->radius, in) || in->t > s->to)
        return false;
    if (in->t <= 0) {
        vec offset = offset_from_segment(start, axis);
        s->unsure |= vec_dot(offset, motion) < 0 || vec_dot(offset, offset) <= s->radius * s->radius;
        return false;
    }
    s->to = in->t;
    s->found = true;
    return true;
}

static void try_ends(search *s, vec corner, vec edge) {
    vec across = vec_cross(s->motion, edge);
    bool sound = is_sound(across, s->motion, edge);
    double miss = s->radius * s->radius * vec_dot(across, across);
    for (int i = 0; i <= s->has_axis; i++) {
        vec end = vec_step(s->start, s->axis, i), start = vec_sub(end, corner);
        double height = vec_dot(start, across);
        entry in;
        if (!(sound && height * height > miss) && meets_capsule(s, start, s->motion, edge, &in)) {
            s->offset = in.offset;
            s->point = vec_sub(vec_step(end, s->motion, in.t), in.offset);
        }
    }
}

static void try_corner(search *s, vec corner) {
    vec start = vec_sub(corner, s->start), across = vec_cross(s->motion, s->axis);
    double height = vec_dot(start, across);
    entry in;
    if (height * height > s->radius * s->radius * vec_dot(across, across) && is_sound(across, s->motion, s->axis))
        return;
    if (meets_capsule(s, start, vec_negate(s->motion), s->axis, &in)) {
        s->offset = vec_negate(in.offset);
        s->point = corner;
    }
}

// The axis against an edge, as lines. True if that settles the edge, so that its ends need no test.
static bool try_crossing(search *s, vec corner, vec edge) {
    vec normal = vec_cross(s->axis, edge), start = vec_sub(s->start, corner);
    double square = vec_dot(normal, normal);
    if (!is_sound(normal, s->axis, edge)) {
        // Parallel ones meet first at an end; nearly parallel ones may not.
        s->unsure |= square > 1e-24 * vec_dot(s->axis, s->axis) * vec_dot(edge, edge);
        return false;
    }
    double height = vec_dot(start, normal);
    if (apart(s, normal, height))
        return true;
    double side = copysign(1, height), length = sqrt(square), gap = fabs(height) - s->radius * length;
    double t = gap > 0 ? gap / fabs(vec_dot(s->motion, normal)) : 0;
    vec moment = vec_cross(normal, vec_step(start, s->motion, t));
    double on_edge = -vec_dot(moment, s->axis), on_axis = -vec_dot(moment, edge);
    if (!(lesser(on_edge, on_axis) >= 0 && greater(on_edge, on_axis) <= square))
        return false;
    s->unsure |= gap <= 0;
    if (t <= s->to) {
        s->to = t;
        s->found = true;
        s->offset = vec_scale(normal, side * s->radius / length);
        s->point = vec_step(corner, edge, on_edge / square);
    }
    return true;
}

static inline bool search_init(search *s, const convex *shape, const segment *path, const convex *target,
                               double limit) {
    s->start = vec_add(vec_sub(path->from, target->corner[0]), shape->corner[0]);
    s->axis = round_axis(shape);
    s->motion = vec_sub(path->to, path->from);
    s->radius = shape->radius + target->radius;
    s->has_axis = vec_reach(s->axis) > 0;
    s->from = 0;
    s->to = 1;
    s->limit = limit;
    s->found = s->unsure = false;
    return vec_reach(s->motion) > 1e-100;
}

// `face` is the unit normal of a face that the touch may be a seam of, or zero.
static inline verdict conclude(const search *s, const convex *target, vec face, double tolerance, contact *out) {
    if (s->unsure || !s->found)
        return s->unsure ? SWEEP_UNSURE : SWEEP_MISS;
    vec normal = vec_divide(s->offset, vec_length(s->offset));
    double cosine = vec_dot(normal, face);
    if (near_seam(cosine, s->radius, tolerance)) {
        face = cosine > 0 ? face : vec_negate(face);
        if (vec_reach(vec_sub(normal, face)) > 1e-10)
            return SWEEP_UNSURE;
        normal = face;
    }
    vec point = vec_add(target->corner[0], vec_step(s->point, normal, target->radius));
    *out = (contact){.t = s->to, .point = point, .normal = normal};
    return judge_touch(s->offset, s->motion, s->to, s->radius, tolerance);
}

verdict sweep_round_round(const convex *shape, const segment *path, const convex *target, double tolerance,
                          double limit, int dim, contact *out) {
    search s;
    vec origin = vec_of(0, 0, 0), edge = round_axis(target), face = origin;
    if (!search_init(&s, shape, path, target, limit))
        return SWEEP_UNSURE;
    bool has_edge = vec_reach(edge) > 0;
    if (dim == 2 && has_edge) {
        face = vec_unit(vec_right(edge));
        double first = vec_dot(s.start, face), second = first + vec_dot(s.axis, face), speed = vec_dot(s.motion, face);
        if (greater(lesser(first, second) + lesser(speed, 0), -greater(first, second) - greater(speed, 0)) >=
            s.radius - tolerance)
            return SWEEP_MISS;
    }
    if (!(s.has_axis && has_edge && try_crossing(&s, origin, edge))) {
        if (has_edge || !s.has_axis)
            try_ends(&s, origin, edge);
        for (int i = 0; s.has_axis && i <= has_edge; i++)
            try_corner(&s, vec_scale(edge, i));
    }
    verdict v = conclude(&s, target, face, tolerance, out);
    if (v == SWEEP_HIT && dim == 2 && s.has_axis) {
        // In 2D the shape's side is a face too.
        double slant = fabs(vec_dot(out->normal, vec_unit(s.axis)));
        if (slant > 1e-10 && s.radius * slant * slant <= 4 * tolerance)
            return SWEEP_UNSURE;
    }
    return v;
}

typedef struct {
    vec corner[3], edge[3];
    vec normal;    // Of length 1, towards the side that the shape starts on.
    vec beyond[3]; // In the plane, pointing out of each edge, and as long as it.
} triangle_frame;

static inline bool is_over(const triangle_frame *f, vec point) {
    return greater(greater(vec_dot(point, f->beyond[0]), vec_dot(vec_sub(point, f->corner[1]), f->beyond[1])),
                   vec_dot(point, f->beyond[2])) <= 0;
}

// For a shape that starts within its radius of the plane: whether it is that near to the face itself.
static bool starts_on_face(const search *s, const triangle_frame *f, double first, double second) {
    return (fabs(first) <= s->radius && is_over(f, s->start)) ||
           (fabs(second) <= s->radius && is_over(f, vec_add(s->start, s->axis))) ||
           (first * second < 0 && is_over(f, vec_step(s->start, s->axis, first / (first - second))));
}

static void try_rim(search *s, const triangle_frame *f) {
    unsigned edges = 0, corners = 0;
    for (int i = 0; i < 3; i++) {
        double start = vec_dot(vec_sub(s->start, f->corner[i]), f->beyond[i]), axis = vec_dot(s->axis, f->beyond[i]);
        double speed = vec_dot(s->motion, f->beyond[i]), first = speed * s->from, last = speed * s->to;
        double clear = start + lesser(axis, 0) + lesser(first, speed * lesser(s->to, s->limit));
        if (clear * fabs(clear) > s->radius * s->radius * vec_dot(f->edge[i], f->edge[i]))
            return;
        // Only an edge that some of the axis gets beyond can be touched.
        edges |= (unsigned)(start + greater(axis, 0) + greater(first, last) > -1e-9 * (fabs(start) + fabs(last))) << i;
    }
    for (int i = 0; i < 3; i++) {
        if ((edges >> i & 1) && !(s->has_axis && try_crossing(s, f->corner[i], f->edge[i]))) {
            try_ends(s, f->corner[i], f->edge[i]);
            corners |= 1u << i | 1u << (i + 1) % 3;
        }
    }
    for (int i = 0; s->has_axis && i < 3; i++)
        if (corners >> i & 1)
            try_corner(s, f->corner[i]);
}

verdict sweep_round_triangle(const convex *shape, const segment *path, const convex *triangle, double tolerance,
                             double limit, contact *out) {
    search s;
    if (!search_init(&s, shape, path, triangle, limit))
        return SWEEP_UNSURE;
    vec b = vec_sub(triangle->corner[1], triangle->corner[0]), c = vec_sub(triangle->corner[2], triangle->corner[0]);
    vec normal = vec_cross(b, c);
    double area = vec_length(normal), size = vec_reach(vec_max(vec_abs(b), vec_abs(c)));
    if (!(size * size * size < 1e11 * tolerance * area))
        return SWEEP_UNSURE; // The rounding of a sliver's normal would show at its far end.

    // Heights over the plane on the side of the start, at first times the area.
    double first = vec_dot(s.start, normal), second = first + vec_dot(s.axis, normal);
    double side = copysign(1, first + second), closing = -vec_dot(s.motion, normal) * side;
    double low = lesser(first * side, second * side), high = greater(first * side, second * side);
    if (low - greater(closing, 0) >= (s.radius - tolerance) * area ||
        low - greater(closing, 0) * limit > s.radius * area)
        return SWEEP_MISS;
    double pace = 1 / (fabs(closing) + 1e-200), inverse = 1 / area;
    s.from = greater(0, (low - s.radius * area) * pace);
    s.to = lesser(1, (s.radius * area + (closing > 0 ? high : -low)) * pace + 1e-9);

    normal = vec_scale(normal, inverse);
    triangle_frame f = {.corner = {vec_of(0, 0, 0), b, c}, .edge = {b, vec_sub(c, b), vec_negate(c)}};
    f.normal = vec_step(vec_of(0, 0, 0), normal, side);
    for (int i = 0; i < 3; i++)
        f.beyond[i] = vec_cross(f.edge[i], normal);
    if (low >= (s.radius - tolerance) * area) {
        vec end = vec_step(vec_step(s.start, s.axis, second * side < first * side), s.motion, s.from);
        if (is_over(&f, end)) {
            vec offset = vec_scale(f.normal, vec_dot(end, f.normal));
            *out =
                (contact){.t = s.from, .point = vec_add(triangle->corner[0], vec_sub(end, offset)), .normal = f.normal};
            return judge_touch(offset, s.motion, s.from, s.radius, tolerance);
        }
    }
    if (s.from == 0 && starts_on_face(&s, &f, first * inverse, second * inverse))
        return SWEEP_UNSURE;
    try_rim(&s, &f);
    return conclude(&s, triangle, f.normal, tolerance, out);
}

#include "engine/move/round_gap.h"

// In radii. The normal comes from a difference of points on the target, and its rounding grows with their size. Up to
// this size it moves the far end of the target by under 1e-7 radii.
#define LARGEST_TARGET 1e4
// The same for a triangle's own normal, which is inexact where its area is a smaller share of its size squared.
#define THINNEST_TRIANGLE 1e-5
// In radii: cores that are nearer than this give no reliable direction.
#define LEAST_DISTANCE 1e-3
// In radii: a gap that counts as the touch. The protocol allows a sweep ten times as much.
#define TOUCHING 1e-7
// A step towards the depth that makes a hit aims this much past it, or rounding might keep it from ever arriving.
#define PAST_DEPTH 1.01
// A path that grazes halves its distance from the touch at each step, and every other path is far quicker.
#define MAX_STEPS 32

void round_pair_init(round_pair *pair, const convex *shape, const convex *target, double tolerance, int dim) {
    bool triangle = target->kind == CONVEX_FACET && dim == 3;
    pair->kind = PAIR_OTHER;
    pair->radius = shape->radius + target->radius;
    if (shape->radius <= 2 * tolerance || !(triangle || target->radius > 0))
        return;
    pair->target_radius = target->radius;
    pair->origin = target->corner[0];
    pair->first_end = shape->corner[0];
    pair->axis = round_axis(shape);
    vec b = round_axis(target), c = triangle ? vec_sub(target->corner[2], pair->origin) : b;
    pair->corner[0] = vec_of(0, 0, 0);
    pair->corner[1] = b;
    pair->corner[2] = c;
    double size = greater(vec_reach(b), vec_reach(c));
    if (greater(size, vec_reach(pair->axis)) > LARGEST_TARGET * pair->radius)
        return;
    if (!triangle) {
        // In 2D the sides of capsules are faces that can make seams, which the general routine knows about.
        pair->kind = dim == 3 ? PAIR_SEGMENT : PAIR_OTHER;
        return;
    }
    vec front = vec_cross(b, c);
    double area = vec_length(front);
    if (!(area > THINNEST_TRIANGLE * size * size))
        return;
    pair->kind = PAIR_TRIANGLE;
    pair->normal = vec_divide(front, area);
    pair->beyond[0] = vec_cross(b, pair->normal);
    pair->beyond[2] = vec_cross(pair->normal, c);
    pair->beyond[1] = vec_negate(vec_add(pair->beyond[0], pair->beyond[2]));
}

// The nearest points of the axis and a core.
typedef struct {
    vec offset; // From the core to the axis.
    vec point;  // On the core.
    double square;
} nearest_points;

// The axis runs from `start`, and the edge from `corner`.
static inline void try_edge(vec start, vec axis, vec corner, vec edge, nearest_points *best) {
    // The least term keeps a sphere's axis, of length zero, from dividing by zero.
    const double least = 1e-300;
    vec apart = vec_sub(start, corner);
    double aa = vec_dot(axis, axis) + least, ee = vec_dot(edge, edge) + least, ae = vec_dot(axis, edge);
    double on_axis = vec_dot(axis, apart), on_edge = vec_dot(edge, apart);
    // Where the two are parallel this is any point of the axis, which the next two lines then correct.
    double s = clamped((ae * on_edge - ee * on_axis) / (fabs(aa * ee - ae * ae) + least), 0, 1);
    double t = clamped((ae * s + on_edge) / ee, 0, 1);
    s = clamped((ae * t - on_axis) / aa, 0, 1);
    vec point = vec_step(corner, edge, t), offset = vec_sub(vec_step(start, axis, s), point);
    double square = vec_dot(offset, offset);
    if (square < best->square)
        *best = (nearest_points){offset, point, square};
}

static inline double gap_between(const round_pair *pair, const nearest_points *found, contact *out) {
    double distance = sqrt(found->square);
    if (!(distance > LEAST_DISTANCE * pair->radius && distance < INFINITY))
        return NAN;
    out->normal = vec_divide(found->offset, distance);
    out->point = vec_add(pair->origin, vec_step(found->point, out->normal, pair->target_radius));
    return distance - pair->radius;
}

// How far a vector reaches out of each edge, times the edge's length.
static inline vec beyond_edges(const round_pair *pair, vec v) {
    return vec_of(vec_dot(pair->beyond[0], v), vec_dot(pair->beyond[1], v), vec_dot(pair->beyond[2], v));
}

static inline double gap_to_triangle(const round_pair *pair, vec start, contact *out) {
    double first = vec_dot(start, pair->normal), along = vec_dot(pair->axis, pair->normal), second = first + along;
    vec outside = beyond_edges(pair, start), spread = beyond_edges(pair, pair->axis);
    outside.y -= vec_dot(pair->beyond[1], pair->corner[1]);
    // The place on the axis that is nearest to the plane. If that is over the face, it is the nearest of all.
    bool crosses = first * second <= 0;
    double share = crosses ? first / (-along + (along == 0)) : fabs(second) <= fabs(first);
    vec there = vec_step(outside, spread, share);
    if (greater(there.x, greater(there.y, there.z)) <= 0) {
        double height = first + along * share;
        if (crosses || fabs(height) <= LEAST_DISTANCE * pair->radius)
            return NAN;
        out->normal = height > 0 ? pair->normal : vec_negate(pair->normal);
        out->point = vec_add(pair->origin, vec_step(vec_step(start, pair->axis, share), pair->normal, -height));
        return fabs(height) - pair->radius;
    }
    // Otherwise it is on an edge that some of the axis lies outside of.
    nearest_points best = {.square = INFINITY};
    for (int i = 0; i < 3; i++)
        if (outside.axis[i] + greater(spread.axis[i], 0) > 0)
            try_edge(start, pair->axis, pair->corner[i], vec_sub(pair->corner[i == 2 ? 0 : i + 1], pair->corner[i]),
                     &best);
    return gap_between(pair, &best, out);
}

// `start` is the first end of the axis. Sets the point and the normal.
static double gap_from(const round_pair *pair, vec start, contact *out) {
    if (pair->kind == PAIR_TRIANGLE)
        return gap_to_triangle(pair, start, out);
    nearest_points best = {.square = INFINITY};
    try_edge(start, pair->axis, pair->corner[0], pair->corner[1], &best);
    return gap_between(pair, &best, out);
}

static vec axis_start(const round_pair *pair, vec position) {
    return vec_add(vec_sub(position, pair->origin), pair->first_end);
}

double round_pair_gap(const round_pair *pair, vec position, contact *out) {
    double gap = gap_from(pair, axis_start(pair, position), out);
    out->t = 0;
    out->inside = gap < 0;
    out->depth = gap < 0 ? -gap : 0;
    return gap;
}

// A seam is not a wall: an edge that is met within the tolerance of the face's plane gets the face's normal.
static vec smoothed_normal(const round_pair *pair, vec start, vec motion, vec normal, double tolerance) {
    vec face = vec_dot(pair->normal, motion) < 0 ? pair->normal : vec_negate(pair->normal);
    double closing = -vec_dot(face, motion), lowest = vec_dot(start, face) + lesser(vec_dot(pair->axis, face), 0);
    // A face that is the touch but for rounding wins too: its normal is the more exact.
    bool gentler = closing > 0 && closing < -vec_dot(normal, motion) + 1e-9 * vec_reach(motion);
    return gentler && pair->radius - lowest <= tolerance ? face : normal;
}

verdict round_pair_sweep(const round_pair *pair, const segment *path, const contact *start, double gap,
                         double tolerance, double limit, contact *out) {
    if (gap < -tolerance) {
        *out = *start;
        return SWEEP_HIT;
    }
    vec from = axis_start(pair, path->from), motion = vec_sub(path->to, path->from);
    contact now = *start;
    bool touched = false;
    double t = 0;
    for (int step = 0; step < MAX_STEPS && !isnan(gap); step++) {
        // The target lies behind the plane through its nearest point.
        double closing = -vec_dot(now.normal, motion);
        if (gap < -tolerance)
            return touched ? SWEEP_HIT : SWEEP_UNSURE;
        if (gap - closing * (1 - t) >= -tolerance)
            return SWEEP_MISS;
        if (!touched && gap <= TOUCHING * pair->radius) {
            touched = true;
            *out = (contact){.t = t + greater(gap, 0) / closing, .point = now.point, .normal = now.normal};
            if (pair->kind == PAIR_TRIANGLE)
                out->normal = smoothed_normal(pair, vec_step(from, motion, out->t), motion, now.normal, tolerance);
        }
        // It sinks at least as far into the target as into that one point.
        if (touched &&
            passes_within(vec_scale(now.normal, pair->radius + gap), motion, 1 - t, pair->radius - tolerance))
            return SWEEP_HIT;
        t = lesser(1, t + (touched ? gap + PAST_DEPTH * tolerance : gap) / closing);
        if (!touched && t > limit)
            return SWEEP_MISS;
        gap = gap_from(pair, vec_step(from, motion, t), &now);
    }
    return SWEEP_UNSURE;
}

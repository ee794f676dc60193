// Where a line enters a ball or a capsule. Rays and sweeps share these.
#pragma once

#include "engine/geom/vec.h"

typedef struct {
    double t;
    vec offset; // From the nearest point of the centre or axis to the line at t: the normal times the radius.
} entry;

// The line is start + motion * t, for any t, and the ball is at the origin. The motion is not zero.
static inline bool cross_ball(vec start, vec motion, double radius, entry ends[2]) {
    // Measured from the nearest approach, since the textbook quadratic loses a small ball that is far away.
    double inverse = 1 / vec_dot(motion, motion), t = -vec_dot(start, motion) * inverse;
    vec nearest = vec_step(start, motion, t);
    double room = radius * radius - vec_dot(nearest, nearest);
    if (!(room >= 0))
        return false;
    double half = sqrt(room * inverse);
    ends[0] = (entry){t - half, vec_step(nearest, motion, -half)};
    ends[1] = (entry){t + half, vec_step(nearest, motion, half)};
    return true;
}

static inline bool enter_ball(vec start, vec motion, double radius, entry *out) {
    entry ends[2];
    if (!cross_ball(start, motion, radius, ends))
        return false;
    *out = ends[0];
    return true;
}

// The same for the capsule from the origin to `axis`, which may be zero.
static inline bool enter_capsule(vec start, vec motion, vec axis, double radius, entry *out) {
    double square = vec_dot(axis, axis);
    if (square < 1e-200)
        return enter_ball(start, motion, radius, out);
    double along = vec_dot(start, axis) / square, speed = vec_dot(motion, axis) / square;
    vec start_across = vec_step(start, axis, -along), motion_across = vec_step(motion, axis, -speed);
    bool far_end = speed < 0;
    if (vec_dot(motion_across, motion_across) > 1e-30 * vec_dot(motion, motion)) {
        if (!enter_ball(start_across, motion_across, radius, out))
            return false;
        along += speed * out->t;
        if (along >= 0 && along <= 1)
            return true;
        far_end = along > 1;
    }
    return enter_ball(far_end ? vec_sub(start, axis) : start, motion, radius, out);
}

// From the nearest point of the segment from the origin to `axis`, to the point.
static inline vec offset_from_segment(vec point, vec axis) {
    return vec_step(point, axis, -clamped(vec_dot(point, axis) / (vec_dot(axis, axis) + 1e-300), 0, 1));
}

// Whether a point that stands at `offset` from the origin, heading towards it, comes within `reach` in the time given.
static inline bool passes_within(vec offset, vec motion, double time, double reach) {
    double closing = -vec_dot(offset, motion), square = vec_dot(motion, motion);
    double excess = vec_dot(offset, offset) - reach * reach;
    double run = lesser(closing, time * square); // The time of the nearest approach, times the square.
    return excess * square < run * (2 * closing - run);
}

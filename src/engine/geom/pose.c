#include "engine/geom/pose.h"

#include <float.h>

#include "engine/geom/exact.h"

// What the double M_PI_2 lacks of a quarter turn.
#define QUARTER_TURN_REST 6.123233995736766e-17

// Taylor's series, for up to an eighth of a turn, where the first term left out is below 1e-19.
static double small_sine(double x) {
    double s = x * x, tail = 1 / 355687428096000.0;
    tail = tail * s - 1 / 1307674368000.0;
    tail = tail * s + 1 / 6227020800.0;
    tail = tail * s - 1 / 39916800.0;
    tail = tail * s + 1 / 362880.0;
    tail = tail * s - 1 / 5040.0;
    tail = tail * s + 1 / 120.0;
    tail = tail * s - 1 / 6.0;
    return x + x * s * tail;
}

static double small_cosine(double x) {
    double s = x * x, tail = -1 / 6402373705728000.0;
    tail = tail * s + 1 / 20922789888000.0;
    tail = tail * s - 1 / 87178291200.0;
    tail = tail * s + 1 / 479001600.0;
    tail = tail * s - 1 / 3628800.0;
    tail = tail * s + 1 / 40320.0;
    tail = tail * s - 1 / 720.0;
    tail = tail * s + 1 / 24.0;
    return 1 - (s / 2 - s * s * tail);
}

rotation rotation_from_angle(double radians) {
    double angle = fabs(radians) < 1e14 ? radians : fmod(radians, 2 * M_PI);
    long long quarters = (long long)(angle * M_2_PI + copysign(0.5, angle));
    wide whole = exact_product((double)quarters, M_PI_2);
    // No double is a quarter turn, but whoever sends the nearest one means it: tiles turned so stay flush.
    bool square = angle == whole.high && fabs(angle) < 100;
    double rest = square ? 0 : angle - whole.high - whole.low - (double)quarters * QUARTER_TURN_REST;
    double sine = small_sine(rest), cosine = small_cosine(rest);
    switch (quarters & 3) {
    case 0:
        return (rotation){radians, 0, sine, cosine};
    case 1:
        return (rotation){radians, 0, cosine, 0 - sine};
    case 2:
        return (rotation){radians, 0, 0 - sine, 0 - cosine};
    default:
        return (rotation){radians, 0, 0 - cosine, sine};
    }
}

static double quaternion_dot(rotation a, rotation b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

static rotation quaternion_divide(rotation q, double by) {
    return (rotation){q.x / by, q.y / by, q.z / by, q.w / by};
}

bool rotation_from_quaternion(double x, double y, double z, double w, rotation *out) {
    rotation q = {x, y, z, w};
    double square = quaternion_dot(q, q);
    if (!(square > 1e-200 && square < 1e200)) {
        double reach = greater(vec_reach(vec_of(x, y, z)), fabs(w));
        if (reach == 0)
            return false;
        q = quaternion_divide(q, reach);
        square = quaternion_dot(q, q);
    }
    // Dividing leaves the square within this of 1, so a result is never divided again.
    *out = fabs(square - 1) <= 6 * DBL_EPSILON ? q : quaternion_divide(q, sqrt(square));
    return true;
}

static double shorter_arc(double from, double to) {
    double arc = remainder(remainder(to, 2 * M_PI) - remainder(from, 2 * M_PI), 2 * M_PI);
    double rounding = lesser(4 * DBL_EPSILON * (fabs(from) + fabs(to)), 1e-9);
    return arc <= rounding - M_PI ? arc + 2 * M_PI : arc;
}

rotation rotation_between(rotation a, rotation b, double t, int dim) {
    if (t == 0 || (a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w))
        return a;
    if (dim == 2)
        return rotation_from_angle(a.x + shorter_arc(a.x, b.x) * t);
    double keep = 1 - t, take = quaternion_dot(a, b) < 0 ? -t : t;
    rotation mixed = a;
    rotation_from_quaternion(a.x * keep + b.x * take, a.y * keep + b.y * take, a.z * keep + b.z * take,
                             a.w * keep + b.w * take, &mixed);
    return mixed;
}

basis rotation_basis(rotation r, int dim) {
    if (dim == 2)
        return (basis){{vec_of(r.w, r.z, 0), vec_of(0 - r.z, r.w, 0), vec_of(0, 0, 1)}};
    // Dividing by the square makes quarter turns exact, and leaves the axis of a turn about x, y or z as it was.
    double xx = r.x * r.x, yy = r.y * r.y, zz = r.z * r.z, half = quaternion_dot(r, r) / 2;
    double xy = r.x * r.y, xz = r.x * r.z, yz = r.y * r.z, wx = r.w * r.x, wy = r.w * r.y, wz = r.w * r.z;
    return (basis){{vec_divide(vec_of(half - (yy + zz), xy + wz, xz - wy), half),
                    vec_divide(vec_of(xy - wz, half - (xx + zz), yz + wx), half),
                    vec_divide(vec_of(xz + wy, yz - wx, half - (xx + yy)), half)}};
}

void frame_compose(frame *out, const frame *outer, const frame *inner) {
    frame both = {.position = frame_to_world(outer, inner->position),
                  .scale = outer->scale * inner->scale,
                  .turned = outer->turned || inner->turned};
    if (inner->turned) {
        for (int i = 0; i < 3; i++)
            both.axes.axis[i] = frame_turn(outer, inner->axes.axis[i]);
    } else if (outer->turned) {
        both.axes = outer->axes;
    }
    *out = both;
}

bounds frame_bounds(const frame *f, bounds local) {
    if (!f->turned)
        return (bounds){frame_to_world(f, local.low), frame_to_world(f, local.high)};
    // Summed in the order of frame_to_world, so that its rounding cannot take a point outside.
    vec low = vec_of(0, 0, 0), high = low;
    for (int i = 0; i < 3; i++) {
        vec a = vec_scale(f->axes.axis[i], local.low.axis[i] * f->scale);
        vec b = vec_scale(f->axes.axis[i], local.high.axis[i] * f->scale);
        low = vec_add(low, vec_min(a, b));
        high = vec_add(high, vec_max(a, b));
    }
    return (bounds){vec_add(f->position, low), vec_add(f->position, high)};
}

// What a walk looks for, in float32: a box carried along a segment, or the surroundings of a point. A probe is padded
// by more than its arithmetic can err, so it may meet a box that the true query misses, but never the other way.
#pragma once

#include <math.h>

#include "engine/tree/node.h"

// A ray is a path whose box has no size, which makes for a quicker test of triangles.
typedef enum { PROBE_PATH, PROBE_RAY, PROBE_DISTANCE } probe_kind;

// By axis, the offsets in a node of the planes that a probe meets first and last.
typedef struct {
    uint8_t first[4], last[4];
} probe_sides;

// A path meets a box from key = plane * scale + enter to plane * scale + leave, a fraction of the segment.
// For a distance, the point lies between `enter` and `leave`, and the key is the square of the gap times `scale`.
typedef struct {
    float4 scale, enter, leave;
    probe_sides sides;
} probe;

// Bit i of `backwards` is set where the probe moves down axis i.
static inline probe_sides probe_sides_of(unsigned backwards) {
#define PLANES(axis, high) (offsetof(tree_node, planes) + (2 * (axis) + (high)) * sizeof(float[TREE_WIDTH]))
#define FIRST(bits)                                                                                                    \
    { PLANES(0, (bits)&1), PLANES(1, (bits) >> 1 & 1), PLANES(2, (bits) >> 2 & 1) }
#define SIDES(bits)                                                                                                    \
    { FIRST(bits), FIRST(7 - (bits)) }
    static const probe_sides table[8] = {SIDES(0), SIDES(1), SIDES(2), SIDES(3),
                                         SIDES(4), SIDES(5), SIDES(6), SIDES(7)};
#undef SIDES
#undef FIRST
#undef PLANES
    return table[backwards];
}

static inline bool probe_goes_backwards(const probe *p, int axis) {
    return p->sides.first[axis] > p->sides.last[axis];
}

// Past this, float32 cannot follow, and a probe meets everything. Only a tiny `scale` of a body leads here.
#define PROBE_RANGE 1e24f

static inline float4 probe_padding(float4 magnitude) {
    // The second term is for float64's own error, which goes by the largest coordinate on any axis.
    return magnitude * 0x1p-20f + (float4_sum3(magnitude) * 0x1p-40f + 1e-20f);
}

static inline bool probe_in_range(float4 magnitude) {
    return int4_bits(magnitude < PROBE_RANGE) == 15;
}

// `extent` is relative to the point that moves.
static inline probe probe_path(float4 from, float4 by, box32 extent) {
    float4 length = float4_abs(by);
    float4 magnitude = float4_abs(from) + length + float4_max(float4_abs(extent.low), float4_abs(extent.high));
    if (!probe_in_range(magnitude))
        return (probe){.leave = float4_all(1), .sides = probe_sides_of(0)};
    float4 pad = probe_padding(magnitude);
    float4 low = from + (extent.low - pad), high = from + (extent.high + pad);
    // Standing still on an axis is treated as creeping within the padding, which spares the walk a special case.
    float4 scale = 1 / float4_max(length, pad * 0.25f);
    int4 backwards = by < 0;
    scale = float4_select(backwards, -scale, scale);
    return (probe){scale, -float4_select(backwards, low, high) * scale, -float4_select(backwards, high, low) * scale,
                   probe_sides_of(int4_bits(backwards))};
}

// The same for a point, which may be off by `slack` on each axis, in fewer instructions.
static inline probe probe_ray(float4 from, float4 by, float slack) {
    float4 length = float4_abs(by), magnitude = float4_abs(from) + length;
    if (!probe_in_range(magnitude + slack))
        return (probe){.leave = float4_all(1), .sides = probe_sides_of(0)};
    float4 pad = probe_padding(magnitude) + 2 * slack;
    int4 sign = (int4)by & INT32_MIN;
    float4 scale = 1 / float4_max(length, pad * 0.25f), behind = -(float4)((int4)from ^ sign);
    return (probe){(float4)((int4)scale ^ sign), (behind - pad) * scale, (behind + pad) * scale,
                   probe_sides_of(int4_bits(sign < 0))};
}

// A gap of 1 between the point and a box counts as a distance of `unit`. The point is known to within `error_bound`.
static inline probe probe_distance(float4 point, float error_bound, float unit) {
    float4 magnitude = float4_abs(point) + error_bound;
    if (!probe_in_range(magnitude) || unit < 1 / PROBE_RANGE)
        return (probe){.sides = probe_sides_of(0)};
    float4 pad = probe_padding(magnitude) + error_bound;
    return (probe){float4_all(unit), point - pad, point + pad, probe_sides_of(0)};
}

// Keys are sorted as floats with a lane number in their lowest bits, so they are neither subnormal nor infinite.
#define PROBE_LEAST_KEY 1e-35f
#define PROBE_GREATEST_KEY 1e38

// The greatest key that a box can have if it holds something at this fraction or distance.
static inline float probe_key(probe_kind kind, double value) {
    if (kind == PROBE_DISTANCE)
        value = value * value < PROBE_GREATEST_KEY ? value * value : PROBE_GREATEST_KEY;
    return (float)value * (1 + 0x1p-19f) + 1e-30f;
}

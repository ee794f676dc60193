// What a walk looks for, in float32: a box carried along a segment, or the surroundings of a point. A probe is padded
// by more than its arithmetic can err, so it may meet a box that the true query misses, but never the other way.
#pragma once

#include <math.h>

#include "engine/tree/node.h"

typedef enum { PROBE_PATH, PROBE_DISTANCE } probe_kind;

// A path meets a box from key = plane * scale + enter to plane * scale + leave, a fraction of the segment.
// For a distance, the point lies between `enter` and `leave`, and the key is the square of the gap times `scale`.
typedef struct {
    float4 scale, enter, leave;
    int4 side; // By axis, the offset in a node of the planes that are met first.
} probe;

#define PROBE_SIDES ((int4){64, 128, 192, 0})
#define PROBE_OTHER_SIDE 32

// Past this, float32 cannot follow, and a probe meets everything. Only a tiny `scale` of a body leads here.
#define PROBE_RANGE 1e24f

static inline float4 probe_padding(float4 magnitude) {
    // The second term is for float64's own error, which goes by the largest coordinate on any axis.
    return magnitude * 0x1p-20f + ((magnitude[0] + magnitude[1] + magnitude[2]) * 0x1p-40f + 1e-20f);
}

static inline bool probe_in_range(float4 magnitude) {
    return int4_bits(magnitude < PROBE_RANGE) == 15;
}

// `extent` is relative to the point that moves.
static inline probe probe_path(float4 from, float4 by, box32 extent) {
    float4 length = float4_abs(by);
    float4 magnitude = float4_abs(from) + length + float4_max(float4_abs(extent.low), float4_abs(extent.high));
    if (!probe_in_range(magnitude))
        return (probe){.leave = float4_all(1), .side = PROBE_SIDES};
    float4 pad = probe_padding(magnitude);
    float4 low = from + (extent.low - pad), high = from + (extent.high + pad);
    // Standing still on an axis is treated as creeping within the padding, which spares the walk a special case.
    float4 scale = 1 / float4_max(length, pad * 0.25f);
    int4 backwards = by < 0;
    scale = float4_select(backwards, -scale, scale);
    return (probe){scale, -float4_select(backwards, low, high) * scale, -float4_select(backwards, high, low) * scale,
                   PROBE_SIDES + (backwards & PROBE_OTHER_SIDE)};
}

// A gap of 1 between the point and a box counts as a distance of `unit`. The point is known to within `doubt`.
static inline probe probe_distance(float4 point, float doubt, float unit) {
    float4 magnitude = float4_abs(point) + doubt;
    if (!probe_in_range(magnitude) || unit < 1 / PROBE_RANGE)
        return (probe){.side = PROBE_SIDES};
    float4 pad = probe_padding(magnitude) + doubt;
    return (probe){float4_all(unit), point - pad, point + pad, PROBE_SIDES};
}

// The greatest key that a box can have if it holds something at this fraction or distance.
static inline float probe_key(probe_kind kind, double value) {
    return (float)(kind == PROBE_DISTANCE ? value * value : value) * (1 + 0x1p-19f) + 1e-30f;
}

// What the walk does for eight boxes, for one.
static inline bool probe_meets(const probe *p, probe_kind kind, box32 box, float clip) {
    if (kind == PROBE_DISTANCE) {
        float4 gap = float4_max(float4_max(box.low - p->leave, p->enter - box.high), float4_all(0)) * p->scale;
        return gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2] <= clip;
    }
    int4 backwards = p->side != PROBE_SIDES;
    float4 enter = float4_select(backwards, box.high, box.low) * p->scale + p->enter;
    float4 leave = float4_select(backwards, box.low, box.high) * p->scale + p->leave;
    enter = float4_max(enter, float4_all(0));
    leave = float4_min(leave, float4_all(clip));
    return ((int4_bits(enter <= leave[0]) & int4_bits(enter <= leave[1]) & int4_bits(enter <= leave[2])) & 7) == 7;
}

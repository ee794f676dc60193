// A mesh's tree ends in packets of eight triangles or segments, which a walk culls at once before any is tested
// exactly.
#pragma once

#include "engine/tree/probe.h"

#define PACKET_NO_PART UINT32_MAX

// Five cache lines. Packets lie behind their tree's nodes, and one's place is its distance from the root in cache
// lines. Its items are numbered place * TREE_WIDTH + lane.
typedef struct tree_packet {
    _Alignas(64) float corners[3][3][TREE_WIDTH]; // By corner and axis. A segment's third corner is its second.
    uint32_t part[TREE_WIDTH];
} tree_packet;

#define PACKET_UNIT 64
#define PACKET_MAX_PLACE ((1u << CHILD_BITS) / TREE_WIDTH - 1)

static inline const tree_packet *packet_of_item(const tree_node *root, uint32_t item) {
    return (const tree_packet *)((const char *)root + (size_t)(item / TREE_WIDTH) * PACKET_UNIT);
}

// What a path probe looks like to a triangle: a box with a ball about it, carried along a segment.
typedef struct {
    float4 from, by, half;
    float radius;
    float error_bound; // How far off any of these may be.
    float length;      // The sum of `by`'s magnitudes.
} facet_probe;

// For coordinates whose magnitudes add up to `size`.
static inline float facet_probe_error(float size) {
    // Beyond this, products of three lengths may overflow, so everything is let through.
    return size < 1e11f ? size * 0x1p-20f : INFINITY;
}

// `core` is relative to the point that moves.
static inline facet_probe facet_probe_of(float4 from, float4 by, box32 core, float radius) {
    float4 length = float4_abs(by), half = (core.high - core.low) * 0.5f;
    float4 magnitude = float4_abs(from) + length + float4_abs(core.low) + float4_abs(core.high) + radius;
    return (facet_probe){from + (core.low + half), by, half, radius, facet_probe_error(float4_sum3(magnitude)),
                         float4_sum3(length)};
}

// A ray has no `half` or `radius`, and those are left as they are.
static inline void facet_probe_set_ray(facet_probe *p, float4 from, float4 by) {
    p->from = from;
    p->by = by;
    p->length = float4_sum3(float4_abs(by));
    p->error_bound = facet_probe_error(float4_sum3(float4_abs(from) + float4_abs(by)));
}

// The tree's node, and the float32 boxes that it holds. The tree knows boxes and item numbers, not shapes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "engine/tree/float4.h"

// The fourth element of each is 0.
typedef struct {
    float4 low, high;
} box32;

// Beyond any coordinate, yet finite, so that arithmetic on an empty box gives no NaN.
#define BOX32_FAR 1e30f
#define BOX32_EMPTY ((box32){{BOX32_FAR, BOX32_FAR, BOX32_FAR, 0}, {-BOX32_FAR, -BOX32_FAR, -BOX32_FAR, 0}})

static inline box32 box32_union(box32 a, box32 b) {
    return (box32){float4_min(a.low, b.low), float4_max(a.high, b.high)};
}

// The box of `relative` about `origin`, where either may have been rounded to float32 on its way here. It is widened
// by more than all that rounding, so float32 only ever rules out.
static inline box32 box32_around(float4 origin, box32 relative) {
    float4 pad = (float4_abs(origin) + float4_max(float4_abs(relative.low), float4_abs(relative.high))) * 0x1p-21f;
    return (box32){origin + (relative.low - pad), origin + (relative.high + pad)};
}

// In proportion to the chance that a random line meets the box.
static inline float box32_area(box32 b, int dim) {
    float4 d = b.high - b.low;
    return dim == 2 ? d[0] + d[1] : d[0] * d[1] + d[2] * (d[0] + d[1]);
}

#define TREE_WIDTH 8
// No tree is deeper, so a walk's stack has a fixed size and never overflows.
#define TREE_MAX_DEPTH 20

// A child's top three bits say what it is, and the rest which one.
typedef enum {
    CHILD_NODE,   // By its index.
    CHILD_PACKET, // By its place: see tree/packet.h.
    CHILD_TILE,   // Of a heightfield: see tree/grid.h.
    CHILD_PATCH,  // Of a tile. Only on a walker's stack.
    CHILD_ITEM,   // By the number that the tree's owner gave it.
    CHILD_FACET,  // Of a packet or patch. Only on a walker's stack.
    CHILD_RETURN, // On a walker's stack, below the root of a nested tree.
    CHILD_NONE,   // An empty lane, and the bottom of a walker's stack.
} child_kind;

#define CHILD_KINDS 8
#define CHILD_BITS 29
// In a tree that changes, this bit is set in every child that is not a node.
#define TREE_ITEM ((uint32_t)CHILD_ITEM << CHILD_BITS)
#define TREE_NO_CHILD UINT32_MAX
// Nodes are numbered in 29 bits, and there are fewer nodes than items.
#define TREE_MAX_ITEMS (1u << 28)

static inline uint32_t child_of(child_kind kind, uint32_t number) {
    return (uint32_t)kind << CHILD_BITS | number;
}

static inline child_kind child_kind_of(uint32_t child) {
    return (child_kind)(child >> CHILD_BITS);
}

static inline uint32_t child_number(uint32_t child) {
    return child & ((1u << CHILD_BITS) - 1);
}

static inline bool child_is_item(uint32_t child) {
    return child_kind_of(child) == CHILD_ITEM;
}

// Four cache lines, of which a 2D walk reads three. The root is node 0.
typedef struct {
    _Alignas(64) uint32_t child[TREE_WIDTH];
    uint32_t layers[TREE_WIDTH];    // The union of all below. 0 for an empty lane, which no mask then matches.
    float planes[3][2][TREE_WIDTH]; // By axis: low, high.
} tree_node;

static inline box32 node_lane_box(const tree_node *n, unsigned lane) {
    return (box32){{n->planes[0][0][lane], n->planes[1][0][lane], n->planes[2][0][lane], 0},
                   {n->planes[0][1][lane], n->planes[1][1][lane], n->planes[2][1][lane], 0}};
}

static inline void node_set_box(tree_node *n, unsigned lane, box32 box) {
    n->planes[0][0][lane] = box.low[0], n->planes[0][1][lane] = box.high[0];
    n->planes[1][0][lane] = box.low[1], n->planes[1][1][lane] = box.high[1];
    n->planes[2][0][lane] = box.low[2], n->planes[2][1][lane] = box.high[2];
}

static inline void node_set_lane(tree_node *n, unsigned lane, uint32_t child, box32 box, uint32_t layers) {
    n->child[lane] = child;
    n->layers[lane] = layers;
    node_set_box(n, lane, box);
}

static inline void node_clear(tree_node *n) {
    for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
        node_set_lane(n, lane, TREE_NO_CHILD, BOX32_EMPTY, 0);
}

static inline box32 node_box(const tree_node *n) {
    float4 low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = float4_min(float4_load(n->planes[axis][0]), float4_load(n->planes[axis][0] + 4));
        high[axis] = float4_max(float4_load(n->planes[axis][1]), float4_load(n->planes[axis][1] + 4));
    }
    box32 all = BOX32_EMPTY;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        all = box32_union(all, (box32){{low[0][i], low[1][i], low[2][i], 0}, {high[0][i], high[1][i], high[2][i], 0}});
    return all;
}

static inline uint32_t node_layers(const tree_node *n) {
    uint32_t layers = 0;
    for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
        layers |= n->layers[lane];
    return layers;
}

// An item on its way into a tree.
typedef struct {
    float low[3];
    uint32_t item;
    float high[3];
    uint32_t layers;
} tree_entry;

static inline tree_entry entry_of(uint32_t item, box32 box, uint32_t layers) {
    return (tree_entry){{box.low[0], box.low[1], box.low[2]}, item, {box.high[0], box.high[1], box.high[2]}, layers};
}

static inline box32 entry_box(const tree_entry *e) {
    const int4 three = {-1, -1, -1, 0};
    const char *bytes = (const char *)e;
    return (box32){(float4)((int4)float4_load(bytes) & three), (float4)((int4)float4_load(bytes + 16) & three)};
}

// Splits the entries into a binary tree, down to groups that fit one node, and then picks the binary nodes that become
// wide ones so that their summed area is least (Ylitie, Karras and Laine, 2017).
#include "engine/tree/build.h"

#include <assert.h>
#include <math.h>

#include "engine/base/memory.h"
#include "engine/tree/split.h"

enum {
    // Past this, runs are cut in the middle, which bounds the recursion.
    MAX_BINARY_DEPTH = 64,
    // Leaves a tree room to grow by insertion.
    MAX_BUILT_DEPTH = TREE_MAX_DEPTH - 3,
    // A shorter run of equal codes is not worth sorting again.
    MIN_RESORT = 32,
};

typedef struct {
    box32 box;
    uint32_t layers;
    uint32_t first, count; // Its entries.
    uint32_t second;       // Its second half, if it has more entries than a node holds. The first half follows it.
    // How many of n lanes go to the first half, at [n - 1]. 0 where it does best as one node, whose own lanes are
    // shared as [0] says.
    uint8_t share[TREE_WIDTH];
} branch;

typedef struct {
    tree_entry *entries;
    uint32_t *codes;    // Only for a quick build.
    facet_reader *read; // Only for packets.
    const void *mesh;
    size_t packet_count, next_packet; // The latter in bytes from the root.
    int dim;
    bool balanced, failed;
    branch *branches;
    size_t branch_count, branch_capacity;
    packed_tree tree; // `nodes` is NULL while they are only counted.
} builder;

// The least summed area of a subtree's nodes when it may take n lanes of its parent, at [n - 1].
typedef struct {
    float with[TREE_WIDTH];
} costs;

static size_t split(builder *b, size_t first, size_t count, int depth) {
    tree_entry *entries = b->entries + first;
    if (b->balanced || depth > MAX_BINARY_DEPTH)
        return count / 2;
    if (!b->codes)
        return split_by_area(entries, count, b->dim);
    uint32_t *codes = b->codes + first;
    if (codes[0] == codes[count - 1]) {
        if (count < MIN_RESORT)
            return split_by_area(entries, count, b->dim);
        b->failed |= !sort_by_code(entries, codes, count, b->dim);
    }
    return codes[0] == codes[count - 1] ? count / 2 : split_by_code(codes, count);
}

static costs close_group(builder *b, branch *group) {
    box32 box = BOX32_EMPTY;
    uint32_t layers = 0;
    for (const tree_entry *e = b->entries + group->first, *end = e + group->count; e < end; e++) {
        box = box32_union(box, entry_box(e));
        layers |= e->layers;
    }
    group->box = box;
    group->layers = layers;
    costs result;
    float area = box32_area(box, b->dim);
    for (uint32_t lanes = 1; lanes <= TREE_WIDTH; lanes++)
        result.with[lanes - 1] = lanes < group->count && !b->read ? area : 0;
    return result;
}

static costs close_branch(builder *b, branch *whole, const costs *left, const costs *right) {
    const branch *second = b->branches + whole->second;
    whole->box = box32_union(whole[1].box, second->box);
    whole->layers = whole[1].layers | second->layers;
    costs result = {0};
    if (b->balanced) {
        memcpy(whole->share, (uint8_t[]){4, 1, 1, 2, 2, 3, 3, 4}, TREE_WIDTH);
        return result;
    }
#pragma GCC unroll 8
    for (int lanes = 2; lanes <= TREE_WIDTH; lanes++) {
        float best = INFINITY;
        int best_share = lanes / 2;
#pragma GCC unroll 8
        for (int share = 1; share < lanes; share++) {
            float cost = left->with[share - 1] + right->with[lanes - share - 1];
            best_share += (share - best_share) & -(cost < best);
            best = cost < best ? cost : best;
        }
        result.with[lanes - 1] = best;
        whole->share[lanes - 1] = (uint8_t)best_share;
    }
    whole->share[0] = whole->share[TREE_WIDTH - 1];
    result.with[0] = box32_area(whole->box, b->dim) + result.with[TREE_WIDTH - 1];
    for (int i = 1; i < TREE_WIDTH; i++) {
        if (result.with[0] < result.with[i]) {
            result.with[i] = result.with[0];
            whole->share[i] = 0;
        }
    }
    return result;
}

static costs divide(builder *b, size_t first, size_t count, int depth) {
    size_t index = b->branch_count;
    if (index == b->branch_capacity && !memory_reserve(&b->branches, &b->branch_capacity, index + 1, sizeof(branch)))
        b->failed = true;
    if (b->failed)
        return (costs){0};
    b->branches[b->branch_count++] = (branch){.first = (uint32_t)first, .count = (uint32_t)count};
    if (count <= TREE_WIDTH)
        return close_group(b, b->branches + index);
    size_t half = split(b, first, count, depth);
    assert(half > 0 && half < count);
    costs left = divide(b, first, half, depth + 1);
    b->branches[index].second = (uint32_t)b->branch_count;
    costs right = divide(b, first + half, count - half, depth + 1);
    return b->failed ? left : close_branch(b, b->branches + index, &left, &right);
}

typedef struct {
    tree_node *node;
    unsigned filled;
    uint32_t depth;
} filling;

static uint32_t emit_node(builder *b, const branch *from, uint32_t depth);

static void emit_packet(builder *b, const branch *group, filling *into) {
    b->packet_count++;
    if (!into->node)
        return;
    uint32_t place = (uint32_t)(b->next_packet / PACKET_UNIT);
    node_set_lane(into->node, into->filled++, child_of(CHILD_PACKET, place), group->box, group->layers);
    tree_packet *packet = (tree_packet *)((char *)b->tree.nodes + b->next_packet);
    b->next_packet += sizeof *packet;
    for (uint32_t lane = 0; lane < TREE_WIDTH; lane++) {
        float corners[3][3] = {0};
        packet->part[lane] = lane < group->count ? b->entries[group->first + lane].item : PACKET_NO_PART;
        if (lane < group->count)
            b->read(b->mesh, packet->part[lane], b->dim, corners);
        for (int corner = 0; corner < 3; corner++)
            for (int axis = 0; axis < 3; axis++)
                packet->corners[corner][axis][lane] = corners[corner < b->dim ? corner : 1][axis];
    }
}

static void emit_items(builder *b, const branch *group, filling *into) {
    if (b->read) {
        emit_packet(b, group, into);
        return;
    }
    for (const tree_entry *e = b->entries + group->first, *end = e + group->count; into->node && e < end; e++)
        node_set_lane(into->node, into->filled++, TREE_ITEM | e->item, entry_box(e), e->layers);
}

static void emit_lanes(builder *b, const branch *from, unsigned lanes, filling *into) {
    if (from->count <= (b->read ? TREE_WIDTH : lanes)) {
        emit_items(b, from, into);
    } else if (from->count > TREE_WIDTH && lanes > 1 && from->share[lanes - 1]) {
        emit_lanes(b, from + 1, from->share[lanes - 1], into);
        emit_lanes(b, b->branches + from->second, lanes - from->share[lanes - 1], into);
    } else {
        uint32_t child = emit_node(b, from, into->depth + 1);
        if (into->node)
            node_set_lane(into->node, into->filled++, child, from->box, from->layers);
    }
}

static uint32_t emit_node(builder *b, const branch *from, uint32_t depth) {
    uint32_t index = b->tree.node_count++;
    if (depth > b->tree.depth)
        b->tree.depth = depth;
    filling into = {b->tree.nodes ? b->tree.nodes + index : NULL, 0, depth};
    if (into.node)
        node_clear(into.node);
    if (from->count <= TREE_WIDTH) {
        emit_items(b, from, &into);
    } else {
        emit_lanes(b, from + 1, from->share[0], &into);
        emit_lanes(b, b->branches + from->second, TREE_WIDTH - from->share[0], &into);
    }
    assert(into.filled <= TREE_WIDTH);
    return index;
}

static bool plan(builder *b, size_t count) {
    b->branch_count = b->packet_count = 0;
    b->tree = (packed_tree){0};
    divide(b, 0, count, 0);
    if (!b->failed)
        emit_node(b, b->branches, 1);
    return !b->failed;
}

static bool emit(builder *b) {
    packed_tree *t = &b->tree;
    assert(t->depth <= MAX_BUILT_DEPTH);
    b->next_packet = t->node_count * sizeof(tree_node);
    size_t size = b->next_packet + b->packet_count * sizeof(tree_packet);
    if ((b->read && size / PACKET_UNIT > PACKET_MAX_PLACE) || !(t->nodes = memory_aligned(size)))
        return false;
    t->node_count = 0;
    emit_node(b, b->branches, 1);
    return true;
}

static bool build(builder *b, size_t count, build_quality quality, packed_tree *out) {
    bool ok =
        count <= TREE_MAX_ITEMS && memory_reserve(&b->branches, &b->branch_capacity, count * 2 / 5, sizeof(branch));
    if (ok && quality == BUILD_QUICK && count >= MIN_RESORT)
        ok = (b->codes = memory_alloc(count * sizeof *b->codes)) && sort_by_code(b->entries, b->codes, count, b->dim);
    ok = ok && plan(b, count);
    if (ok && b->tree.depth > MAX_BUILT_DEPTH) {
        // Halving the entries, in the order that the first plan left them, and sharing lanes evenly is always shallow.
        b->balanced = true;
        ok = plan(b, count);
    }
    ok = ok && emit(b);
    if (ok)
        *out = b->tree;
    memory_free(b->codes);
    memory_free(b->branches);
    return ok;
}

bool tree_build(tree_entry *entries, size_t count, int dim, build_quality quality, packed_tree *out) {
    return build(&(builder){.entries = entries, .dim = dim}, count, quality, out);
}

bool tree_build_packets(tree_entry *entries, size_t count, int dim, facet_reader *read, const void *mesh,
                        packed_tree *out) {
    return build(&(builder){.entries = entries, .read = read, .mesh = mesh, .dim = dim}, count, BUILD_BEST, out);
}

// Puts one item where it widens the tree least. A full node splits, and its parent takes the new half.
#include <math.h>

#include "engine/base/memory.h"
#include "engine/tree/links.h"

enum { OVERFULL = TREE_WIDTH + 1, LEAST_PART = 3 };

bool tree_prepare_insert(tree *t) {
    if (t->depth >= TREE_MAX_DEPTH)
        return false;
    size_t wanted = t->depth + 1, needed = t->node_count + (wanted > t->free_count ? wanted - t->free_count : 0);
    size_t link_capacity = t->node_capacity;
    return memory_reserve(&t->links, &link_capacity, needed, sizeof *t->links) &&
           memory_reserve_aligned(&t->nodes, &t->node_capacity, needed, sizeof *t->nodes);
}

static uint32_t take_node(tree *t) {
    uint32_t node = t->free_node;
    if (node) {
        t->free_node = t->nodes[node].child[0];
        t->free_count--;
    } else {
        assert(t->node_count < t->node_capacity); // tree_prepare_insert made room.
        node = t->node_count++;
    }
    t->links[node] = (node_link){.next_stale = LINK_NONE, .growth = 1};
    return node;
}

static uint32_t choose_node(const tree *t, box32 box) {
    float own_area = box32_area(box, t->dim);
    for (uint32_t node = 0;;) {
        const tree_node *n = t->nodes + node;
        uint32_t best = TREE_ITEM;
        float least = INFINITY;
        for (unsigned lane = 0; lane < TREE_WIDTH; lane++) {
            if (n->child[lane] == TREE_NO_CHILD)
                continue;
            box32 there = node_lane_box(n, lane);
            float area = box32_area(there, t->dim), cost = box32_area(box32_union(there, box), t->dim);
            // Going into a node costs what it grows by, and of two that hold the box the smaller is better. A box
            // that is larger than the node belongs beside it.
            bool enters = !(n->child[lane] & TREE_ITEM) && own_area <= area;
            if (enters)
                cost -= area * 0.97f;
            if (cost < least) {
                least = cost;
                best = enters ? n->child[lane] : TREE_ITEM;
            }
        }
        if (best & TREE_ITEM)
            return node;
        node = best;
    }
}

static void sort_along(tree_entry *lanes, int axis) {
    for (int i = 1; i < OVERFULL; i++) {
        tree_entry e = lanes[i];
        int j = i;
        for (; j > 0 && lanes[j - 1].low[axis] + lanes[j - 1].high[axis] > e.low[axis] + e.high[axis]; j--)
            lanes[j] = lanes[j - 1];
        lanes[j] = e;
    }
}

static box32 box_of(const tree_entry *lanes, int count) {
    box32 box = BOX32_EMPTY;
    for (int i = 0; i < count; i++)
        box = box32_union(box, entry_box(lanes + i));
    return box;
}

// Orders the lanes, and returns how many go in the first node.
static int choose_split(tree_entry *lanes, int dim) {
    int best_axis = 0, best_count = OVERFULL / 2;
    float least = INFINITY;
    for (int axis = 0; axis < dim; axis++) {
        sort_along(lanes, axis);
        for (int count = LEAST_PART; count <= OVERFULL - LEAST_PART; count++) {
            float cost =
                box32_area(box_of(lanes, count), dim) + box32_area(box_of(lanes + count, OVERFULL - count), dim);
            if (cost < least)
                least = cost, best_axis = axis, best_count = count;
        }
    }
    sort_along(lanes, best_axis);
    return best_count;
}

// Here and below, an entry's `item` is a child: a node, or an item with its bit. Returns the node's own entry.
static tree_entry fill_node(tree *t, uint32_t node, const tree_entry *lanes, int count) {
    node_clear(t->nodes + node);
    for (int i = 0; i < count; i++)
        tree_seat(t, node * TREE_WIDTH + (uint32_t)i, lanes[i].item, entry_box(lanes + i), lanes[i].layers);
    box32 box = box_of(lanes, count);
    t->degradation -= t->links[node].growth - 1;
    t->links[node].first_size = box32_size(box);
    t->links[node].growth = 1;
    return entry_of(node, box, node_layers(t->nodes + node));
}

static void add_child(tree *t, uint32_t node, tree_entry child) {
    tree_entry lanes[OVERFULL];
    const tree_node *n = t->nodes + node;
    for (unsigned lane = 0; lane < TREE_WIDTH; lane++) {
        if (n->child[lane] == TREE_NO_CHILD) {
            tree_seat(t, node * TREE_WIDTH + lane, child.item, entry_box(&child), child.layers);
            tree_mark_stale(t, node);
            return;
        }
        lanes[lane] = entry_of(n->child[lane], node_lane_box(n, lane), n->layers[lane]);
    }
    lanes[TREE_WIDTH] = child;
    int count = choose_split(lanes, t->dim);
    tree_entry halves[2];
    halves[0] = fill_node(t, node ? node : take_node(t), lanes, count);
    halves[1] = fill_node(t, take_node(t), lanes + count, OVERFULL - count);
    t->degradation += DEGRADATION_OF_SPLIT;
    if (node) {
        uint32_t place = t->links[node].parent;
        tree_seat(t, place, node, entry_box(halves), halves[0].layers);
        add_child(t, place / TREE_WIDTH, halves[1]);
    } else {
        fill_node(t, 0, halves, 2);
        t->depth++;
        assert(t->depth <= TREE_MAX_DEPTH);
    }
}

void tree_insert(tree *t, const tree_entry *entry) {
    tree_refit(t);
    if (!t->node_count) {
        node_clear(t->nodes + take_node(t));
        t->depth = 1;
    }
    tree_entry child = *entry;
    child.item |= TREE_ITEM;
    add_child(t, choose_node(t, entry_box(entry)), child);
    t->count++;
}

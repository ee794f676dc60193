#include "engine/tree/tree.h"

#include "engine/base/memory.h"
#include "engine/tree/links.h"

// One node that has grown without bound must not force the rebuild of a large tree.
#define MAX_GROWTH 8.0f
// The mean degradation of a node at which a rebuild pays.
#define MOST_DEGRADATION 0.25f

void tree_clear(tree *t) {
    memory_free(t->nodes);
    memory_free(t->links);
    memory_free(t->places);
    *t = (tree){.dim = t->dim};
}

void tree_mark_stale(tree *t, uint32_t node) {
    if (!node || t->links[node].next_stale != LINK_NONE)
        return;
    t->links[node].next_stale = 0;
    *(t->first_stale ? &t->links[t->last_stale].next_stale : &t->first_stale) = node;
    t->last_stale = node;
}

void tree_shifted(tree *t) {
    for (uint32_t node = t->node_count; node-- > 1;)
        tree_mark_stale(t, node);
}

void tree_refit(tree *t) {
    while (t->first_stale) {
        const tree_node *n = t->nodes + t->first_stale;
        node_link *link = t->links + t->first_stale;
        t->first_stale = link->next_stale;
        link->next_stale = LINK_NONE;
        if (link->parent == LINK_NONE)
            continue;
        tree_node *parent = t->nodes + link->parent / TREE_WIDTH;
        unsigned lane = link->parent % TREE_WIDTH;
        box32 box = node_box(n), old = node_lane_box(parent, lane);
        uint32_t layers = node_layers(n);
        if (!int4_bits((box.low != old.low) | (box.high != old.high)) && layers == parent->layers[lane])
            continue;
        node_set_box(parent, lane, box);
        parent->layers[lane] = layers;
        float growth = box32_size(box) / link->first_size;
        growth = float4_min(float4_max(float4_all(growth), float4_all(1)), float4_all(MAX_GROWTH))[0];
        t->degradation += growth - link->growth;
        link->growth = growth;
        tree_mark_stale(t, link->parent / TREE_WIDTH);
    }
}

void tree_items(const tree *t, uint32_t *out) {
    for (uint32_t node = 0; node < t->node_count; node++)
        for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
            if (child_is_item(t->nodes[node].child[lane]))
                *out++ = t->nodes[node].child[lane] & ~TREE_ITEM;
}

static void list_entries(const tree *t, tree_entry *out) {
    for (uint32_t node = 0; node < t->node_count; node++) {
        const tree_node *n = t->nodes + node;
        for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
            if (child_is_item(n->child[lane]))
                *out++ = entry_of(n->child[lane] & ~TREE_ITEM, node_lane_box(n, lane), n->layers[lane]);
    }
}

static void adopt(tree *t, packed_tree built, node_link *links, size_t count) {
    memory_free(t->nodes);
    memory_free(t->links);
    *t = (tree){.dim = t->dim,
                .count = (uint32_t)count,
                .depth = built.depth,
                .nodes = built.nodes,
                .links = links,
                .node_capacity = built.node_count,
                .node_count = built.node_count,
                .places = t->places,
                .place_capacity = t->place_capacity};
    links[0] = (node_link){.next_stale = LINK_NONE, .growth = 1};
    for (uint32_t place = 0; place < built.node_count * TREE_WIDTH; place++) {
        const tree_node *n = built.nodes + place / TREE_WIDTH;
        uint32_t child = n->child[place % TREE_WIDTH];
        if (!(child & TREE_ITEM))
            links[child] = (node_link){place, LINK_NONE, box32_size(node_lane_box(n, place % TREE_WIDTH)), 1};
        else if (child != TREE_NO_CHILD)
            t->places[child & ~TREE_ITEM] = place;
    }
}

static bool rebuild(tree *t, const tree_entry *extra, size_t extra_count, build_quality quality) {
    assert(extra || !extra_count);
    size_t count = t->count + extra_count;
    tree_entry *entries = memory_alloc(count * sizeof *entries);
    if (!entries)
        return false;
    list_entries(t, entries);
    if (extra_count)
        memcpy(entries + t->count, extra, extra_count * sizeof *extra);
    packed_tree built;
    bool ok = tree_build(entries, count, t->dim, quality, &built);
    memory_free(entries);
    if (!ok)
        return false;
    node_link *links = memory_alloc(built.node_count * sizeof *links);
    if (links)
        adopt(t, built, links, count);
    else
        memory_free(built.nodes);
    return links;
}

static float degradation_left(const tree *t) {
    return MOST_DEGRADATION * (float)(t->node_count - t->free_count) + 2 - t->degradation;
}

bool tree_rebuild_is_near(const tree *t, size_t changes) {
    return changes && (float)changes + 2 * MAX_GROWTH > degradation_left(t);
}

void tree_maintain(tree *t, build_quality quality) {
    tree_refit(t);
    if (degradation_left(t) < 0)
        rebuild(t, NULL, 0, quality);
}

bool tree_add(tree *t, const tree_entry *entries, size_t count, build_quality quality) {
    size_t places = 0, added = 0;
    for (size_t i = 0; i < count; i++)
        if (entries[i].item >= places)
            places = entries[i].item + 1;
    if (t->count + count > TREE_MAX_ITEMS || !memory_reserve(&t->places, &t->place_capacity, places, sizeof *t->places))
        return false;
    if (count <= TREE_WIDTH + t->count / 8)
        while (added < count && tree_prepare_insert(t))
            tree_insert(t, entries + added++);
    if (added == count || rebuild(t, entries + added, count - added, quality))
        return true;
    while (added)
        tree_remove(t, entries[--added].item);
    return false;
}

static bool node_is_empty(const tree_node *n) {
    uint32_t common = TREE_NO_CHILD;
    for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
        common &= n->child[lane];
    return common == TREE_NO_CHILD;
}

void tree_remove(tree *t, uint32_t item) {
    assert(t->count > 0 && tree_has(t, item));
    t->count--;
    t->degradation += DEGRADATION_OF_REMOVAL;
    for (uint32_t place = t->places[item];;) {
        uint32_t node = place / TREE_WIDTH;
        node_set_lane(t->nodes + node, place % TREE_WIDTH, TREE_NO_CHILD, BOX32_EMPTY, 0);
        if (!node || !node_is_empty(t->nodes + node)) {
            tree_mark_stale(t, node);
            return;
        }
        place = t->links[node].parent;
        t->links[node].parent = LINK_NONE;
        t->nodes[node].child[0] = t->free_node;
        t->free_node = node;
        t->free_count++;
    }
}

// Whether a box is further from a node than the node is large.
static bool far_from(const tree *t, uint32_t node, box32 box) {
    uint32_t place = t->links[node].parent;
    box32 around = node_lane_box(t->nodes + place / TREE_WIDTH, place % TREE_WIDTH);
    return int4_bits(float4_max(box.low - around.high, around.low - box.high) > t->links[node].first_size / 2);
}

void tree_update(tree *t, uint32_t item, box32 box, uint32_t layers, bool reseat) {
    assert(tree_has(t, item));
    uint32_t place = t->places[item], node = place / TREE_WIDTH;
    if (reseat && node && far_from(t, node, box) && tree_prepare_insert(t)) {
        tree_entry entry = entry_of(item, box, layers);
        tree_remove(t, item);
        tree_insert(t, &entry);
        return;
    }
    node_set_lane(t->nodes + node, place % TREE_WIDTH, TREE_ITEM | item, box, layers);
    tree_mark_stale(t, node);
}

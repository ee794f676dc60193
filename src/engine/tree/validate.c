#include "engine/tree/validate.h"

#include "engine/tree/links.h"

typedef struct {
    packed_tree packed;
    const tree *changing; // NULL for a tree that has no links.
    bool refitted;
    size_t nodes, items; // Reached so far.
} survey;

static bool same_box(box32 a, box32 b) {
    return !int4_bits((a.low != b.low) | (a.high != b.high));
}

static const char *check_packet(survey *s, const tree_packet *packet, box32 bounds) {
    for (unsigned lane = 0; lane < TREE_WIDTH; lane++) {
        if (packet->part[lane] == PACKET_NO_PART)
            continue;
        s->items++;
        for (int corner = 0; corner < 3; corner++) {
            const float(*axes)[TREE_WIDTH] = packet->corners[corner];
            float4 at = {axes[0][lane], axes[1][lane], axes[2][lane], 0};
            if (int4_bits((at < bounds.low) | (at > bounds.high)))
                return "a facet lies outside its packet's bounds";
        }
    }
    return NULL;
}

static const char *check_node(survey *s, uint32_t node, uint32_t depth);

static const char *check_child_node(survey *s, uint32_t place, uint32_t child, uint32_t depth) {
    const tree_node *nodes = s->packed.nodes, *parent = nodes + place / TREE_WIDTH;
    if (child == 0 || child >= s->packed.node_count)
        return "a child is not one of the tree's nodes";
    if (s->changing && s->changing->links[child].parent != place)
        return "a node does not link back to its parent";
    if (s->refitted && !same_box(node_lane_box(parent, place % TREE_WIDTH), node_box(nodes + child)))
        return "a node's bounds are not the union of its children's";
    if (s->refitted && parent->layers[place % TREE_WIDTH] != node_layers(nodes + child))
        return "a node's layers are not the union of its children's";
    return check_node(s, child, depth + 1);
}

static const char *check_lane(survey *s, uint32_t place, uint32_t depth) {
    const tree_node *n = s->packed.nodes + place / TREE_WIDTH;
    unsigned lane = place % TREE_WIDTH;
    uint32_t child = n->child[lane], number = child_number(child);
    switch (child_kind_of(child)) {
    case CHILD_NODE:
        return check_child_node(s, place, child, depth);
    case CHILD_PACKET:
        return check_packet(s, packet_of_item(s->packed.nodes, number * TREE_WIDTH), node_lane_box(n, lane));
    case CHILD_TILE:
    case CHILD_ITEM:
        s->items++;
        if (s->changing && (number >= s->changing->place_capacity || s->changing->places[number] != place))
            return "an item is not where the table of places says";
        return NULL;
    default:
        return n->layers[lane] || !same_box(node_lane_box(n, lane), BOX32_EMPTY) ? "an empty lane can be hit" : NULL;
    }
}

static const char *check_node(survey *s, uint32_t node, uint32_t depth) {
    if (depth > s->packed.depth || depth > TREE_MAX_DEPTH)
        return "the tree is deeper than it says, or than a walk's stack allows";
    s->nodes++;
    const char *broken = NULL;
    for (unsigned lane = 0; lane < TREE_WIDTH && !broken; lane++)
        broken = check_lane(s, node * TREE_WIDTH + lane, depth);
    return broken;
}

const char *packed_tree_validate(const packed_tree *t, size_t *item_count) {
    survey s = {.packed = *t, .refitted = true};
    const char *broken = t->node_count ? check_node(&s, 0, 1) : NULL;
    *item_count = s.items;
    return broken || s.nodes == t->node_count ? broken : "a node cannot be reached from the root";
}

const char *tree_validate(const tree *t) {
    survey s = {{t->nodes, t->node_count, t->depth, NULL}, t, .refitted = !t->first_stale};
    const char *broken = t->node_count ? check_node(&s, 0, 1) : NULL;
    if (broken)
        return broken;
    if (s.items != t->count)
        return "the count of items is wrong";
    size_t free_count = 0;
    for (uint32_t node = t->free_node; node; node = t->nodes[node].child[0])
        if (node >= t->node_count || t->links[node].parent != LINK_NONE || ++free_count > t->free_count)
            return "the free list holds a node that is in use";
    if (free_count != t->free_count || s.nodes + free_count != t->node_count)
        return "a node is neither in the tree nor free";
    return NULL;
}

bool tree_holds(const tree *t, uint32_t item, box32 box, uint32_t layers) {
    if (!tree_has(t, item))
        return false;
    const tree_node *n = t->nodes + t->places[item] / TREE_WIDTH;
    unsigned lane = t->places[item] % TREE_WIDTH;
    return n->layers[lane] == layers && same_box(node_lane_box(n, lane), box);
}

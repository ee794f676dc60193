#include "engine/world/vacancy.h"

#include "engine/world/state.h"

// Recursion is at most TREE_MAX_DEPTH deep.
static bool meets_item(const tree_node *nodes, uint32_t index, const box32 *box, // NOLINT(misc-no-recursion)
                       uint32_t mask) {
    const tree_node *n = nodes + index;
    unsigned lanes = 0;
    for (unsigned first = 0; first < TREE_WIDTH; first += 4) {
        int4 meets = ((int4)float4_load(n->layers + first) & (int32_t)mask) != 0;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            meets &= (float4_load(n->planes[axis][0] + first) <= float4_all(box->high[axis])) &
                     (float4_load(n->planes[axis][1] + first) >= float4_all(box->low[axis]));
        lanes |= int4_bits(meets) << first;
    }
    for (; lanes; lanes &= lanes - 1) {
        uint32_t child = n->child[__builtin_ctz(lanes)];
        if (child_is_item(child) || meets_item(nodes, child, box, mask))
            return true;
    }
    return false;
}

bool world_is_vacant(const world *w, bounds box, uint32_t mask) {
    box32 outer = box32_around(float4_all(0), box32_nearest(box));
    for (const tier *t = w->top; t; t = t->below)
        for (body_home home = HOME_STILL; home <= HOME_LIVE; home++)
            if (t->trees[home].count && meets_item(t->trees[home].nodes, 0, &outer, mask))
                return false;
    return true;
}

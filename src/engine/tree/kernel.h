// The walk's inner loops, written for vectors of any width. The file that includes it first defines:
//
//     WIDE                        how many floats the type `wide`, and how many integers `wide_mask`, holds
//     wide_all, wide_sqrt, wide_select
//     wide_min, wide_max          which give their second argument if the first is NaN
//     wide_shuffle, wide_interleave_low, wide_interleave_high     as in SSE, within each group of four lanes
//     wide_regroup                between two registers of keys by step and as tree/sort.h has them, either way
//     wide_of_quads, wide_count_negative
//     push_children, drop_beyond  the two operations on a stack that move lanes about
//
// A round takes some walkers one step each. One loop tests their children, sorts them and pushes them; a second takes
// each walker's next child. As one loop, each turn would have to wait for the stores of the turn before.
#pragma once

#include "engine/tree/cull.h"
#include "engine/tree/sort.h"

// So many walkers step at a time. Their stacks and the nodes fetched for them then fit the first cache.
#define WALK_WINDOW 32
// The registers that one step's keys fill, and the steps whose keys fill two.
#define PARTS (TREE_WIDTH / WIDE)
#define STEPS_A_SORT (2 / PARTS)

// A key carries its lane in its lowest bits, and that of a child that was missed is negative.
KERNEL_INLINE void test_children(const walker *k, child_kind at, probe_kind kind, int dim, wide *keys) {
    static const int32_t lanes[TREE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
#pragma GCC unroll 2
    for (int part = 0; part < PARTS; part++) {
        wide key;
        wide_mask missed = at == CHILD_NODE     ? miss_node(k, part, kind, dim, &key)
                           : at == CHILD_PACKET ? miss_packet(k, part, kind, dim, &key)
                           : at == CHILD_TILE   ? miss_tile(k, part, kind, &key)
                                                : miss_patch(k, part, kind, &key);
        key = (wide)(((wide_mask)key & -TREE_WIDTH) | (wide_mask)wide_load(lanes, part));
        keys[part] = wide_select(missed, wide_all(-1), key);
    }
}

KERNEL_INLINE void push_sorted(walker *k, child_kind at, const wide *keys) {
    size_t top = k->top, met = TREE_WIDTH;
    assert(top + TREE_WIDTH <= WALK_STACK);
    // A facet is numbered by its packet or patch and its lane, and a patch by its lane alone.
    uint32_t lane_0 = at == CHILD_TILE ? child_of(CHILD_PATCH, 0) : child_of(CHILD_FACET, walker_item(k) * TREE_WIDTH);
#pragma GCC unroll 2
    for (size_t part = 0; part < PARTS; part++) {
        wide key = keys[part];
        wide_mask children = ((wide_mask)key & (TREE_WIDTH - 1)) + (int32_t)lane_0;
        memcpy(k->keys + top + part * WIDE, &key, sizeof key);
        if (at != CHILD_NODE)
            memcpy(k->children + top + part * WIDE, &children, sizeof children);
        met -= wide_count_negative(key);
    }
    if (at == CHILD_NODE)
        push_children(k, top, met, keys);
    k->top = (uint32_t)(top + met);
}

// Steps one walker, or as many as share a sort.
KERNEL_INLINE void step(walker *const *list, size_t count, child_kind at, probe_kind kind, int dim, walker **stepped) {
    walker *group[STEPS_A_SORT];
    wide keys[2] = {{0}};
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        test_children(stepped[i] = group[i] = list[i], at, kind, dim, keys + i * PARTS);
    wide_regroup(keys);
    sort_keys(keys, keys + 1);
    wide_regroup(keys);
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i++)
        push_sorted(group[i], at, keys + i * PARTS);
}

// Steps all who are at this kind of child, and appends them to `stepped`. Returns its new end.
KERNEL_INLINE walker **step_all(walk *w, child_kind at, probe_kind kind, int dim, walker **stepped) {
    walker_list list = walk_stopped_at(w, at);
    size_t i = 0;
    for (; i + STEPS_A_SORT <= list.count; i += STEPS_A_SORT)
        step(list.walkers + i, STEPS_A_SORT, at, kind, dim, stepped + i);
    if (i < list.count)
        step(list.walkers + i, 1, at, kind, dim, stepped + i);
    return stepped + list.count;
}

KERNEL_LOOP walker **step_packets(walk *w, walker **stepped) {
    if (w->dim == 2)
        return w->kind == PROBE_DISTANCE ? step_all(w, CHILD_PACKET, PROBE_DISTANCE, 2, stepped)
                                         : step_all(w, CHILD_PACKET, PROBE_PATH, 2, stepped);
    return w->kind == PROBE_RAY    ? step_all(w, CHILD_PACKET, PROBE_RAY, 3, stepped)
           : w->kind == PROBE_PATH ? step_all(w, CHILD_PACKET, PROBE_PATH, 3, stepped)
                                   : step_all(w, CHILD_PACKET, PROBE_DISTANCE, 3, stepped);
}

KERNEL_LOOP walker **step_grids(walk *w, walker **stepped) {
    if (w->kind == PROBE_DISTANCE)
        return step_all(w, CHILD_PATCH, PROBE_DISTANCE, 3, step_all(w, CHILD_TILE, PROBE_DISTANCE, 3, stepped));
    stepped = step_all(w, CHILD_TILE, PROBE_PATH, 3, stepped);
    return w->kind == PROBE_RAY ? step_all(w, CHILD_PATCH, PROBE_RAY, 3, stepped)
                                : step_all(w, CHILD_PATCH, PROBE_PATH, 3, stepped);
}

// Nodes and packets are fetched as they come off the stack. What a heightfield needs is fetched a little later, here.
KERNEL_LOOP void fetch_grids(walk *w) {
    walker_list tiles = walk_stopped_at(w, CHILD_TILE), patches = walk_stopped_at(w, CHILD_PATCH);
    for (size_t i = 0; i < tiles.count; i++) {
        walker *k = tiles.walkers[i];
        k->tile = grid_tile_start(k->grid, walker_item(k));
        __builtin_prefetch(k->at = k->grid->tiles + walker_item(k));
    }
    for (size_t i = 0; i < patches.count; i++) {
        const height_grid *g = patches.walkers[i]->grid;
        grid_place first = grid_patch_start(g, patches.walkers[i]->tile, walker_item(patches.walkers[i]));
        for (uint32_t row = first.row; row <= first.row + PATCH_SIDE && row < g->rows; row++)
            __builtin_prefetch(g->heights + (size_t)row * g->columns + first.column + 1);
    }
}

// Takes a walker's next child off its stack, has it fetched, and files the walker.
KERNEL_INLINE uint64_t take_next(walk *w, uint64_t lengths, walker *k, int dim) {
    // For any other kind the root is fetched, which is harmless.
    static const struct {
        size_t unit[CHILD_KINDS], fifth_line[CHILD_KINDS];
    } by_kind = {{sizeof(tree_node), PACKET_UNIT}, {0, 256}};
    assert(k->top > 0);
    uint32_t child = k->current = k->children[--k->top];
    child_kind kind = child_kind_of(child);
    const char *at = k->at = (const char *)k->nodes + child_number(child) * by_kind.unit[kind];
    __builtin_prefetch(at);
    __builtin_prefetch(at + 64);
    __builtin_prefetch(at + 128);
    if (dim == 3) {
        __builtin_prefetch(at + 192);
        __builtin_prefetch(at + by_kind.fifth_line[kind]);
    }
    w->lists[kind][walk_length(lengths, kind)] = k;
    return lengths + (1ull << 8 * kind);
}

KERNEL_INLINE void walk_rounds(walk *w, probe_kind kind, int dim) {
    walker *stepped[WALK_WINDOW], **end = stepped;
    for (uint64_t lengths = w->lengths;; lengths &= WALK_STOPPED) {
        for (walker **k = stepped; k < end; k++)
            lengths = take_next(w, lengths, *k, dim);
        if (w->waiting_count) {
            size_t waiting = w->waiting_count, room = WALK_WINDOW - walk_total(lengths & WALK_STEPPING);
            w->waiting_count = waiting > room ? waiting - room : 0;
            for (size_t i = w->waiting_count; i < waiting; i++)
                lengths = take_next(w, lengths, w->waiting[i], dim);
        }
        w->lengths = lengths;
        size_t stepping = walk_total(lengths & WALK_STEPPING);
        if (!w->waiting_count && stepping <= walk_total(lengths & WALK_STOPPED))
            return;
        w->steps += stepping;
        bool grids = lengths & (WALK_LENGTH(CHILD_TILE) | WALK_LENGTH(CHILD_PATCH));
        if (grids)
            fetch_grids(w);
        end = step_all(w, CHILD_NODE, kind, dim, stepped);
        if (lengths & WALK_LENGTH(CHILD_PACKET))
            end = step_packets(w, end);
        if (grids)
            end = step_grids(w, end);
    }
}

static void advance(walk *w) {
    if (w->kind == PROBE_DISTANCE)
        w->dim == 2 ? walk_rounds(w, PROBE_DISTANCE, 2) : walk_rounds(w, PROBE_DISTANCE, 3);
    else
        w->dim == 2 ? walk_rounds(w, PROBE_PATH, 2) : walk_rounds(w, PROBE_PATH, 3);
}

static void clip(walker *k, float most) {
    int32_t bits;
    memcpy(&bits, &most, sizeof bits);
    k->clip = most;
    drop_beyond(k, bits | (TREE_WIDTH - 1));
}

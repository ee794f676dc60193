// The walk's inner loops, written for vectors of any width. The file that includes it first defines:
//
//     WIDE                        how many floats the type `wide` holds: 4, 8 or 16
//     wide_mask                   the result of a comparison, which `|` combines
//     wide_above, wide_negative, wide_disjoint    where a > b, where the sign bit is set, and where a & b is 0
//     wide_all, wide_sqrt, wide_select
//     wide_min, wide_max          which give their second argument if the first is NaN
//     wide_shuffle, wide_interleave_low, wide_interleave_high     as in SSE, within each group of four lanes
//     wide_join, wide_broadcast, narrow_of_quads                  which fill a register: see tree/lanes.h
//     wide_to_quads, wide_to_steps                between two registers of keys by step and as tree/sort.h has them
//     wide_negative_bits, count_bits
//     children_in_order, store_step, drop_beyond  the operations that move lanes about by number
//
// A round takes some walkers one step each. One loop for each kind of child tests, and a last one sorts, pushes and
// takes each walker's next child. As one loop, a turn would be too long for the processor to overlap with the next.
#pragma once

#include "engine/tree/cull.h"
#include "engine/tree/sort.h"

// So many walkers step at a time. Their stacks and the nodes fetched for them then fit the first cache.
#define WALK_WINDOW 64
// The steps whose keys fill two registers.
#define STEPS_A_SORT (2 * WIDE / TREE_WIDTH)

// The steps of a round that have been tested. Registers may run past them, and what they find there is ignored.
typedef struct {
    // A key carries its lane in its lowest bits, and that of a child that was missed is negative.
    _Alignas(64) float keys[WALK_WINDOW + STEPS_A_SORT][TREE_WIDTH];
    uint32_t children[WALK_WINDOW + STEPS_A_SORT][TREE_WIDTH];
    walker *walkers[WALK_WINDOW + STEPS_A_SORT];
} tested_steps;

KERNEL_INLINE wide_int children_of(lanes l, child_kind at, wide_int lane) {
    if (at == CHILD_NODE)
        return (wide_int)wide_load(l, offsetof(tree_node, child));
    // A patch is numbered by its lane alone, and a facet by its packet or patch and its lane.
    if (at == CHILD_TILE)
        return lane | (int32_t)child_of(CHILD_PATCH, 0);
    wide_int leaf = (wide_int)wide_spread(l, current) & (int32_t)PACKET_MAX_PLACE;
    return leaf * TREE_WIDTH | lane | (int32_t)child_of(CHILD_FACET, 0);
}

KERNEL_INLINE void test_children(lanes l, child_kind at, probe_kind kind, int dim, tested_steps *out, size_t step) {
    static const int32_t numbers[TREE_WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7};
    wide key;
    wide_mask missed = at == CHILD_NODE     ? miss_node(l, kind, dim, &key)
                       : at == CHILD_PACKET ? miss_packet(l, kind, dim, &key)
                       : at == CHILD_TILE   ? miss_tile(l, kind, &key)
                                            : miss_patch(l, kind, &key);
    wide_int lane = wide_of_table(numbers, l.part), children = children_of(l, at, lane);
    key = wide_select(missed, wide_all(-1), (wide)(((wide_int)key & -TREE_WIDTH) | lane));
    memcpy((narrow *)(out->keys + step) + l.part, &key, sizeof key);
    memcpy((narrow *)(out->children + step) + l.part, &children, sizeof children);
}

// Tests all who are at this kind of child, as the steps from `step` on. Returns the step after them.
KERNEL_INLINE size_t test_all(walk *w, child_kind at, probe_kind kind, int dim, tested_steps *out, size_t step) {
    walker_list list = walk_stopped_at(w, at);
    // An odd one out shares the register with itself.
    if (JOINED > 1 && list.count)
        list.walkers[list.count] = list.walkers[list.count - 1];
    for (size_t i = 0; i < list.count; i += JOINED) {
        const walker *first = list.walkers[i], *second = list.walkers[i + JOINED - 1];
#pragma GCC unroll 2
        for (int part = 0; part < PARTS; part++)
            test_children((lanes){first, second, part}, at, kind, dim, out, step + i);
        memcpy(out->walkers + step + i, list.walkers + i, sizeof(walker *[JOINED]));
    }
    return step + list.count;
}

KERNEL_LOOP size_t test_packets(walk *w, tested_steps *out, size_t step) {
    if (w->dim == 2)
        return w->kind == PROBE_DISTANCE ? test_all(w, CHILD_PACKET, PROBE_DISTANCE, 2, out, step)
                                         : test_all(w, CHILD_PACKET, PROBE_PATH, 2, out, step);
    return w->kind == PROBE_RAY    ? test_all(w, CHILD_PACKET, PROBE_RAY, 3, out, step)
           : w->kind == PROBE_PATH ? test_all(w, CHILD_PACKET, PROBE_PATH, 3, out, step)
                                   : test_all(w, CHILD_PACKET, PROBE_DISTANCE, 3, out, step);
}

KERNEL_LOOP size_t test_grids(walk *w, tested_steps *out, size_t step) {
    if (w->kind == PROBE_DISTANCE)
        return test_all(w, CHILD_PATCH, PROBE_DISTANCE, 3, out, test_all(w, CHILD_TILE, PROBE_DISTANCE, 3, out, step));
    step = test_all(w, CHILD_TILE, PROBE_PATH, 3, out, step);
    return w->kind == PROBE_RAY ? test_all(w, CHILD_PATCH, PROBE_RAY, 3, out, step)
                                : test_all(w, CHILD_PATCH, PROBE_PATH, 3, out, step);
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

// Those from `first` on. An item of a nested tree is taken for one of the caller's, which is harmless.
KERNEL_INLINE size_t fetch_items(walk *w, size_t first) {
    walker_list list = walk_stopped_at(w, CHILD_ITEM);
    for (size_t i = first; w->items && i < list.count; i++) {
        uintptr_t item = (uintptr_t)w->items + walker_item(list.walkers[i]) * w->item_size;
        __builtin_prefetch((const void *)item);        // NOLINT(performance-no-int-to-ptr)
        __builtin_prefetch((const void *)(item + 64)); // NOLINT(performance-no-int-to-ptr)
    }
    return list.count;
}

// Takes a walker's next child off its stack, has it fetched, and files the walker.
KERNEL_INLINE uint64_t take_next(walk *w, uint64_t lengths, walker *k, size_t top, int dim) {
    // For any other kind the root is fetched, which is harmless.
    static const struct {
        size_t unit[CHILD_KINDS], fifth_line[CHILD_KINDS];
    } by_kind = {{sizeof(tree_node), PACKET_UNIT}, {0, 256}};
    assert(top > 0);
    uint32_t child = k->current = k->children[top - 1];
    k->top = (uint32_t)(top - 1);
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

typedef struct {
    wide keys[2], children[2];
    uint32_t missed; // A bit for each lane, in the order before the sort.
} sorted_steps;

KERNEL_INLINE sorted_steps sort_steps(const tested_steps *tested, size_t first) {
    sorted_steps s;
    memcpy(s.keys, tested->keys + first, sizeof *s.keys);
    memcpy(s.keys + 1, (const wide *)(tested->keys + first) + 1, sizeof *s.keys);
    s.missed = wide_negative_bits(s.keys[0]) | wide_negative_bits(s.keys[1]) << WIDE;
    wide_to_quads(s.keys);
    sort_keys(s.keys, s.keys + 1);
    wide_to_steps(s.keys);
    children_in_order((const uint32_t *)(tested->children + first), s.keys, s.children);
    return s;
}

// Pushes the children that were met, the nearest last, and files each walker under its next.
KERNEL_INLINE uint64_t finish_steps(walk *w, uint64_t lengths, const tested_steps *tested, size_t count, int dim) {
    sorted_steps next = sort_steps(tested, 0);
    for (size_t first = 0; first < count; first += STEPS_A_SORT) {
        // The next sort is begun before this one's results are used, which hides how long it takes.
        sorted_steps s = next;
        next = sort_steps(tested, first + STEPS_A_SORT);
#pragma GCC unroll 4
        for (size_t i = 0; i < STEPS_A_SORT; i++) {
            if (first + i == count)
                return lengths;
            walker *k = tested->walkers[first + i];
            size_t top = k->top;
            assert(top + TREE_WIDTH <= WALK_STACK);
            store_step(k->keys + top, s.keys, i);
            store_step(k->children + top, s.children, i);
            lengths = take_next(w, lengths, k, top + TREE_WIDTH - count_bits(s.missed >> TREE_WIDTH * i & 255), dim);
        }
    }
    return lengths;
}

KERNEL_INLINE void walk_rounds(walk *w, probe_kind kind, int dim) {
    tested_steps tested;
    size_t fetched = 0;
    for (uint64_t lengths = w->lengths;;) {
        if (w->waiting_count) {
            size_t waiting = w->waiting_count, room = WALK_WINDOW - walk_total(lengths & WALK_STEPPING);
            w->waiting_count = waiting > room ? waiting - room : 0;
            for (size_t i = w->waiting_count; i < waiting; i++)
                lengths = take_next(w, lengths, w->waiting[i], w->waiting[i]->top, dim);
        }
        w->lengths = lengths;
        fetched = fetch_items(w, fetched);
        size_t stepping = walk_total(lengths & WALK_STEPPING);
        if (!w->waiting_count && stepping <= walk_total(lengths & WALK_STOPPED))
            return;
        w->steps += stepping;
        bool grids = lengths & (WALK_LENGTH(CHILD_TILE) | WALK_LENGTH(CHILD_PATCH));
        if (grids)
            fetch_grids(w);
        size_t count = test_all(w, CHILD_NODE, kind, dim, &tested, 0);
        if (lengths & WALK_LENGTH(CHILD_PACKET))
            count = test_packets(w, &tested, count);
        if (grids)
            count = test_grids(w, &tested, count);
        lengths = finish_steps(w, lengths & WALK_STOPPED, &tested, count, dim);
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

#include "engine/tree/split.h"

#include <math.h>

#include "engine/base/memory.h"

enum { MAX_BINS = 32, CODE_BITS = 24 };

// Twice the centre, which orders entries just as well.
static float4 centre_of(const tree_entry *e) {
    box32 box = entry_box(e);
    return box.low + box.high;
}

static box32 centres_of(const tree_entry *entries, size_t count) {
    box32 all = BOX32_EMPTY;
    for (size_t i = 0; i < count; i++) {
        float4 centre = centre_of(entries + i);
        all = box32_union(all, (box32){centre, centre});
    }
    return all;
}

typedef struct {
    float4 origin, scale;
} grid;

// `cells` to each of `size`; an axis without size has one cell.
static grid grid_over(box32 centres, float4 size, int cells) {
    float4 scale = ((float)cells * 0.9999f) / float4_max(size, float4_all(1e-30f));
    return (grid){centres.low, scale};
}

static int4 grid_cell(grid g, const tree_entry *e) {
    return __builtin_convertvector((centre_of(e) - g.origin) * g.scale, int4);
}

// A node costs the same whether it is full or not, so parts are counted in nodes.
static float cost_of(box32 box, size_t count, int dim) {
    return box32_area(box, dim) * (float)(int64_t)((count + TREE_WIDTH - 1) / TREE_WIDTH);
}

typedef struct {
    box32 box[MAX_BINS];
    uint32_t count[MAX_BINS];
} axis_bins;

typedef struct {
    float cost;
    int axis, bin; // The second part starts at this bin.
} cut;

static void find_cut(const axis_bins *bins, int bin_count, size_t count, int axis, int dim, cut *best) {
    float cost_from[MAX_BINS];
    box32 box = BOX32_EMPTY;
    size_t taken = 0;
    for (int bin = bin_count - 1; bin > 0; bin--) {
        box = box32_union(box, bins->box[bin]);
        taken += bins->count[bin];
        cost_from[bin] = cost_of(box, taken, dim);
    }
    box = BOX32_EMPTY;
    taken = 0;
    for (int bin = 1; bin < bin_count; bin++) {
        box = box32_union(box, bins->box[bin - 1]);
        taken += bins->count[bin - 1];
        if (taken == 0 || taken == count)
            continue;
        float cost = cost_of(box, taken, dim) + cost_from[bin];
        if (cost < best->cost)
            *best = (cut){cost, axis, bin};
    }
}

size_t split_by_area(tree_entry *entries, size_t count, int dim) {
    int bin_count = count < 64 ? MAX_BINS / 2 : MAX_BINS;
    box32 centres = centres_of(entries, count);
    grid g = grid_over(centres, centres.high - centres.low, bin_count);
    axis_bins bins[3];
    for (int axis = 0; axis < 3; axis++)
        for (int bin = 0; bin < bin_count; bin++)
            bins[axis].box[bin] = BOX32_EMPTY, bins[axis].count[bin] = 0;
    for (size_t i = 0; i < count; i++) {
        int4 cell = grid_cell(g, entries + i);
        box32 box = entry_box(entries + i);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++) {
            bins[axis].box[cell[axis]] = box32_union(bins[axis].box[cell[axis]], box);
            bins[axis].count[cell[axis]]++;
        }
    }
    cut best = {INFINITY, -1, 0};
    for (int axis = 0; axis < dim; axis++)
        find_cut(bins + axis, bin_count, count, axis, dim, &best);
    if (best.axis < 0)
        return count / 2;
    // Always swapping costs less than a branch that cannot be predicted.
    size_t first = 0;
    for (size_t i = 0; i < count; i++) {
        tree_entry e = entries[i];
        bool before = int4_bits(grid_cell(g, entries + i) < best.bin) >> best.axis & 1;
        entries[i] = entries[first];
        entries[first] = e;
        first += before;
    }
    return first;
}

static uint32_t code_of(int4 cell, int dim) {
    if (dim == 2) {
        cell = (cell | cell << 8) & 0x00ff00ff;
        cell = (cell | cell << 4) & 0x0f0f0f0f;
        cell = (cell | cell << 2) & 0x33333333;
        cell = (cell | cell << 1) & 0x55555555;
    } else {
        cell = (cell | cell << 8) & 0x00f00f;
        cell = (cell | cell << 4) & 0x0c30c3;
        cell = (cell | cell << 2) & 0x249249;
    }
    return (uint32_t)(cell[0] | cell[1] << 1 | cell[2] << 2);
}

bool sort_by_code(tree_entry *entries, uint32_t *codes, size_t count, int dim) {
    tree_entry *unsorted = memory_alloc(count * (sizeof(tree_entry) + 2 * sizeof(uint64_t)));
    if (!unsorted)
        return false;
    memcpy(unsorted, entries, count * sizeof *entries);
    uint64_t *keys = (uint64_t *)(unsorted + count), *spare = keys + count;
    box32 centres = centres_of(entries, count);
    float4 size = centres.high - centres.low;
    grid g = grid_over(centres, float4_all(fmaxf(size[0], fmaxf(size[1], size[2]))), 1 << CODE_BITS / dim);
    uint32_t starts[CODE_BITS / 8][256] = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t code = code_of(grid_cell(g, entries + i), dim);
        keys[i] = (uint64_t)i << 32 | code;
        starts[0][code & 255]++, starts[1][code >> 8 & 255]++, starts[2][code >> 16]++;
    }
    for (int digit = 0; digit < CODE_BITS / 8; digit++) {
        uint32_t *start = starts[digit], sum = 0;
        for (int value = 0; value < 256; value++) {
            uint32_t here = start[value];
            start[value] = sum;
            sum += here;
        }
        for (size_t i = 0; i < count; i++)
            spare[start[keys[i] >> 8 * digit & 255]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
    for (size_t i = 0; i < count; i++) {
        entries[i] = unsorted[keys[i] >> 32];
        codes[i] = (uint32_t)keys[i];
    }
    memory_free(unsorted);
    return true;
}

size_t split_by_code(const uint32_t *codes, size_t count) {
    uint32_t bit = 0x80000000u >> __builtin_clz(codes[0] ^ codes[count - 1]);
    size_t last_clear = 0;
    for (size_t span = count; span > 1; span -= span / 2)
        last_clear += codes[last_clear + span / 2] & bit ? 0 : span / 2;
    return last_clear + 1;
}

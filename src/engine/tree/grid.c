#include "engine/tree/grid.h"

#include "engine/base/memory.h"
#include "engine/tree/build.h"

static size_t tiles_along(uint32_t samples, uint32_t tile_cells) {
    return (samples - 2) / tile_cells + 1;
}

// Tiles are 2 by 4 patches, unless the field is so narrow that another shape wastes clearly less memory at its edge.
static size_t choose_tiles(height_grid *g) {
    static const uint32_t patches_across[] = {4, 2, 8, 1};
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; i < sizeof patches_across / sizeof *patches_across; i++) {
        uint32_t across = patches_across[i], rows = TREE_WIDTH / across * PATCH_SIDE, columns = across * PATCH_SIDE;
        size_t count = tiles_along(g->rows, rows) * tiles_along(g->columns, columns);
        if (count + count / 16 >= fewest)
            continue;
        fewest = count;
        g->tile_rows = rows;
        g->tile_columns = columns;
        g->tiles_across = (uint32_t)tiles_along(g->columns, columns);
        for (uint32_t lane = 0; lane < TREE_WIDTH; lane++) {
            g->patch_row[lane] = (int32_t)(lane / across * PATCH_SIDE);
            g->patch_column[lane] = (int32_t)(lane % across * PATCH_SIDE);
        }
    }
    return fewest;
}

// Empty for a patch that lies off the field.
static box32 patch_box(const height_grid *g, grid_place first) {
    box32 box = BOX32_EMPTY;
    if (first.row + 1 >= g->rows || first.column + 1 >= g->columns)
        return box;
    for (uint32_t row = first.row; row <= first.row + PATCH_SIDE && row < g->rows; row++) {
        for (uint32_t column = first.column; column <= first.column + PATCH_SIDE && column < g->columns; column++) {
            float4 at = {(float)column * g->cell_x, g->heights[(size_t)row * g->columns + column],
                         (float)row * g->cell_z, 0};
            box = box32_union(box, (box32){at, at});
        }
    }
    return box;
}

static tree_entry fill_tile(height_grid *g, uint32_t tile) {
    grid_place start = grid_tile_start(g, tile);
    box32 whole = BOX32_EMPTY;
    for (uint32_t lane = 0; lane < TREE_WIDTH; lane++) {
        box32 box = patch_box(g, grid_patch_start(g, start, lane));
        g->tiles[tile].low[lane] = box.low[1];
        g->tiles[tile].high[lane] = box.high[1];
        whole = box32_union(whole, box);
    }
    return entry_of(tile, box32_around(float4_all(0), whole), UINT32_MAX);
}

bool tree_build_grid(const float *heights, uint32_t rows, uint32_t columns, const double cell[2], packed_tree *out) {
    height_grid head = {
        .heights = heights, .rows = rows, .columns = columns, .cell_x = (float)cell[0], .cell_z = (float)cell[1]};
    size_t count = choose_tiles(&head);
    height_grid *g = memory_aligned(sizeof *g + count * sizeof(grid_tile));
    tree_entry *entries = g ? memory_alloc(count * sizeof *entries) : NULL;
    if (entries) {
        *g = head;
        for (uint32_t tile = 0; tile < count; tile++)
            entries[tile] = fill_tile(g, tile);
    }
    bool built = entries && tree_build(entries, count, 3, BUILD_BEST, out);
    memory_free(entries);
    if (!built) {
        memory_free(g);
        return false;
    }
    for (tree_node *n = out->nodes; n < out->nodes + out->node_count; n++)
        for (unsigned lane = 0; lane < TREE_WIDTH; lane++)
            if (child_is_item(n->child[lane]))
                n->child[lane] = child_of(CHILD_TILE, child_number(n->child[lane]));
    out->grid = g;
    return true;
}

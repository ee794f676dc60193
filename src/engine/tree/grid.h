// A heightfield's tree ends in tiles, which hold no triangles. A tile is eight patches, and a patch is 2 by 2 cells, or
// eight triangles. The walk treats a tile as a node and a patch as a packet, and works out their corners as it goes.
#pragma once

#include "engine/tree/node.h"

#define PATCH_SIDE 2

// One cache line: the least and the greatest height in each patch. A patch that lies off the field has low > high.
typedef struct {
    _Alignas(64) float low[TREE_WIDTH];
    float high[TREE_WIDTH];
} grid_tile;

typedef struct {
    // For each lane of a tile, where its patch starts, in cells from the tile's first.
    int32_t patch_row[TREE_WIDTH], patch_column[TREE_WIDTH];
    const float *heights;
    uint32_t rows, columns; // Of samples.
    float cell_x, cell_z;
    uint32_t tile_rows, tile_columns; // Of cells.
    uint32_t tiles_across;
    grid_tile tiles[];
} height_grid;

// A cell or a sample.
typedef struct {
    uint32_t row, column;
} grid_place;

static inline grid_place grid_tile_start(const height_grid *g, uint32_t tile) {
    return (grid_place){tile / g->tiles_across * g->tile_rows, tile % g->tiles_across * g->tile_columns};
}

static inline grid_place grid_patch_start(const height_grid *g, grid_place tile_start, uint32_t patch) {
    return (grid_place){tile_start.row + (uint32_t)g->patch_row[patch],
                        tile_start.column + (uint32_t)g->patch_column[patch]};
}

// A triangle is numbered within its tile: patch * 8, + 4 for the cell's second triangle, + the cell's row in the patch
// * 2 + its column.
static inline grid_place grid_triangle_cell(const height_grid *g, grid_place tile_start, uint32_t triangle) {
    grid_place patch = grid_patch_start(g, tile_start, triangle / TREE_WIDTH);
    return (grid_place){patch.row + (triangle >> 1 & 1), patch.column + (triangle & 1)};
}

static inline bool grid_triangle_is_second(uint32_t triangle) {
    return triangle & 4;
}

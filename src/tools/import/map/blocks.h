// Merging the filled cells of a layer into few bodies, and putting a 2D map's bodies in the level.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/level.h"

// A rectangle of cells that are alike.
typedef struct {
    int32_t column, row, width, height;
    uint32_t layers;
    uint16_t material;
    bool one_way;
} block;

// A one-way box that does not fill its cell, or a run of them.
typedef struct {
    bounds box;
    block cells;
} platform;

// Start with the level alone.
typedef struct {
    level *level;
    block *blocks;
    platform *platforms;
    size_t block_count, block_capacity, platform_count, platform_capacity;
} block_list;

// These take the layers, material and one_way of `like`.
void blocks_add_cell(block_list *list, int32_t column, int32_t row, const level_body *like);
void blocks_add_platform(block_list *list, int32_t column, int32_t row, const level_body *like, bounds box);
// Merges, adds the bodies and frees the list. `cells` takes a column and row to pixels, and `offset` moves all.
void blocks_finish(block_list *list, affine cells, vec offset, level_source source);

// Adds a body that is measured in pixels, moved by `shift`, at the scale that the user wants.
void map_place_body(level *l, level_body body, vec shift);

// An orthogonal Tiled map, in its own pixels with y down.
#pragma once

#include "tools/import/tiled/tileset.h"

// Whether the things in a layer are solid: all, none, or those that say so themselves.
typedef enum { SOLID_IF_MARKED, SOLID_ALL, SOLID_NONE } solidity;

// What a layer passes down, with that of the groups around it.
typedef struct {
    const char *name;
    vec offset;
    level_choice choice;
    solidity solid;
    bool one_way, parallax;
} layer_state;

// What a gid puts in a cell, worked out once: bodies placed for a cell whose bottom left is the origin.
typedef struct {
    bool marked, one_way;
    bool shaped; // Whether the rest is set; that waits until the tile is solid somewhere.
    bool full;   // Its one body is the cell's own box.
    size_t first, count;
} stamp;

typedef struct {
    level *level;
    tile_library library;
    vec cell; // In pixels.
    bool infinite;
    size_t cells_declared, without_extent;
    json_t *stamp_index; // By gid.
    stamp *stamps;
    size_t stamp_count, stamp_capacity;
    level_body *pieces; // The stamps' bodies.
    size_t piece_count, piece_capacity;
} tiled_map;

// tiled_read, with the files that the map names coming from `load`.
bool tiled_read_with(level *l, blob *file, tiled_loader *load);

void map_read_tile_layer(tiled_map *m, element layer, const layer_state *state);

// Whether the tile is solid wherever it is used.
bool map_tile_marked(const tiled_map *m, const tile *t);
// Appends to `pieces` a body for each of the tile's shapes, or for its rectangle if it has none.
void map_add_tile_pieces(tiled_map *m, const tile *t, affine frame);
// Adds a piece to the level, shifted by `shift`, with the layer's bits and name.
void map_add_body(tiled_map *m, level_body body, vec shift, const layer_state *state);

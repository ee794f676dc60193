// A Tiled map, in its own pixels with y down.
#pragma once

#include "tools/import/map/blocks.h"
#include "tools/import/tiled/tileset.h"

// Whether the things in a layer are solid: all, none, or those that say so themselves.
typedef enum { SOLID_IF_MARKED, SOLID_ALL, SOLID_NONE } solidity;

// What a layer passes down, with that of the groups around it.
typedef struct {
    const char *name;
    vec offset;
    level_choice choice;
    solidity solid;
    uint16_t material;
    bool one_way, parallax;
} layer_state;

// One shape of a tile or object, with the material and the choice that it has of its own.
typedef struct {
    level_body body;
    level_choice choice;
} map_piece;

// What a gid puts in a cell, worked out once: pieces placed for a cell whose foot is the origin.
typedef struct {
    bool marked;
    level_choice choice;
    uint16_t material;
    bool shaped; // Whether the rest is set; that waits until the tile may be solid somewhere.
    bool full;   // Its one piece is the cell itself.
    size_t first, count;
} stamp;

typedef struct {
    level *level;
    tile_library library;
    tiled_grid grid;
    bool infinite;
    bool by_file;  // The file's own marks say what is solid.
    bool by_parts; // See rules_choose_parts.
    size_t cells_declared, without_extent;
    json_t *stamp_index; // By gid.
    stamp *stamps;
    size_t stamp_count, stamp_capacity;
    map_piece *pieces;
    size_t piece_count, piece_capacity;
} tiled_map;

void map_read_tile_layer(tiled_map *m, element layer, const layer_state *state);

// Whether the tile is solid wherever it is used.
bool map_tile_marked(const tiled_map *m, const tile *t);
uint16_t map_material(tiled_map *m, const json_t *properties, uint16_t inherited);
void map_add_piece(tiled_map *m, map_piece piece);
size_t map_tile_shape_count(const tile *t);
// Appends a piece for each of the tile's shapes, or for its rectangle if it has none.
void map_add_tile_pieces(tiled_map *m, const tile *t, affine frame);
// Sets `out` to the piece's body with its layers and material. False if it is not solid, where `solid` is what the
// file says about the tile or object.
bool map_resolve(const tiled_map *m, const map_piece *piece, const layer_state *state, bool solid, level_body *out);

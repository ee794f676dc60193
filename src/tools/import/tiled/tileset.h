// What a map refers to: its tilesets, their tiles, and object templates.
#pragma once

#include "tools/import/tiled/grid.h"
#include "tools/import/tiled/project.h"

// The high bits of a gid. On a hexagonal map the third is a turn of 60 degrees, and only those use the fourth.
#define GID_FLIP_X 0x80000000u
#define GID_FLIP_Y 0x40000000u
#define GID_FLIP_DIAGONAL 0x20000000u
#define GID_TURN_120 0x10000000u
#define GID_TILE 0x0FFFFFFFu

typedef struct {
    uint32_t first_gid;
    element tileset;
} tileset_entry;

typedef struct {
    level *level;
    tiled_project project;
    json_t *documents; // By path, each read once.
    tileset_entry *tilesets;
    size_t tileset_count;
} tile_library;

typedef struct {
    element tileset;
    element own;              // The tile's properties and shapes; empty for most.
    const json_t *properties; // With its class's defaults.
    vec size;                 // Of its picture.
    uint32_t flips;
} tile;

bool library_open(tile_library *library, element map);
void library_close(tile_library *library);

// The tile of a gid that `user` holds.
bool library_tile(tile_library *library, element user, uint32_t gid, tile *out);

// An object with its template's values filled in.
typedef struct {
    element object, template;
    bool has_tile;
    tile tile;
    json_t *properties; // Its own, over its template's and its class's defaults. They live as long as the object.
} resolved_object;

bool library_object(tile_library *library, element object, resolved_object *out);

// Where a tile's picture, and so its shapes, lie when Tiled draws it at `size` with its bottom left at the origin.
affine tile_frame(const tiled_grid *grid, const tile *t, vec size);
// The same for a tile object, in the object's own coordinates.
affine tile_object_frame(const tiled_grid *grid, const tile *t, element object);
// Where one of the tile's shapes lies in its picture.
affine tile_shape_frame(const tile *t, element shape);

// Where Tiled draws a map's cells and objects, in pixels with y down, for each orientation.
#pragma once

#include "tools/import/affine.h"
#include "tools/import/map/element.h"

enum { GRID_LARGEST_CELL = 1 << 20 };

typedef enum { GRID_ORTHOGONAL, GRID_ISOMETRIC, GRID_STAGGERED, GRID_HEXAGONAL } grid_kind;

typedef struct {
    grid_kind kind;
    vec cell;          // The size of the rectangle around a cell.
    double top_corner; // Isometric: the x of the map's topmost point.
    // Staggered and hexagonal. A staggered map's cell is a hexagon with two sides of length 0.
    bool columns_shift; // Every other column is shifted down; otherwise every other row to the right.
    bool even_shift;    // The even ones are shifted; otherwise the odd.
    vec inset;          // How far along the rectangle's edges the slanted sides end.
    vec pitch;          // From one row or column to the next on the shifted axis, and the shift on the other.
} tiled_grid;

tiled_grid grid_read(element map);
// The bottom left of the rectangle around a cell, on which its tile stands.
vec grid_cell_foot(const tiled_grid *grid, int32_t column, int32_t row);
// A cell's own diamond or hexagon, from its foot.
level_shape grid_cell_outline(const tiled_grid *grid);
// Orthogonal and isometric only: from columns and rows to pixels.
affine grid_lattice(const tiled_grid *grid);
// Where an object's own coordinates lie: at its position, turned by its rotation. On an isometric map a shape lies
// `on_ground`, and is projected like the cells, while a picture stands upright.
affine grid_object_frame(const tiled_grid *grid, element object, bool on_ground);

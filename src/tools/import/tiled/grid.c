#include "tools/import/tiled/grid.h"

#include <string.h>

// Tiled works these out in whole pixels, and takes a pixel off a cell that would not be symmetrical in them.
static void read_stagger(element map, tiled_grid *grid) {
    grid->columns_shift = strcmp(element_text(map, "staggeraxis"), "x") == 0;
    grid->even_shift = strcmp(element_text(map, "staggerindex"), "even") == 0;
    vec side = {0};
    if (grid->kind == GRID_HEXAGONAL)
        side.axis[!grid->columns_shift] = (double)element_integer(map, "hexsidelength", 0, 0, GRID_LARGEST_CELL);
    grid->inset = vec_of(trunc((grid->cell.x - side.x) / 2), trunc((grid->cell.y - side.y) / 2), 0);
    grid->pitch = vec_add(grid->inset, side);
    grid->cell = vec_add(grid->pitch, grid->inset);
}

tiled_grid grid_read(element map) {
    static const char *const names[] = {[GRID_ORTHOGONAL] = "orthogonal",
                                        [GRID_ISOMETRIC] = "isometric",
                                        [GRID_STAGGERED] = "staggered",
                                        [GRID_HEXAGONAL] = "hexagonal"};
    const char *orientation = element_text(map, "orientation");
    tiled_grid grid = {.kind = GRID_HEXAGONAL};
    while (grid.kind > GRID_ORTHOGONAL && strcmp(orientation, names[grid.kind]) != 0)
        grid.kind--;
    if (*orientation && strcmp(orientation, names[grid.kind]) != 0)
        element_fail(map, "%.40s maps are not supported, only orthogonal, isometric, staggered and hexagonal ones",
                     orientation);
    grid.cell.x = (double)element_integer(map, "tilewidth", 0, 1, GRID_LARGEST_CELL);
    grid.cell.y = (double)element_integer(map, "tileheight", 0, 1, GRID_LARGEST_CELL);
    if (grid.kind == GRID_ISOMETRIC)
        grid.top_corner = floor((double)element_integer(map, "height", -1, 0, INT32_MAX) * grid.cell.x / 2);
    if (grid.kind == GRID_STAGGERED || grid.kind == GRID_HEXAGONAL)
        read_stagger(map, &grid);
    return grid;
}

affine grid_lattice(const tiled_grid *grid) {
    vec half = vec_scale(grid->cell, 0.5);
    if (grid->kind != GRID_ISOMETRIC)
        return affine_scaling(grid->cell.x, grid->cell.y, 1);
    return (affine){{half, vec_of(-half.x, half.y, 0), vec_of(0, 0, 1)}, vec_of(grid->top_corner, 0, 0)};
}

vec grid_cell_foot(const tiled_grid *grid, int32_t column, int32_t row) {
    affine lattice = grid_lattice(grid);
    vec corner = affine_point(&lattice, vec_of(column, row, 0));
    if (grid->kind == GRID_ISOMETRIC) {
        corner.x -= grid->cell.x / 2;
    } else if (grid->kind != GRID_ORTHOGONAL) {
        int along = !grid->columns_shift;
        int32_t line = grid->columns_shift ? column : row;
        corner.axis[along] = line * grid->pitch.axis[along];
        if ((line % 2 == 0) == grid->even_shift)
            corner.axis[!along] += grid->pitch.axis[!along];
    }
    return vec_of(corner.x, corner.y + grid->cell.y, 0);
}

level_shape grid_cell_outline(const tiled_grid *grid) {
    vec size = grid->cell, inset = grid->kind == GRID_ISOMETRIC ? vec_scale(size, 0.5) : grid->inset;
    vec points[8];
    for (int i = 0; i < 8; i++) {
        vec corner = i & 4 ? vec_of(inset.x, 0, 0) : vec_of(0, inset.y, 0);
        points[i] = vec_of(i & 1 ? size.x - corner.x : corner.x, i & 2 ? corner.y - size.y : 0 - corner.y, 0);
    }
    return level_hull(points, 8);
}

affine grid_object_frame(const tiled_grid *grid, element object, bool on_ground) {
    affine frame = affine_turn(element_number(object, "rotation", 0));
    vec position = vec_of(element_number(object, "x", 0), element_number(object, "y", 0), 0);
    if (grid->kind == GRID_ISOMETRIC) {
        // Both of an object's coordinates count a cell's side as the cell's height. The turn comes after the
        // projection.
        affine projection = affine_compose(grid_lattice(grid), affine_scaling(1 / grid->cell.y, 1 / grid->cell.y, 1));
        position = affine_point(&projection, position);
        frame = on_ground ? affine_compose(frame, projection) : frame;
    }
    frame.origin = position;
    return frame;
}

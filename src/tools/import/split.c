#include "tools/import/split.h"

#include "tools/import/heap.h"

#include <string.h>

typedef struct {
    size_t shape;
    vec shift;
} piece;

typedef struct {
    piece *items;
    size_t count, capacity;
} piece_list;

static void add_piece(level *l, piece_list *pieces, level_shape shape, vec shift) {
    HEAP_RESERVE(pieces->items, pieces->capacity, pieces->count + 1);
    pieces->items[pieces->count++] = (piece){level_add_shape(l, shape), shift};
}

static size_t array_bytes(const level *l, const level_shape *shape) {
    return 4 * (shape->vertex_count * (size_t)l->dim + shape->index_count + shape->rows * shape->columns) +
           (shape->materials ? 2 * (shape->index_count / 3) : 0);
}

// The pieces have the same pose and the same vertices along their seams, so they are as tight as the whole.
static void split_mesh(level *l, level_shape whole, size_t bytes, piece_list *pieces) {
    size_t dim = (size_t)l->dim;
    uint32_t *renumbered = heap_alloc(whole.vertex_count * sizeof *renumbered);
    memset(renumbered, 0xFF, whole.vertex_count * sizeof *renumbered);
    for (size_t at = 0; at < whole.index_count;) {
        level_shape part = {.form = FORM_MESH, .vertices = heap_alloc(bytes), .indices = heap_alloc(bytes)};
        part.materials = whole.materials ? heap_alloc(bytes) : NULL;
        size_t first = at, most_added = 4 * dim * (dim + 1) + (whole.materials ? 2 : 0); // By one triangle or segment.
        while (at < whole.index_count && (at % dim != 0 || array_bytes(l, &part) + most_added <= bytes)) {
            uint32_t vertex = whole.indices[at++];
            if (renumbered[vertex] == UINT32_MAX) {
                memcpy(part.vertices + dim * part.vertex_count, whole.vertices + dim * vertex, dim * sizeof(float));
                renumbered[vertex] = (uint32_t)part.vertex_count++;
            }
            part.indices[part.index_count++] = renumbered[vertex];
        }
        if (whole.materials)
            memcpy(part.materials, whole.materials + first / 3, (at - first) / 3 * sizeof *part.materials);
        for (size_t i = first; i < at; i++)
            renumbered[whole.indices[i]] = UINT32_MAX;
        add_piece(l, pieces, part, vec_of(0, 0, 0));
    }
    free(renumbered);
}

// Each tile has a position of its own and so rounds differently. They overlap by a cell, so that no seam can leak.
static void split_heightfield(level *l, level_shape whole, size_t bytes, piece_list *pieces) {
    size_t samples = bytes / sizeof(float), side = (size_t)sqrt((double)samples);
    size_t columns = samples / whole.columns >= 16 || whole.columns < side ? whole.columns : side;
    size_t rows = samples / columns;
    for (size_t top = 0, bottom = 0; bottom < whole.rows; top = bottom - 2) {
        bottom = top + rows < whole.rows ? top + rows : whole.rows;
        for (size_t left = 0, right = 0; right < whole.columns; left = right - 2) {
            right = left + columns < whole.columns ? left + columns : whole.columns;
            level_shape part = {.form = FORM_HEIGHTFIELD, .rows = bottom - top, .columns = right - left};
            memcpy(part.cell, whole.cell, sizeof part.cell);
            part.heights = heap_zeroed(part.rows * part.columns, sizeof(float));
            for (size_t row = top; row < bottom; row++)
                memcpy(part.heights + (row - top) * part.columns, whole.heights + row * whole.columns + left,
                       part.columns * sizeof(float));
            add_piece(l, pieces, part, vec_of((double)left * whole.cell[0], 0, (double)top * whole.cell[1]));
        }
    }
}

bool level_split(level *l, size_t bytes) {
    size_t shapes = l->shape_count, bodies = l->body_count;
    for (size_t i = 0; i < shapes && !l->failed; i++) {
        level_shape whole = l->shapes[i];
        if (array_bytes(l, &whole) <= bytes)
            continue;
        piece_list pieces = {0};
        (whole.form == FORM_MESH ? split_mesh : split_heightfield)(l, whole, bytes, &pieces);
        for (size_t b = 0; b < bodies; b++) {
            level_body body = l->bodies[b];
            for (size_t k = 0; body.shape == i && k < pieces.count; k++) {
                level_body part = body;
                part.shape = pieces.items[k].shape;
                part.position = level_body_point(l, &body, pieces.items[k].shift);
                if (k > 0) {
                    level_add_body(l, part);
                    continue;
                }
                l->bodies[b] = part;
                l->shapes[part.shape].uses++;
            }
        }
        free(pieces.items);
        level_shape_free(&whole);
        l->shapes[i] = (level_shape){0};
    }
    return !l->failed;
}

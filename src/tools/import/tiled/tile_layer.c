// Tile layers. Full tiles are merged into boxes: first along rows, across chunks, then rows of equal span downwards.
#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/tiled/cells.h"
#include "tools/import/tiled/map.h"

#include <string.h>

enum { FURTHEST_CELL = 1 << 28 };

typedef struct {
    int32_t column, row, width, height;
    bool one_way;
} block;

typedef struct {
    tiled_map *map;
    element layer;
    layer_state state;
    block *blocks;
    size_t block_count, block_capacity;
    size_t recent[256]; // For the gid last seen with this low byte: its stamp + 1.
    uint32_t recent_gids[256];
} layer_reader;

static void shape_stamp(tiled_map *m, const tile *t, stamp *s) {
    level *l = m->level;
    bool fitted = strcmp(element_text(t->tileset, "tilerendersize"), "grid") == 0;
    s->shaped = true;
    s->first = m->piece_count;
    map_add_tile_pieces(m, t, tile_frame(t, fitted ? m->cell : t->size));
    s->count = m->piece_count - s->first;
    if (s->count != 1)
        return;
    const level_body *body = &m->pieces[s->first];
    const level_shape *shape = &l->shapes[body->shape];
    vec half = vec_scale(m->cell, 0.5);
    s->full = shape->form == FORM_BOX && body->angle == 0 && vec_equal(shape->half, half) &&
              vec_equal(body->position, vec_of(half.x, -half.y, 0));
    s->one_way = body->one_way;
}

// NULL if the tile is not solid in this layer, or the level has failed.
static const stamp *solid_stamp(layer_reader *r, uint32_t gid) {
    tiled_map *m = r->map;
    tile t;
    size_t *index = &r->recent[gid % 256];
    if (*index == 0 || r->recent_gids[gid % 256] != gid) {
        r->recent_gids[gid % 256] = gid;
        *index = (size_t)json_integer_value(json_object_getn(m->stamp_index, (const char *)&gid, sizeof gid));
    }
    if (*index == 0) {
        if (!library_tile(&m->library, r->layer, gid, &t))
            return NULL;
        HEAP_RESERVE(m->stamps, m->stamp_capacity, m->stamp_count + 1);
        m->stamps[m->stamp_count++] = (stamp){.marked = map_tile_marked(m, &t)};
        *index = m->stamp_count;
        json_object_setn_new_nocheck(m->stamp_index, (const char *)&gid, sizeof gid, json_integer((json_int_t)*index));
        if (m->stamp_count > LEVEL_MAX_BODIES)
            element_fail(r->layer, "the map uses more than the limit of %d different tiles", LEVEL_MAX_BODIES);
    }
    stamp *s = &m->stamps[*index - 1];
    if (r->state.solid == SOLID_NONE || (r->state.solid == SOLID_IF_MARKED && !s->marked))
        return NULL;
    if (!s->shaped && library_tile(&m->library, r->layer, gid, &t))
        shape_stamp(m, &t, s);
    return s;
}

static void add_cell(layer_reader *r, const stamp *s, int32_t column, int32_t row) {
    tiled_map *m = r->map;
    if (!s->full) {
        for (size_t i = 0; i < s->count; i++) {
            level_body body = m->pieces[s->first + i];
            body.source = (level_source){.column = column, .row = row, .width = 1, .height = 1};
            map_add_body(m, body, vec_of(column * m->cell.x, (row + 1) * m->cell.y, 0), &r->state);
        }
        return;
    }
    bool one_way = s->one_way || r->state.one_way;
    block *last = r->block_count ? &r->blocks[r->block_count - 1] : NULL;
    if (last && last->row == row && last->column + last->width == column && last->one_way == one_way) {
        last->width++;
        return;
    }
    HEAP_RESERVE(r->blocks, r->block_capacity, r->block_count + 1);
    r->blocks[r->block_count++] = (block){column, row, 1, 1, one_way};
}

static void read_chunk(layer_reader *r, element chunk) {
    level *l = r->map->level;
    int32_t left = (int32_t)element_integer(chunk, "x", 0, -FURTHEST_CELL, FURTHEST_CELL);
    int32_t top = (int32_t)element_integer(chunk, "y", 0, -FURTHEST_CELL, FURTHEST_CELL);
    int32_t width = (int32_t)element_integer(chunk, "width", -1, 0, LEVEL_MAX_CELLS);
    int32_t height = (int32_t)element_integer(chunk, "height", -1, 0, LEVEL_MAX_CELLS);
    size_t count = (size_t)width * (size_t)height;
    r->map->cells_declared += count;
    if (r->map->cells_declared > LEVEL_MAX_CELLS)
        element_fail(r->layer, "the map's layers have more than the limit of %d cells", LEVEL_MAX_CELLS);
    uint32_t *gids = l->failed ? NULL : cells_decode(r->layer, chunk, count);
    for (size_t i = 0; gids && i < count && !l->failed; i++) {
        if (i % 65536 == 65535)
            progress_show("tiles", i, count);
        if ((gids[i] & GID_TILE) == 0)
            continue;
        l->filled_cells++;
        const stamp *s = solid_stamp(r, gids[i]);
        if (s)
            add_cell(r, s, left + (int32_t)i % width, top + (int32_t)i / width);
    }
    free(gids);
}

static int compare(int32_t a, int32_t b) {
    return (a > b) - (a < b);
}

static int by_row(const void *first, const void *second) {
    const block *a = first, *b = second;
    return a->row != b->row ? compare(a->row, b->row) : compare(a->column, b->column);
}

static int by_span(const void *first, const void *second) {
    const block *a = first, *b = second;
    if (a->column != b->column)
        return compare(a->column, b->column);
    return a->width != b->width ? compare(a->width, b->width) : compare(a->row, b->row);
}

// Platforms are not merged downwards, since each row has a top to land on.
static void merge(layer_reader *r, bool downwards) {
    qsort(r->blocks, r->block_count, sizeof *r->blocks, downwards ? by_span : by_row);
    block *last = r->blocks;
    for (const block *b = r->blocks + 1; b < r->blocks + r->block_count; b++) {
        if (!downwards && b->one_way == last->one_way && b->row == last->row && b->column == last->column + last->width)
            last->width += b->width;
        else if (downwards && !b->one_way && !last->one_way && b->column == last->column && b->width == last->width &&
                 b->row == last->row + last->height)
            last->height++;
        else
            *++last = *b;
    }
    r->block_count = (size_t)(last + 1 - r->blocks);
}

static void add_blocks(layer_reader *r) {
    tiled_map *m = r->map;
    merge(r, false);
    merge(r, true);
    qsort(r->blocks, r->block_count, sizeof *r->blocks, by_row);
    for (const block *b = r->blocks; b < r->blocks + r->block_count && !m->level->failed; b++) {
        vec half = vec_of(b->width * m->cell.x / 2, b->height * m->cell.y / 2, 0);
        level_body body = {.position = half, .one_way = b->one_way};
        body.shape = level_add_shape(m->level, (level_shape){.form = FORM_BOX, .half = half});
        body.source = (level_source){.column = b->column, .row = b->row, .width = b->width, .height = b->height};
        map_add_body(m, body, vec_of(b->column * m->cell.x, b->row * m->cell.y, 0), &r->state);
    }
}

void map_read_tile_layer(tiled_map *m, element layer, const layer_state *state) {
    layer_reader r = {.map = m, .layer = layer, .state = *state};
    size_t chunks = element_count(layer, "chunks");
    for (size_t i = 0; i < chunks && !m->level->failed; i++) {
        read_chunk(&r, element_item(layer, "chunks", i, "chunk"));
        progress_show("tiles", i, chunks);
    }
    // An empty layer of an infinite map has neither chunks nor data.
    if (chunks == 0 && (json_object_get(layer.json, "data") || !m->infinite))
        read_chunk(&r, layer);
    if (r.block_count > 0 && !m->level->failed)
        add_blocks(&r);
    free(r.blocks);
}

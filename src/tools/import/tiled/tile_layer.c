// Tile layers: from a cell's gid to its bodies.
#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/property.h"
#include "tools/import/tiled/cells.h"
#include "tools/import/tiled/map.h"

#include <string.h>

enum { FURTHEST_CELL = 1 << 28 };

typedef struct {
    tiled_map *map;
    element layer;
    layer_state state;
    block_list blocks;
    size_t recent[256]; // For the gid last seen with this low byte: its stamp + 1.
    uint32_t recent_gids[256];
} layer_reader;

static void shape_stamp(tiled_map *m, const tile *t, stamp *s) {
    level *l = m->level;
    const tiled_grid *grid = &m->grid;
    bool fitted = strcmp(element_text(t->tileset, "tilerendersize"), "grid") == 0;
    s->shaped = true;
    s->first = m->piece_count;
    if (grid->kind != GRID_ORTHOGONAL && map_tile_shape_count(t) == 0) {
        // Here a picture's rectangle covers the neighbours too, so the cell itself is what is solid.
        level_body cell = {.shape = level_add_shape(l, grid_cell_outline(grid)),
                           .one_way = property_one_way(t->properties, false)};
        map_add_piece(m, (map_piece){.body = cell});
        s->full = grid->kind == GRID_ISOMETRIC;
    } else {
        map_add_tile_pieces(m, t, tile_frame(grid, t, fitted ? grid->cell : t->size));
    }
    s->count = m->piece_count - s->first;
    if (s->count != 1 || grid->kind != GRID_ORTHOGONAL)
        return;
    const level_body *body = &m->pieces[s->first].body;
    const level_shape *shape = &l->shapes[body->shape];
    vec half = vec_scale(grid->cell, 0.5);
    s->full = shape->form == FORM_BOX && body->angle == 0 && vec_equal(shape->half, half) &&
              vec_equal(body->position, vec_of(half.x, -half.y, 0));
}

static bool is_solid(const layer_reader *r, const stamp *s) {
    return r->state.solid == SOLID_ALL || (r->state.solid == SOLID_IF_MARKED && s->marked);
}

// NULL if no part of the tile can be solid in this layer, or the level has failed.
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
        m->stamps[m->stamp_count++] =
            (stamp){.marked = map_tile_marked(m, &t),
                    .choice = rules_match(m->level->rules, (rule_subject){.properties = t.properties}),
                    .material = map_material(m, t.properties, 0)};
        *index = m->stamp_count;
        json_object_setn_new_nocheck(m->stamp_index, (const char *)&gid, sizeof gid, json_integer((json_int_t)*index));
        if (m->stamp_count > LEVEL_MAX_BODIES)
            element_fail(r->layer, "the map uses more than the limit of %d different tiles", LEVEL_MAX_BODIES);
    }
    stamp *s = &m->stamps[*index - 1];
    if (s->choice.skipped || !(is_solid(r, s) || m->by_parts))
        return NULL;
    if (!s->shaped && library_tile(&m->library, r->layer, gid, &t))
        shape_stamp(m, &t, s);
    return s;
}

static void add_cell(layer_reader *r, const stamp *s, int32_t column, int32_t row) {
    tiled_map *m = r->map;
    level *l = m->level;
    layer_state state = r->state;
    state.choice = choice_within(state.choice, s->choice);
    state.material = s->material ? s->material : state.material;
    for (size_t i = s->first; i < s->first + s->count; i++) {
        level_body body;
        if (!map_resolve(m, &m->pieces[i], &state, is_solid(r, s), &body))
            continue;
        if (s->full) {
            blocks_add_cell(&r->blocks, column, row, &body);
            continue;
        }
        const level_shape *shape = &l->shapes[body.shape];
        vec centre = vec_add(body.position, grid_cell_foot(&m->grid, column, row));
        if (body.one_way && shape->form == FORM_BOX && body.angle == 0 && !l->rules->no_merge) {
            blocks_add_platform(&r->blocks, column, row, &body,
                                (bounds){vec_sub(centre, shape->half), vec_add(centre, shape->half)});
        } else {
            body.position = centre;
            body.source = (level_source){.layer = state.name, .column = column, .row = row, .width = 1, .height = 1};
            map_place_body(l, body, state.offset);
        }
    }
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
        const stamp *s = r->state.choice.skipped ? NULL : solid_stamp(r, gids[i]);
        if (s)
            add_cell(r, s, left + (int32_t)i % width, top + (int32_t)i / width);
    }
    free(gids);
}

void map_read_tile_layer(tiled_map *m, element layer, const layer_state *state) {
    layer_reader r = {.map = m, .layer = layer, .state = *state, .blocks.level = m->level};
    size_t chunks = element_count(layer, "chunks");
    for (size_t i = 0; i < chunks && !m->level->failed; i++) {
        read_chunk(&r, element_item(layer, "chunks", i, "chunk"));
        progress_show("tiles", i, chunks);
    }
    // An empty layer of an infinite map has neither chunks nor data.
    if (chunks == 0 && (json_object_get(layer.json, "data") || !m->infinite))
        read_chunk(&r, layer);
    blocks_finish(&r.blocks, grid_lattice(&m->grid), state->offset, (level_source){.layer = state->name});
}

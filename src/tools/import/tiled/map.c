// The walk over a map's layers and objects, and the rules for what is solid.
#include "tools/import/tiled/map.h"

#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/map/outline.h"
#include "tools/import/progress.h"
#include "tools/import/property.h"
#include "tools/import/tiled/document.h"

#include <string.h>

static property_state solid_property(const tiled_map *m, const json_t *properties) {
    const char *wanted = m->level->rules->property;
    return m->by_file ? property_solid(properties) : wanted ? property_test(properties, wanted) : PROPERTY_ABSENT;
}

size_t map_tile_shape_count(const tile *t) {
    return element_count(element_child(t->own, "objectgroup"), "objects");
}

bool map_tile_marked(const tiled_map *m, const tile *t) {
    return solid_property(m, t->properties) == PROPERTY_TRUE || (m->by_file && map_tile_shape_count(t) > 0);
}

uint16_t map_material(tiled_map *m, const json_t *properties, uint16_t inherited) {
    uint16_t own = level_material_number(m->level, property_text(properties, "material"));
    return own ? own : inherited;
}

void map_add_piece(tiled_map *m, map_piece piece) {
    if (m->piece_count == LEVEL_MAX_BODIES)
        level_fail(m->level, "%s: its tiles have more than the limit of %d shapes", m->level->path, LEVEL_MAX_BODIES);
    HEAP_RESERVE(m->pieces, m->piece_capacity, m->piece_count + 1);
    m->pieces[m->piece_count++] = piece;
}

void map_add_tile_pieces(tiled_map *m, const tile *t, affine frame) {
    element group = element_child(t->own, "objectgroup");
    size_t count = map_tile_shape_count(t);
    map_piece whole = {.body.one_way = property_one_way(t->properties, false)};
    if (count == 0 && outline_of_rectangle(m->level, t->size, frame, &whole.body))
        map_add_piece(m, whole);
    for (size_t i = 0; i < count && !m->level->failed; i++) {
        resolved_object shape;
        if (!library_object(&m->library, element_item(group, "objects", i, "tile's shape"), &shape))
            return;
        map_piece piece = {.choice = rules_match(m->level->rules, (rule_subject){.properties = shape.properties})};
        piece.body.one_way = property_one_way(shape.properties, whole.body.one_way);
        piece.body.material = map_material(m, shape.properties, 0);
        if (outline_of_object(shape.object, affine_compose(frame, tile_shape_frame(t, shape.object)), &piece.body))
            map_add_piece(m, piece);
    }
}

bool map_resolve(const tiled_map *m, const map_piece *piece, const layer_state *state, bool solid, level_body *out) {
    *out = piece->body;
    out->material = out->material ? out->material : state->material;
    out->one_way |= state->one_way;
    out->source.layer = state->name;
    return level_resolve(m->level, choice_within(state->choice, piece->choice), solid, out);
}

static bool object_is_solid(const tiled_map *m, const resolved_object *o, const layer_state *state) {
    property_state own = solid_property(m, o->properties);
    if (state->choice.solid || own != PROPERTY_ABSENT)
        return state->choice.solid || own == PROPERTY_TRUE;
    if (state->solid == SOLID_IF_MARKED)
        return o->has_tile && map_tile_marked(m, &o->tile);
    return state->solid == SOLID_ALL;
}

// An object also has those of its tile's properties that it does not set itself.
static layer_state enter_object(tiled_map *m, const resolved_object *o, const char *name, layer_state state) {
    json_t *properties = json_object();
    json_object_update(properties, (json_t *)o->tile.properties);
    json_object_update(properties, o->properties);
    rule_subject subject = {.name = *name ? name : NULL, .properties = properties};
    state.choice = choice_within(state.choice, rules_match(m->level->rules, subject));
    state.material = map_material(m, properties, state.material);
    json_decref(properties);
    return state;
}

static void read_object(tiled_map *m, element object, layer_state state) {
    level *l = m->level;
    resolved_object o;
    l->objects++;
    if (!library_object(&m->library, object, &o))
        return;
    const char *name = element_text(object, "name");
    state = enter_object(m, &o, name, state);
    bool solid = object_is_solid(m, &o, &state);
    level_body body = {.material = state.material};
    bool wanted = level_resolve(l, state.choice, solid, &body);
    if (state.choice.skipped || !(solid || wanted || (m->by_parts && o.has_tile)))
        return;
    size_t first = m->piece_count;
    affine frame = grid_object_frame(&m->grid, object, !o.has_tile);
    map_piece piece = {0};
    if (o.has_tile)
        map_add_tile_pieces(m, &o.tile, affine_compose(frame, tile_object_frame(&m->grid, &o.tile, object)));
    else if (outline_of_object(object, frame, &piece.body))
        map_add_piece(m, piece);
    m->without_extent += wanted && m->piece_count == first;
    const char *kept = level_keep(l, name);
    for (size_t i = first; i < m->piece_count && !l->failed; i++) {
        if (!map_resolve(m, &m->pieces[i], &state, solid, &body))
            continue;
        body.source.name = kept;
        body.source.object = element_integer(object, "id", 0, 0, UINT32_MAX);
        body.one_way = property_one_way(o.properties, body.one_way);
        map_place_body(l, body, state.offset);
    }
    m->piece_count = first;
}

static layer_state enter_layer(tiled_map *m, element layer, layer_state state) {
    level *l = m->level;
    state.name = level_keep(l, element_text(layer, "name"));
    const json_t *properties = project_properties(&m->library.project, layer, "layer");
    state.choice = level_choose(l, state.choice, state.name, properties);
    state.material = map_material(m, properties, state.material);
    state.offset.x += element_number(layer, "offsetx", 0);
    state.offset.y += element_number(layer, "offsety", 0);
    state.one_way = property_one_way(properties, state.one_way);
    state.parallax |= element_number(layer, "parallaxx", 1) != 1 || element_number(layer, "parallaxy", 1) != 1;
    property_state own = solid_property(m, properties);
    if (state.choice.skipped || state.choice.solid)
        state.solid = state.choice.skipped ? SOLID_NONE : SOLID_ALL;
    else if (own != PROPERTY_ABSENT)
        state.solid = own == PROPERTY_TRUE ? SOLID_ALL : SOLID_NONE;
    else if (state.solid == SOLID_IF_MARKED && m->by_file && name_means_solid(state.name))
        state.solid = SOLID_ALL;
    return state;
}

static void read_layers(tiled_map *m, element parent, layer_state outer, int depth) {
    level *l = m->level;
    if (depth > LEVEL_MAX_DEPTH)
        element_fail(parent, "groups are nested deeper than the limit of %d", LEVEL_MAX_DEPTH);
    for (size_t i = 0; i < element_count(parent, "layers") && !l->failed; i++) {
        element layer = element_item(parent, "layers", i, "layer");
        layer_state state = enter_layer(m, layer, outer);
        const char *type = element_text(layer, "type");
        size_t before = l->body_count;
        if (strcmp(type, "group") == 0) {
            read_layers(m, layer, state, depth + 1);
            continue;
        }
        if (strcmp(type, "tilelayer") == 0) {
            map_read_tile_layer(m, layer, &state);
        } else if (strcmp(type, "objectgroup") == 0) {
            for (size_t k = 0, count = element_count(layer, "objects"); k < count && !l->failed; k++) {
                read_object(m, element_item(layer, "objects", k, "object"), state);
                progress_show("objects", k, count);
            }
        } else if (strcmp(type, "imagelayer") != 0) {
            element_fail(layer, "unknown type \"%.40s\"", type);
        }
        if (state.parallax && l->body_count > before)
            level_warn(l, "layer \"%s\" is solid, and its parallax is ignored", state.name ? state.name : "");
    }
}

bool tiled_read(level *l, blob *file) {
    l->dim = 2;
    element map = {l, l->path, "map", document_parse(l, l->path, file, "map")};
    if (!map.json)
        return false;
    tiled_map m = {.level = l,
                   .grid = grid_read(map),
                   .infinite = element_flag(map, "infinite"),
                   .by_file = !rules_explicit(l->rules),
                   .by_parts = rules_choose_parts(l->rules),
                   .stamp_index = json_object()};
    if (library_open(&m.library, map))
        read_layers(&m, map, (layer_state){.choice = rules_start(l->rules)}, 0);
    if (m.without_extent > 0)
        level_warn(l, "solid objects left out for being points, texts or of no size: %zu", m.without_extent);
    library_close(&m.library);
    json_decref(m.stamp_index);
    free(m.stamps);
    free(m.pieces);
    json_decref(map.json);
    return level_check_solid(l, "layers");
}

// The walk over a map's layers and objects, and the rules for what is solid.
#include "tools/import/tiled/map.h"

#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/progress.h"
#include "tools/import/tiled/outline.h"

#include <string.h>

static property_state solid_property(const tiled_map *m, element e) {
    const level_rules *rules = m->level->rules;
    if (rules_explicit(rules))
        return rules->property ? element_property(e, rules->property) : PROPERTY_ABSENT;
    static const char *const names[] = {"collides", "collidable", "solid"};
    property_state strongest = PROPERTY_ABSENT;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        property_state state = element_property(e, names[i]);
        strongest = state > strongest ? state : strongest;
    }
    return strongest == PROPERTY_ABSENT && element_property(e, "one_way") == PROPERTY_TRUE ? PROPERTY_TRUE : strongest;
}

static bool has_solid_name(const char *name) {
    static const char *const words[] = {"collision", "collider", "solid", "obstacle", "wall"};
    for (size_t i = 0; name && i < sizeof words / sizeof *words; i++)
        if (strcasestr(name, words[i]))
            return true;
    return false;
}

static bool one_way(element e, bool inherited) {
    property_state state = element_property(e, "one_way");
    return state == PROPERTY_ABSENT ? inherited : state == PROPERTY_TRUE;
}

bool map_tile_marked(const tiled_map *m, const tile *t) {
    bool shaped = element_count(element_child(t->own, "objectgroup"), "objects") > 0;
    return solid_property(m, t->own) == PROPERTY_TRUE || (shaped && !rules_explicit(m->level->rules));
}

static void add_piece(tiled_map *m, level_body body) {
    if (m->piece_count == LEVEL_MAX_BODIES)
        level_fail(m->level, "%s: its tiles have more than the limit of %d shapes", m->level->path, LEVEL_MAX_BODIES);
    HEAP_RESERVE(m->pieces, m->piece_capacity, m->piece_count + 1);
    m->pieces[m->piece_count++] = body;
}

void map_add_tile_pieces(tiled_map *m, const tile *t, affine frame) {
    element group = element_child(t->own, "objectgroup");
    size_t count = element_count(group, "objects");
    level_body whole = {.one_way = one_way(t->own, false)};
    if (count == 0 && outline_of_rectangle(m->level, t->size, frame, &whole))
        add_piece(m, whole);
    if (count > 0 && strcmp(element_text(element_child(t->tileset, "grid"), "orientation"), "isometric") == 0)
        element_fail(t->tileset, "the shapes of isometric tilesets are not supported");
    for (size_t i = 0; i < count && !m->level->failed; i++) {
        resolved_object shape;
        if (!library_object(&m->library, element_item(group, "objects", i, "tile's shape"), &shape))
            return;
        level_body body = {.one_way = one_way(shape.object, one_way(shape.template, whole.one_way))};
        if (outline_of_object(shape.object, affine_compose(frame, outline_frame(shape.object)), &body))
            add_piece(m, body);
    }
}

void map_add_body(tiled_map *m, level_body body, vec shift, const layer_state *state) {
    double scale = m->level->rules->scale;
    body.position = vec_scale(vec_add(vec_add(body.position, shift), state->offset), scale);
    body.scale = scale;
    body.layers = state->choice.layers;
    body.one_way |= state->one_way;
    body.source.layer = state->name;
    level_add_body(m->level, body);
}

static bool object_is_solid(const tiled_map *m, const resolved_object *o, const layer_state *state) {
    if (state->choice.skipped || state->choice.solid)
        return !state->choice.skipped;
    property_state own = solid_property(m, o->object);
    if (own == PROPERTY_ABSENT)
        own = solid_property(m, o->template);
    if (own != PROPERTY_ABSENT)
        return own == PROPERTY_TRUE;
    if (state->solid == SOLID_IF_MARKED)
        return o->has_tile && map_tile_marked(m, &o->tile);
    return state->solid == SOLID_ALL;
}

static void read_object(tiled_map *m, element object, layer_state state) {
    level *l = m->level;
    resolved_object o;
    l->objects++;
    if (!library_object(&m->library, object, &o))
        return;
    const char *name = element_text(object, "name");
    if (*name)
        state.choice = rules_choose(l->rules, state.choice, name);
    if (!object_is_solid(m, &o, &state))
        return;
    size_t first = m->piece_count;
    level_body body = {0};
    if (o.has_tile)
        map_add_tile_pieces(m, &o.tile, affine_compose(outline_frame(object), tile_object_frame(&o.tile, object)));
    else if (outline_of_object(object, outline_frame(object), &body))
        add_piece(m, body);
    m->without_extent += m->piece_count == first;
    level_source source = {.name = level_keep(l, name), .object = element_integer(object, "id", 0, 0, UINT32_MAX)};
    bool inherited = state.one_way;
    state.one_way = false;
    for (size_t i = first; i < m->piece_count && !l->failed; i++) {
        body = m->pieces[i];
        body.source = source;
        body.one_way = one_way(object, one_way(o.template, body.one_way || inherited));
        map_add_body(m, body, vec_of(0, 0, 0), &state);
    }
    m->piece_count = first;
}

static layer_state enter_layer(tiled_map *m, element layer, layer_state state) {
    level *l = m->level;
    state.name = level_keep(l, element_text(layer, "name"));
    state.choice = level_choose(l, state.choice, state.name);
    state.offset.x += element_number(layer, "offsetx", 0);
    state.offset.y += element_number(layer, "offsety", 0);
    state.one_way = one_way(layer, state.one_way);
    state.parallax |= element_number(layer, "parallaxx", 1) != 1 || element_number(layer, "parallaxy", 1) != 1;
    property_state own = solid_property(m, layer);
    if (state.choice.skipped || state.choice.solid)
        state.solid = state.choice.skipped ? SOLID_NONE : SOLID_ALL;
    else if (own != PROPERTY_ABSENT)
        state.solid = own == PROPERTY_TRUE ? SOLID_ALL : SOLID_NONE;
    else if (state.solid == SOLID_IF_MARKED && !rules_explicit(l->rules) && has_solid_name(state.name))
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

bool tiled_read_with(level *l, blob *file, tiled_loader *load) {
    l->dim = 2;
    element map = {l, l->path, "map", document_parse(l, l->path, file, "map")};
    if (!map.json)
        return false;
    const char *orientation = element_text(map, "orientation");
    if (*orientation && strcmp(orientation, "orthogonal") != 0)
        element_fail(map, "%.40s maps are not supported, only orthogonal ones", orientation);
    tiled_map m = {.level = l, .infinite = element_flag(map, "infinite"), .stamp_index = json_object()};
    m.cell.x = (double)element_integer(map, "tilewidth", 0, 1, 1 << 20);
    m.cell.y = (double)element_integer(map, "tileheight", 0, 1, 1 << 20);
    if (library_open(&m.library, map, load))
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

bool tiled_read(level *l, blob *file) {
    return tiled_read_with(l, file, file_read_reference);
}

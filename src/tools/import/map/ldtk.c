// LDtk projects, in pixels with y down: the cells of IntGrid and tile layers, and entities as rectangles.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/map/blocks.h"
#include "tools/import/map/element.h"
#include "tools/import/map/outline.h"
#include "tools/import/property.h"

#include <string.h>

typedef struct {
    level *level;
    json_t *values; // The names of each IntGrid value, by layer and value.
    size_t cells_declared, levels_read;
    int64_t depth; // Of the first level read.
    bool stacked;  // Whether another has a different one.
} ldtk_reader;

typedef struct {
    level_source source;
    vec offset;
    level_choice choice;
    bool solid; // By its name.
} ldtk_layer;

// What the cells of one value become.
typedef struct {
    int64_t value;
    bool solid;
    level_body body;
} cell_kind;

static vec pair_of(element e, const char *key) {
    const json_t *list = json_object_get(e.json, key), *x = json_array_get(list, 0), *y = json_array_get(list, 1);
    vec pair = vec_of(json_number_value(x), json_number_value(y), 0);
    if (json_is_number(x) && json_is_number(y) && vec_reach(pair) <= LEVEL_MAX_COORDINATE)
        return pair;
    element_fail(e, "%s: expected two numbers within %g", key, LEVEL_MAX_COORDINATE);
    return vec_of(0, 0, 0);
}

// An entity's fields, and its tags as properties that are true. The caller releases them.
static json_t *properties_of(element e) {
    json_t *properties = json_object();
    for (size_t i = 0; i < element_count(e, "__tags"); i++)
        json_object_set(properties, json_string_value(json_array_get(json_object_get(e.json, "__tags"), i)),
                        json_true());
    for (size_t i = 0; i < element_count(e, "fieldInstances"); i++) {
        element field = element_item(e, "fieldInstances", i, "field");
        json_object_set(properties, element_text(field, "__identifier"), json_object_get(field.json, "__value"));
    }
    return properties;
}

static void read_entity(level *l, element entity, const ldtk_layer *layer) {
    json_t *properties = properties_of(entity);
    level_body body = {.source = layer->source, .one_way = property_one_way(properties, false)};
    body.source.name = level_keep(l, element_text(entity, "__identifier"));
    body.source.iid = level_keep(l, element_text(entity, "iid"));
    body.material = level_material_number(l, property_text(properties, "material"));
    property_state own = property_solid(properties);
    bool solid = !rules_explicit(l->rules) && (own == PROPERTY_ABSENT ? layer->solid : own == PROPERTY_TRUE);
    level_choice choice = level_choose(l, layer->choice, body.source.name, properties);
    json_decref(properties);
    l->objects++;
    if (!level_resolve(l, choice, solid, &body))
        return;
    vec size = vec_of((double)element_integer(entity, "width", -1, 0, INT32_MAX),
                      (double)element_integer(entity, "height", -1, 0, INT32_MAX), 0);
    vec pivot = pair_of(entity, "__pivot");
    vec corner = vec_sub(pair_of(entity, "px"), vec_of(pivot.x * size.x, pivot.y * size.y, 0));
    if (outline_of_rectangle(l, size, affine_shift(corner), &body))
        map_place_body(l, body, layer->offset);
}

// Files [identifier, group's identifier] under "LAYER_UID VALUE".
static void index_values(json_t *values, element definitions) {
    for (size_t i = 0; i < element_count(definitions, "layers"); i++) {
        element layer = element_item(definitions, "layers", i, "layer definition");
        json_t *groups = json_object();
        for (size_t k = 0; k < element_count(layer, "intGridValuesGroups"); k++) {
            element group = element_item(layer, "intGridValuesGroups", k, "group");
            double uid = element_number(group, "uid", 0);
            json_object_setn_new_nocheck(groups, (const char *)&uid, sizeof uid,
                                         json_string(element_text(group, "identifier")));
        }
        for (size_t k = 0; k < element_count(layer, "intGridValues"); k++) {
            element value = element_item(layer, "intGridValues", k, "IntGrid value");
            double group = element_number(value, "groupUid", 0);
            char *key =
                heap_print("%.0f %.0f", element_number(layer, "uid", 0), element_number(value, "value", (double)k + 1));
            json_object_set_new(values, key,
                                json_pack("[sO?]", element_text(value, "identifier"),
                                          json_object_getn(groups, (const char *)&group, sizeof group)));
            free(key);
        }
        json_decref(groups);
    }
}

// A value's identifier is both a name and its material. One without is called after its layer, as in "Walls 2".
static cell_kind kind_of(ldtk_reader *r, element instance, const ldtk_layer *layer, int64_t value) {
    level *l = r->level;
    char *key = heap_print("%.0f %lld", element_number(instance, "layerDefUid", 0), (long long)value);
    char *unnamed = heap_print("%s %lld", element_text(instance, "__identifier"), (long long)value);
    const json_t *names = json_object_get(r->values, key);
    const char *name = json_string_value(json_array_get(names, 0)),
               *group = json_string_value(json_array_get(names, 1));
    name = name && *name ? name : unnamed;
    cell_kind kind = {.value = value, .body.material = level_material_number(l, name)};
    kind.body.one_way = strcasestr(name, "one_way") || strcasestr(name, "oneway");
    bool marked = layer->solid || kind.body.one_way || name_means_solid(name) || name_means_solid(group);
    level_choice choice =
        level_choose(l, level_choose(l, layer->choice, group && *group ? group : NULL, NULL), name, NULL);
    kind.solid = level_resolve(l, choice, marked && !rules_explicit(l->rules), &kind.body);
    free(unnamed);
    free(key);
    return kind;
}

static void read_int_grid(ldtk_reader *r, element instance, const ldtk_layer *layer, size_t columns, size_t count,
                          block_list *blocks) {
    const json_t *cells = json_object_get(instance.json, "intGridCsv");
    if (!cells)
        element_fail(instance, "intGridCsv is missing; save the project with LDtk 0.8 or later");
    if (json_array_size(cells) != count)
        element_fail(instance, "its intGridCsv holds %zu cells, and it has %zu", json_array_size(cells), count);
    cell_kind recent[64] = {0}; // By the value's low bits. A layer has a handful of values.
    for (size_t i = 0; i < count && !r->level->failed; i++) {
        double number = json_number_value(json_array_get(cells, i));
        if (!json_is_number(json_array_get(cells, i)) || number < 0 || number > INT32_MAX || number != floor(number)) {
            element_fail(instance, "cell %zu is not an IntGrid value", i);
        } else if (number > 0) {
            int64_t value = (int64_t)number;
            cell_kind *kind = &recent[value % 64];
            if (kind->value != value)
                *kind = kind_of(r, instance, layer, value);
            r->level->filled_cells++;
            if (kind->solid)
                blocks_add_cell(blocks, (int32_t)(i % columns), (int32_t)(i / columns), &kind->body);
        }
    }
}

// A cell is filled if any tile starts in it.
static void read_tiles(level *l, element instance, const char *key, const level_body *solid, vec cells, double side,
                       block_list *blocks) {
    size_t columns = (size_t)cells.x;
    bool *filled = heap_zeroed(columns * (size_t)cells.y, sizeof *filled);
    for (size_t i = 0; i < element_count(instance, key) && !l->failed; i++) {
        vec at = pair_of(element_item(instance, key, i, "tile"), "px");
        double column = floor(at.x / side), row = floor(at.y / side);
        if (column < 0 || column >= cells.x || row < 0 || row >= cells.y)
            continue;
        bool *cell = &filled[(size_t)row * columns + (size_t)column];
        l->filled_cells += !*cell;
        if (!*cell && solid)
            blocks_add_cell(blocks, (int32_t)column, (int32_t)row, solid);
        *cell = true;
    }
    free(filled);
}

static void read_cells(ldtk_reader *r, element instance, const ldtk_layer *layer, const char *type) {
    level *l = r->level;
    size_t columns = (size_t)element_integer(instance, "__cWid", -1, 0, LEVEL_MAX_CELLS);
    size_t rows = (size_t)element_integer(instance, "__cHei", -1, 0, LEVEL_MAX_CELLS);
    double side = (double)element_integer(instance, "__gridSize", 0, 1, INT32_MAX);
    r->cells_declared += columns * rows;
    if (r->cells_declared > LEVEL_MAX_CELLS) {
        element_fail(instance, "the project's layers have more than the limit of %d cells", LEVEL_MAX_CELLS);
        return;
    }
    block_list blocks = {.level = l};
    if (strcmp(type, "IntGrid") == 0) {
        read_int_grid(r, instance, layer, columns, columns * rows, &blocks);
    } else {
        // An auto-layer decorates an IntGrid, as "Wall_shadows" does, so its name does not make it solid.
        bool painted = strcmp(type, "Tiles") == 0;
        level_body body = {0};
        bool solid = level_resolve(l, layer->choice, painted && layer->solid && !rules_explicit(l->rules), &body);
        read_tiles(l, instance, painted ? "gridTiles" : "autoLayerTiles", solid ? &body : NULL,
                   vec_of((double)columns, (double)rows, 0), side, &blocks);
    }
    blocks_finish(&blocks, affine_scaling(side, side, 1), layer->offset, layer->source);
}

static void read_layer(ldtk_reader *r, element instance, ldtk_layer layer) {
    level *l = r->level;
    layer.source.layer = level_keep(l, element_text(instance, "__identifier"));
    layer.choice = level_choose(l, layer.choice, layer.source.layer, NULL);
    layer.solid = name_means_solid(layer.source.layer);
    layer.offset.x += element_number(instance, "__pxTotalOffsetX", 0);
    layer.offset.y += element_number(instance, "__pxTotalOffsetY", 0);
    const char *type = element_text(instance, "__type");
    if (strcmp(type, "Entities") == 0)
        for (size_t i = 0; i < element_count(instance, "entityInstances") && !l->failed; i++)
            read_entity(l, element_item(instance, "entityInstances", i, "entity"), &layer);
    else if (strcmp(type, "IntGrid") == 0 || strcmp(type, "Tiles") == 0 || strcmp(type, "AutoLayer") == 0)
        read_cells(r, instance, &layer, type);
    else
        element_fail(instance, "unknown type \"%.40s\"", type);
}

static void read_level(ldtk_reader *r, element listed, vec origin) {
    level *l = r->level;
    int64_t depth = (int64_t)element_number(listed, "worldDepth", 0);
    r->depth = r->levels_read++ ? r->depth : depth;
    r->stacked |= depth != r->depth;
    ldtk_layer outer = {.source.level = level_keep(l, element_text(listed, "identifier")), .offset = origin};
    outer.choice =
        choice_within(rules_start(l->rules), rules_match(l->rules, (rule_subject){.name = outer.source.level}));
    const char *reference = element_text(listed, "externalRelPath");
    blob file = {0};
    char *path = *reference && !l->failed ? file_read_reference(l, l->path, reference, &file) : NULL;
    json_t *external = path && file_as_text(l, path, &file) ? file_as_json(l, path, file) : NULL;
    element whole = external ? (element){l, path, "level", external} : listed;
    if (!json_is_array(json_object_get(whole.json, "layerInstances")))
        element_fail(whole, "it has no layerInstances");
    for (size_t i = 0; i < element_count(whole, "layerInstances") && !l->failed; i++)
        read_layer(r, element_item(whole, "layerInstances", i, "layer"), outer);
    json_decref(external);
    free(file.data);
    free(path);
}

static bool is_named(element e, const char *wanted) {
    return wanted && strcasecmp(element_text(e, "identifier"), wanted) == 0;
}

// Linear layouts store no positions: each level starts where the one before it ends.
static void read_world(ldtk_reader *r, element world) {
    const char *layout = element_text(world, "worldLayout");
    bool across = strcmp(layout, "LinearHorizontal") == 0, down = strcmp(layout, "LinearVertical") == 0;
    vec next = {0};
    for (size_t i = 0; i < element_count(world, "levels") && !r->level->failed; i++) {
        element e = element_item(world, "levels", i, "level");
        read_level(r, e,
                   across || down ? next : vec_of(element_number(e, "worldX", 0), element_number(e, "worldY", 0), 0));
        next = vec_add(next,
                       vec_of(across ? element_number(e, "pxWid", 0) : 0, down ? element_number(e, "pxHei", 0) : 0, 0));
    }
}

// A project with the "multi-worlds" option lists its worlds. Any other is one itself.
static void read_wanted(ldtk_reader *r, element project) {
    level *l = r->level;
    const char *wanted = l->rules->level;
    size_t worlds = element_count(project, "worlds"), matches = 0;
    json_t *names = json_object();
    for (size_t w = 0; w < (worlds ? worlds : 1) && !l->failed; w++) {
        element world = worlds ? element_item(project, "worlds", w, "world") : project;
        if (worlds)
            json_object_set(names, element_text(world, "identifier"), json_null());
        if ((wanted ? is_named(world, wanted) : worlds <= 1) && ++matches == 1)
            read_world(r, world);
        for (size_t i = 0; wanted && i < element_count(world, "levels"); i++) {
            element e = element_item(world, "levels", i, "level");
            json_object_set(names, element_text(e, "identifier"), json_null());
            if (is_named(e, wanted) && ++matches == 1)
                read_level(r, e, vec_of(0, 0, 0));
        }
    }
    char *list = level_list_names(names);
    if (matches == 0 && !wanted)
        level_fail(l, "%s: holds several worlds, which overlap. Choose with --level NAME: %s", l->path, list);
    else if (matches != 1)
        level_fail(l, "%s: %s named \"%s\". Its levels: %s", l->path, matches ? "several levels are" : "no level is",
                   wanted, list);
    free(list);
    json_decref(names);
}

bool ldtk_read(level *l, blob *file) {
    l->dim = 2;
    if (!file_as_text(l, l->path, file))
        return false;
    element project = {l, l->path, "project", file_as_json(l, l->path, *file)};
    if (!json_object_get(project.json, "defs"))
        level_fail(l, "%s: expected an LDtk project, and this is something else", l->path);
    ldtk_reader r = {.level = l, .values = json_object()};
    index_values(r.values, element_child(project, "defs"));
    read_wanted(&r, project);
    if (r.stacked)
        level_warn(l, "levels of different depths are put in one plane; --layers LEVEL=BITS keeps them apart");
    json_decref(r.values);
    json_decref(project.json);
    return level_check_solid(l, "layers, values and entities");
}

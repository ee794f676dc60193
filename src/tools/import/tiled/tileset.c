#include "tools/import/tiled/tileset.h"

#include "tools/import/file.h"
#include "tools/import/heap.h"
#include "tools/import/tiled/document.h"

#include <string.h>

// The file that `user` names under `key`. Empty after a failure.
static element load_document(tile_library *library, element user, const char *key, const char *kind) {
    level *l = library->level;
    const char *reference = element_text(user, key);
    char *name = heap_print("%s\n%s\n%s", kind, user.path, reference);
    json_t *root = json_object_get(library->documents, name);
    if (!root && !l->failed) {
        blob file;
        char *path = file_read_reference(l, user.path, reference, &file);
        if (path) {
            root = document_parse(l, path, &file, kind);
            free(file.data);
        }
        if (root) {
            json_object_set_new(root, "#path", json_string_nocheck(path));
            json_object_set_new_nocheck(library->documents, name, root);
        }
        free(path);
    }
    free(name);
    return (element){l, root ? json_string_value(json_object_get(root, "#path")) : user.path, kind, root};
}

// Files its tiles by id under "#tiles". Before Tiled 1.2, JSON held them so, with their properties apart.
static void index_tiles(element tileset) {
    json_t *tiles = json_object_get(tileset.json, "tiles"), *index = json_object(), *value;
    const char *id;
    if (json_is_object(tiles))
        json_object_update(index, tiles);
    for (size_t i = 0; !json_is_object(tiles) && i < element_count(tileset, "tiles"); i++) {
        element own = element_item(tileset, "tiles", i, "tile");
        char *key = heap_print("%lld", (long long)element_integer(own, "id", -1, 0, GID_TILE));
        json_object_set(index, key, own.json);
        free(key);
    }
    json_object_foreach(json_object_get(tileset.json, "tileproperties"), id, value) {
        if (!json_object_get(index, id))
            json_object_set_new(index, id, json_object());
        json_object_set(json_object_get(index, id), "properties", value);
    }
    json_object_set_new(tileset.json, "#tiles", index);
}

static tileset_entry load_tileset(tile_library *library, element reference) {
    tileset_entry entry = {(uint32_t)element_integer(reference, "firstgid", 0, 1, GID_TILE), reference};
    if (json_object_get(reference.json, "source"))
        entry.tileset = load_document(library, reference, "source", "tileset");
    if (entry.tileset.json && !json_object_get(entry.tileset.json, "#tiles"))
        index_tiles(entry.tileset);
    return entry;
}

bool library_open(tile_library *library, element map) {
    size_t count = element_count(map, "tilesets");
    *library = (tile_library){
        map.level, {.level = map.level}, json_object(), heap_zeroed(count, sizeof *library->tilesets), 0};
    for (size_t i = 0; i < count && !map.level->failed; i++)
        library->tilesets[library->tileset_count++] =
            load_tileset(library, element_item(map, "tilesets", i, "tileset"));
    return !map.level->failed;
}

void library_close(tile_library *library) {
    project_close(&library->project);
    json_decref(library->documents);
    free(library->tilesets);
}

static bool find_tile(tile_library *library, const tileset_entry *entries, size_t count, element user, uint32_t gid,
                      tile *out) {
    uint32_t number = gid & GID_TILE;
    const tileset_entry *entry = NULL;
    for (size_t i = 0; i < count; i++)
        if (entries[i].first_gid <= number && (!entry || entries[i].first_gid >= entry->first_gid))
            entry = &entries[i];
    if (!entry)
        return element_fail(user, "tile %u is in no tileset", number);
    element tileset = entry->tileset, index = element_child(tileset, "#tiles");
    char *id = heap_print("%u", number - entry->first_gid);
    element own = element_child(index, id);
    free(id);
    own.kind = "tile";
    // The tileset's tilecount is not asked. Tiled counts the tiles in the picture, so it is stale once that has grown.
    // A tile of a collection has a picture, or part of one, of its own.
    double width = element_number(own, "imagewidth", element_number(tileset, "tilewidth", 0));
    double height = element_number(own, "imageheight", element_number(tileset, "tileheight", 0));
    *out =
        (tile){tileset, own, project_properties(&library->project, own, "tile"),
               vec_of(element_number(own, "width", width), element_number(own, "height", height), 0), gid & ~GID_TILE};
    if (out->size.x < 1 || out->size.y < 1)
        return element_fail(tileset, "tile %u has no width or no height", number - entry->first_gid);
    return !user.level->failed;
}

bool library_tile(tile_library *library, element user, uint32_t gid, tile *out) {
    return find_tile(library, library->tilesets, library->tileset_count, user, gid, out);
}

static void inherit(element object, element template) {
    static const char *const shapes[] = {"polygon", "polyline", "ellipse", "capsule", "point", "text"};
    static const char *const values[] = {"name", "width", "height", "rotation"};
    bool own_shape = false;
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        own_shape |= json_object_get(object.json, shapes[i]) != NULL;
    for (size_t i = 0; !own_shape && i < sizeof shapes / sizeof *shapes; i++)
        json_object_set(object.json, shapes[i], json_object_get(template.json, shapes[i]));
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        if (!json_object_get(object.json, values[i]))
            json_object_set(object.json, values[i], json_object_get(template.json, values[i]));
}

static void apply_template(tile_library *library, resolved_object *out) {
    element object = out->object;
    element document = load_document(library, object, "template", "template");
    out->template = element_child(document, "object");
    if (!out->template.json) {
        element_fail(document, "it holds no object");
        return;
    }
    inherit(object, out->template);
    // A template numbers its tile by a tileset reference of its own.
    uint32_t template_gid = (uint32_t)element_integer(out->template, "gid", 0, 0, UINT32_MAX);
    if (!out->has_tile && template_gid) {
        tileset_entry entry = load_tileset(library, element_child(document, "tileset"));
        out->has_tile = find_tile(library, &entry, 1, out->template, template_gid, &out->tile);
    }
}

bool library_object(tile_library *library, element object, resolved_object *out) {
    *out = (resolved_object){.object = object, .template = {object.level, object.path, "object", NULL}};
    uint32_t gid = (uint32_t)element_integer(object, "gid", 0, 0, UINT32_MAX);
    if (gid)
        out->has_tile = library_tile(library, object, gid, &out->tile);
    if (*element_text(object, "template"))
        apply_template(library, out);
    out->properties = project_object_properties(&library->project, object, out->template, out->tile.own);
    return !object.level->failed;
}

affine tile_frame(const tiled_grid *grid, const tile *t, vec size) {
    double x = size.x / t->size.x, y = size.y / t->size.y;
    if (strcmp(element_text(t->tileset, "fillmode"), "preserve-aspect-fit") == 0)
        x = y = lesser(x, y);
    element offset = element_child(t->tileset, "tileoffset");
    affine frame = affine_scaling(x, y, 1);
    bool hexagonal = grid->kind == GRID_HEXAGONAL;
    if (t->flips & GID_FLIP_DIAGONAL && !hexagonal) {
        frame = affine_compose((affine){.axis = {vec_of(0, 1, 0), vec_of(1, 0, 0), vec_of(0, 0, 1)}}, frame);
        size = vec_of(size.y, size.x, 0);
    }
    frame = affine_compose(affine_scaling(t->flips & GID_FLIP_X ? -1 : 1, t->flips & GID_FLIP_Y ? -1 : 1, 1), frame);
    if (hexagonal)
        frame = affine_compose(
            affine_turn((t->flips & GID_FLIP_DIAGONAL ? 60 : 0) + (t->flips & GID_TURN_120 ? 120 : 0)), frame);
    vec centre =
        vec_of(size.x / 2 + x * element_number(offset, "x", 0), -size.y / 2 + y * element_number(offset, "y", 0), 0);
    frame.origin = vec_step(centre, affine_direction(&frame, t->size), -0.5);
    return frame;
}

affine tile_object_frame(const tiled_grid *grid, const tile *t, element object) {
    static const char *const anchors[] = {"topleft", "top",        "topright", "left",       "center",
                                          "right",   "bottomleft", "bottom",   "bottomright"};
    const char *alignment = element_text(t->tileset, "objectalignment");
    if (!*alignment || strcmp(alignment, "unspecified") == 0)
        alignment = grid->kind == GRID_ISOMETRIC ? "bottom" : "bottomleft";
    int anchor = 0;
    while (anchor < 9 && strcmp(alignment, anchors[anchor]) != 0)
        anchor++;
    if (anchor == 9)
        element_fail(t->tileset, "unknown objectalignment \"%.40s\"", alignment);
    vec size = vec_of(element_number(object, "width", 0), element_number(object, "height", 0), 0);
    size = vec_of(size.x != 0 ? size.x : t->size.x, size.y != 0 ? size.y : t->size.y, 0);
    int column = anchor % 3, row = anchor / 3;
    return affine_compose(affine_shift(vec_of(-size.x * column / 2, size.y * (2 - row) / 2, 0)),
                          tile_frame(grid, t, size));
}

// The Tile Collision Editor draws on a map of one cell, which for an isometric tileset lies at the picture's bottom.
affine tile_shape_frame(const tile *t, element shape) {
    element grid = element_child(t->tileset, "grid");
    tiled_grid editor = {.kind = GRID_ORTHOGONAL};
    if (strcmp(element_text(grid, "orientation"), "isometric") != 0)
        return grid_object_frame(&editor, shape, true);
    editor.kind = GRID_ISOMETRIC;
    editor.cell = vec_of((double)element_integer(grid, "width", 0, 1, GRID_LARGEST_CELL),
                         (double)element_integer(grid, "height", 0, 1, GRID_LARGEST_CELL), 0);
    editor.top_corner = floor(editor.cell.x / 2);
    return affine_compose(affine_shift(vec_of(0, t->size.y - editor.cell.y, 0)),
                          grid_object_frame(&editor, shape, true));
}

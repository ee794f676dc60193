#include "tools/import/tiled/project.h"

#include "tools/import/file.h"
#include "tools/import/heap.h"

#include <glib.h>

// The only project file in a folder. Sets `*count`.
static char *project_in(const char *folder, size_t *count) {
    GDir *listing = g_dir_open(folder, 0, NULL);
    char *path = NULL;
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_suffix(name, ".tiled-project") && name[0] != '.' && ++*count == 1)
            path = g_build_filename(folder, name, NULL);
    if (listing)
        g_dir_close(listing);
    return path;
}

// A map does not name its project. Projects list folders below their own, so the nearest above the map is taken.
static char *find_project(level *l, const char *class) {
    char *folder = realpath(l->path, NULL), *path = NULL;
    size_t count = 0;
    for (char *slash; folder && count == 0 && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        path = project_in(*folder ? folder : "/", &count);
    }
    if (count != 1) {
        level_warn(l, "the defaults of classes such as \"%s\" are not applied, as %s; --project FILE names one", class,
                   count ? "there are several Tiled projects" : "no Tiled project is in or above the map's folder");
        free(path);
        path = NULL;
    }
    free(folder);
    return path;
}

// Adds a list of {name, value}. Before Tiled 1.2, JSON held them by name.
static void add_values(json_t *values, json_t *list) {
    json_object_update(values, list);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        json_object_set(values, json_string_value(json_object_get(entry, "name")), json_object_get(entry, "value"));
    }
}

static void index_class(json_t *classes, element class) {
    static const char *const uses[] = {"layer", "tile", "object"};
    json_t *defaults = json_object();
    add_values(defaults, json_object_get(class.json, "members"));
    const json_t *allowed = json_object_get(class.json, "useAs"); // Absent before Tiled 1.9.
    for (size_t i = 0; i < sizeof uses / sizeof *uses; i++) {
        bool usable = !allowed;
        for (size_t k = 0; k < json_array_size(allowed); k++)
            usable |= g_strcmp0(json_string_value(json_array_get(allowed, k)), uses[i]) == 0;
        char *key = heap_print("%s %s", uses[i], element_text(class, "name"));
        if (usable && !json_object_get(classes, key))
            json_object_set(classes, key, defaults);
        free(key);
    }
    json_decref(defaults);
}

static void load_classes(tiled_project *project, const char *first_class) {
    level *l = project->level;
    project->classes = json_object();
    char *path = l->rules->project ? heap_print("%s", l->rules->project) : find_project(l, first_class);
    blob file = {0};
    if (path && file_read(l, path, NULL, &file) && file_as_text(l, path, &file)) {
        element root = {l, path, "project", file_as_json(l, path, file)};
        for (size_t i = 0; i < element_count(root, "propertyTypes"); i++) {
            element type = element_item(root, "propertyTypes", i, "class");
            if (strcmp(element_text(type, "type"), "class") == 0)
                index_class(project->classes, type);
        }
        if (*element_text(root, "objectTypesFile"))
            level_warn(l,
                       "the object types in \"%s\" are not read; saving the project in Tiled 1.9 or later makes "
                       "classes of them",
                       element_text(root, "objectTypesFile"));
        json_decref(root.json);
    }
    free(file.data);
    free(path);
}

void project_close(tiled_project *project) {
    json_decref(project->classes);
}

// Tiles and objects say "type", except in Tiled 1.9. A layer's "type" is something else.
static const char *class_of(element e, const char *use) {
    const char *class = element_text(e, "class");
    return *class || strcmp(use, "layer") == 0 ? class : element_text(e, "type");
}

static json_t *defaults_of(tiled_project *project, const char *class, const char *use) {
    if (!*class)
        return NULL;
    if (!project->classes)
        load_classes(project, class);
    char *key = heap_print("%s %s", use, class);
    json_t *defaults = json_object_get(project->classes, key);
    free(key);
    return defaults;
}

// Gives the values to the element, so that they are worked out once and freed with it.
static json_t *attach(element e, json_t *values) {
    add_values(values, json_object_get(e.json, "properties"));
    if (json_object_size(values) > 0 && e.json)
        json_object_set(e.json, "#properties", values);
    json_decref(values);
    return json_object_get(e.json, "#properties");
}

json_t *project_properties(tiled_project *project, element e, const char *use) {
    if (json_object_get(e.json, "#properties"))
        return json_object_get(e.json, "#properties");
    json_t *values = json_object();
    json_object_update(values, defaults_of(project, class_of(e, use), use));
    return attach(e, values);
}

json_t *project_object_properties(tiled_project *project, element object, element template, element tile) {
    const char *class = *class_of(object, "object") ? class_of(object, "object") : class_of(template, "object");
    // An object inherits its tile's class. The defaults of one that is for tiles too come with the tile's properties.
    if (!*class && !defaults_of(project, class_of(tile, "tile"), "tile"))
        class = class_of(tile, "tile");
    json_t *values = json_object(), *of_tile = json_object();
    json_object_update(values, defaults_of(project, class, "object"));
    add_values(of_tile, json_object_get(tile.json, "properties"));
    json_object_update_existing(values, of_tile);
    json_decref(of_tile);
    add_values(values, json_object_get(template.json, "properties"));
    return attach(object, values);
}

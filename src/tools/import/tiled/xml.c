// TMX, TSX and TX files, into the layout of Tiled's JSON.
#include "tools/import/heap.h"
#include "tools/import/tiled/document.h"

#include <expat.h>
#include <string.h>

typedef enum {
    AS_ITEM,    // Joins the parent's list.
    AS_LAYER,   // The same, with its tag as its "type".
    AS_CHILD,   // Becomes the parent's value.
    AS_FLAG,    // Sets the parent's value to true.
    AS_POINTS,  // Its points become the parent's value.
    AS_WRAPPER, // Stands for the parent, which gets its attributes.
    AS_IMAGE,   // Gives the parent a picture's size.
    AS_CELL,    // Adds its gid to the parent's data.
} placement;

// An element that is not listed is skipped with all that is in it. A NULL parent is any.
static const struct {
    const char *parent, *tag, *key;
    placement placement;
} layout[] = {
    {"data", "tile", "data", AS_CELL},
    {"chunk", "tile", "data", AS_CELL},
    {"map", "tileset", "tilesets", AS_ITEM},
    {"template", "tileset", "tileset", AS_CHILD},
    {"template", "object", "object", AS_CHILD},
    {"tileset", "tile", "tiles", AS_ITEM},
    {"tileset", "tileoffset", "tileoffset", AS_CHILD},
    {"tileset", "grid", "grid", AS_CHILD},
    {"tileset", "image", NULL, AS_IMAGE},
    {"tile", "image", NULL, AS_IMAGE},
    {"tile", "objectgroup", "objectgroup", AS_CHILD},
    {NULL, "layer", "layers", AS_LAYER},
    {NULL, "objectgroup", "layers", AS_LAYER},
    {NULL, "imagelayer", "layers", AS_LAYER},
    {NULL, "group", "layers", AS_LAYER},
    {"layer", "data", NULL, AS_WRAPPER},
    {"data", "chunk", "chunks", AS_ITEM},
    {"objectgroup", "object", "objects", AS_ITEM},
    {"object", "ellipse", "ellipse", AS_FLAG},
    {"object", "capsule", "capsule", AS_FLAG},
    {"object", "point", "point", AS_FLAG},
    {"object", "text", "text", AS_CHILD},
    {"object", "polygon", "polygon", AS_POINTS},
    {"object", "polyline", "polyline", AS_POINTS},
    {NULL, "properties", NULL, AS_WRAPPER},
    {"properties", "property", "properties", AS_ITEM},
};

typedef struct {
    level *level;
    const char *path;
    XML_Parser parser;
    json_t *root;
    struct {
        const char *tag;
        json_t *json; // NULL while skipping.
    } open[LEVEL_MAX_DEPTH];
    size_t depth, lines_skipped;
    char *text;
    size_t text_size, text_capacity;
} converter;

static size_t line_of(const converter *c) {
    return XML_GetCurrentLineNumber(c->parser) + c->lines_skipped;
}

static void stop(converter *c, const char *cause, const char *name) {
    level_fail(c->level, "%s:%zu: %s%.40s", c->path, line_of(c), cause, name);
    XML_StopParser(c->parser, XML_FALSE);
}

static json_t *attribute(const char **attributes, const char *name, const char *fallback) {
    for (; *attributes; attributes += 2)
        if (strcmp(attributes[0], name) == 0)
            return json_string(attributes[1]);
    return fallback ? json_string(fallback) : json_null();
}

static json_t *with_attributes(json_t *json, const char **attributes) {
    for (; *attributes; attributes += 2)
        json_object_set_new(json, attributes[0], json_string(attributes[1]));
    return json;
}

static json_t *new_element(const converter *c, const char **attributes) {
    return with_attributes(json_pack("{sI}", "#line", (json_int_t)line_of(c)), attributes);
}

static void append(json_t *parent, const char *key, json_t *item) {
    if (!json_is_array(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_array());
    json_array_append_new(json_object_get(parent, key), item);
}

static json_t *points_of(const char **attributes) {
    json_t *text = attribute(attributes, "points", ""), *points = json_array();
    char *copy = heap_print("%s", json_string_value(text)), *rest = copy;
    for (char *pair; (pair = text_next_word(&rest));) {
        size_t comma = strcspn(pair, ",");
        json_array_append_new(points, json_pack("{ss%ss}", "x", pair, comma, "y", pair + comma + (pair[comma] != 0)));
    }
    free(copy);
    json_decref(text);
    return points;
}

// Returns the value that the element's own children go into, or NULL.
static json_t *place(const converter *c, json_t *parent, size_t rule, const char **attributes) {
    const char *key = layout[rule].key, *tag = layout[rule].tag;
    json_t *json = NULL;
    switch (layout[rule].placement) {
    case AS_ITEM:
        append(parent, key, json = new_element(c, attributes));
        break;
    case AS_LAYER:
        append(parent, key, json = new_element(c, attributes));
        json_object_set_new(json, "type", json_string(strcmp(tag, "layer") == 0 ? "tilelayer" : tag));
        break;
    case AS_CHILD:
        json_object_set_new(parent, key, json = new_element(c, attributes));
        break;
    case AS_FLAG:
        json_object_set_new(parent, key, json_true());
        break;
    case AS_POINTS:
        json_object_set_new(parent, key, points_of(attributes));
        break;
    case AS_WRAPPER:
        return with_attributes(parent, attributes);
    case AS_IMAGE:
        json_object_set_new(parent, "image", attribute(attributes, "source", ""));
        json_object_set_new(parent, "imagewidth", attribute(attributes, "width", NULL));
        json_object_set_new(parent, "imageheight", attribute(attributes, "height", NULL));
        break;
    case AS_CELL:
        append(parent, key, attribute(attributes, "gid", "0"));
        break;
    }
    return json;
}

static void on_start(void *context, const char *tag, const char **attributes) {
    converter *c = context;
    if (c->depth == LEVEL_MAX_DEPTH) {
        stop(c, "elements are nested deeper than the limit of 256, at ", tag);
        return;
    }
    const char *kept = "";
    json_t *json = NULL;
    if (c->depth == 0) {
        json = c->root = new_element(c, attributes);
        json_object_set_new(json, "type", json_string(tag));
        kept = level_keep(c->level, tag);
    } else if (c->open[c->depth - 1].json) {
        const char *parent = c->open[c->depth - 1].tag;
        for (size_t i = 0; !*kept && i < sizeof layout / sizeof *layout; i++) {
            if (strcmp(layout[i].tag, tag) != 0 || (layout[i].parent && strcmp(layout[i].parent, parent) != 0))
                continue;
            kept = layout[i].tag;
            json = place(c, c->open[c->depth - 1].json, i, attributes);
        }
        if (!*kept && strcmp(parent, "object") == 0 && strcmp(tag, "image") != 0)
            stop(c, "an object has the unknown shape ", tag);
    }
    c->open[c->depth].tag = kept;
    c->open[c->depth++].json = json;
    c->text_size = 0;
}

static void on_text(void *context, const char *text, int length) {
    converter *c = context;
    HEAP_RESERVE(c->text, c->text_capacity, c->text_size + (size_t)length + 1);
    memcpy(c->text + c->text_size, text, (size_t)length);
    c->text_size += (size_t)length;
    c->text[c->text_size] = '\0';
}

static void on_end(void *context, const char *tag) {
    converter *c = context;
    if (c->level->failed)
        return;
    json_t *json = c->open[--c->depth].json;
    const char *key = strcmp(tag, "data") == 0 || strcmp(tag, "chunk") == 0 ? "data"
                      : strcmp(tag, "property") == 0                        ? "value"
                                                                            : NULL;
    if (json && key && c->text_size > 0 && c->text[strspn(c->text, " \t\n")])
        json_object_set_new(json, key, json_stringn(c->text, c->text_size));
    c->text_size = 0;
}

// Tiled writes no entities, and they let a small file grow without bound.
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
    (void)system;
    (void)public;
    if (has_subset)
        stop(context, "entities and other declarations are not allowed in the DOCTYPE ", name);
}

json_t *document_from_xml(level *l, const char *path, blob text) {
    // The text is UTF-8 by now, whatever it declares.
    converter c = {.level = l, .path = path, .parser = XML_ParserCreate("UTF-8")};
    if (!c.parser)
        heap_exhausted();
    XML_SetUserData(c.parser, &c);
    XML_SetElementHandler(c.parser, on_start, on_end);
    XML_SetCharacterDataHandler(c.parser, on_text);
    XML_SetStartDoctypeDeclHandler(c.parser, on_doctype);
    size_t start = 0;
    for (; text.data[start] != '<'; start++)
        c.lines_skipped += text.data[start] == '\n';
    if (XML_Parse(c.parser, text.data + start, (int)(text.size - start), XML_TRUE) != XML_STATUS_OK) {
        level_fail(l, "%s:%zu:%lu: not valid XML: %s", path, line_of(&c), XML_GetCurrentColumnNumber(c.parser) + 1,
                   XML_ErrorString(XML_GetErrorCode(c.parser)));
        json_decref(c.root);
        c.root = NULL;
    }
    XML_ParserFree(c.parser);
    free(c.text);
    return c.root;
}

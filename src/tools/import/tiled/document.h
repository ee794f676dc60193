// Tiled's files as one kind of tree. XML is brought into the layout of Tiled's JSON, with attributes left as text,
// so that all that follows is written once.
#pragma once

#include "tools/import/level.h"
#include "tools/import/text.h"

// As file_read_reference, whose place a test may take.
typedef char *tiled_loader(level *l, const char *referrer, const char *reference, blob *out);

// An element of a tree, and what is needed to say where it is.
typedef struct {
    level *level;
    const char *path;
    const char *kind; // Such as "layer".
    json_t *json;     // NULL reads as empty.
} element;

// The tree of a map, tileset or template (the `kind`), in XML or JSON; NULL after a failure.
json_t *document_parse(level *l, const char *path, blob *file, const char *kind);
json_t *document_from_xml(level *l, const char *path, blob text);

// Fails with the file, the line where known, and the element's name or id. Returns false.
__attribute__((format(printf, 2, 3))) bool element_fail(element e, const char *format, ...);

// A key that is absent gives the fallback, "" or nothing. One of the wrong type fails the level.
double element_number(element e, const char *key, double fallback);
int64_t element_integer(element e, const char *key, int64_t fallback, int64_t least, int64_t most);
const char *element_text(element e, const char *key);
bool element_flag(element e, const char *key);
element element_child(element e, const char *key);
size_t element_count(element e, const char *key);
element element_item(element e, const char *key, size_t index, const char *kind);

typedef enum { PROPERTY_ABSENT, PROPERTY_FALSE, PROPERTY_TRUE } property_state;

// A custom property, by its name in any case. `wanted` is NAME, which tests for true, or NAME=VALUE.
property_state element_property(element e, const char *wanted);

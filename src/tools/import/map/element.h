// Reading values from the JSON tree of a 2D map, with errors that say where they are.
#pragma once

#include "tools/import/level.h"

// An element of a tree, and what is needed to say where it is.
typedef struct {
    level *level;
    const char *path;
    const char *kind; // Such as "layer".
    json_t *json;     // NULL reads as empty.
} element;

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

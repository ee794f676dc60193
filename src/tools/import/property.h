// Custom properties, as an editor attaches them to a node, layer, tile or object: a JSON object of values by name.
// Names match in any case, and NULL has no properties.
#pragma once

#include <jansson.h>
#include <stdbool.h>

typedef enum { PROPERTY_ABSENT, PROPERTY_FALSE, PROPERTY_TRUE } property_state;

bool property_value_is_true(const json_t *value);
// `wanted` is KEY, which tests for true, or KEY=VALUE.
property_state property_test(const json_t *properties, const char *wanted);
// The same, but KEY alone takes any value other than false, 0 and empty.
bool property_is_set(const json_t *properties, const char *wanted);
// NULL unless the value is text.
const char *property_text(const json_t *properties, const char *key);

// The conventions that the 2D editors share.

// What collides, collidable, solid and one_way say about being solid.
property_state property_solid(const json_t *properties);
bool property_one_way(const json_t *properties, bool inherited);
// Whether the name holds a word such as "collision" or "wall".
bool name_means_solid(const char *name);

#include "tools/import/property.h"

#include "tools/import/text.h"

#include <glib.h>
#include <string.h>

// The value of the key that `wanted` starts with.
static const json_t *find(const json_t *properties, const char *wanted) {
    size_t length = strcspn(wanted, "=");
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)properties, key, value) {
        if (strlen(key) == length && strncasecmp(key, wanted, length) == 0)
            return json_is_null(value) ? NULL : value;
    }
    return NULL;
}

static bool value_matches(const json_t *value, const char *wanted) {
    const char *text = json_string_value(value);
    double own = json_number_value(value), number;
    if (json_is_boolean(value))
        return strcasecmp(json_is_true(value) ? "true" : "false", wanted) == 0;
    if (text && strcasecmp(text, wanted) == 0)
        return true;
    // XML holds numbers as text, and 2.0 is 2.
    return (text ? text_number(text, &own) : json_is_number(value)) && text_number(wanted, &number) && number == own;
}

// People also type a truth into a property of type string or int.
bool property_value_is_true(const json_t *value) {
    return value_matches(value, "true") || value_matches(value, "yes") || value_matches(value, "1");
}

property_state property_test(const json_t *properties, const char *wanted) {
    const json_t *value = find(properties, wanted);
    const char *equals = strchr(wanted, '=');
    if (!value)
        return PROPERTY_ABSENT;
    return (equals ? value_matches(value, equals + 1) : property_value_is_true(value)) ? PROPERTY_TRUE : PROPERTY_FALSE;
}

bool property_is_set(const json_t *properties, const char *wanted) {
    const json_t *value = find(properties, wanted);
    if (!value || strchr(wanted, '='))
        return property_test(properties, wanted) == PROPERTY_TRUE;
    return !value_matches(value, "false") && !value_matches(value, "no") && !value_matches(value, "0") &&
           !value_matches(value, "");
}

const char *property_text(const json_t *properties, const char *key) {
    return json_string_value(find(properties, key));
}

property_state property_solid(const json_t *properties) {
    static const char *const keys[] = {"collides", "collidable", "solid"};
    property_state strongest = PROPERTY_ABSENT;
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++) {
        property_state state = property_test(properties, keys[i]);
        strongest = state > strongest ? state : strongest;
    }
    return strongest == PROPERTY_ABSENT && property_one_way(properties, false) ? PROPERTY_TRUE : strongest;
}

bool property_one_way(const json_t *properties, bool inherited) {
    property_state state = property_test(properties, "one_way");
    return state == PROPERTY_ABSENT ? inherited : state == PROPERTY_TRUE;
}

#define SOLID_WORD "(?i:collision|collider|solid|obstacle|wall)"

bool name_means_solid(const char *name) {
    // The denial is a word of its own, as in "Non-solid" and "TreesNoCollision" but not in "Casino walls".
    static const char denied[] = "((?<![A-Za-z])[Nn]|(?<=[a-z])N)(?i:o[nt]?)[-_ ]?" SOLID_WORD;
    return name && g_regex_match_simple(SOLID_WORD, name, G_REGEX_RAW, 0) &&
           !g_regex_match_simple(denied, name, G_REGEX_RAW, 0);
}

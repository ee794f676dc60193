#include "tools/import/map/element.h"

#include "tools/import/heap.h"
#include "tools/import/property.h"

bool element_fail(element e, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *cause = text_line(format, arguments);
    va_end(arguments);
    const json_t *line = json_object_get(e.json, "#line"), *id = json_object_get(e.json, "id");
    const char *name = NULL;
    static const char *const name_keys[] = {"name", "identifier", "__identifier"}; // Tiled's, and LDtk's two.
    for (size_t i = 0; !name && i < sizeof name_keys / sizeof *name_keys; i++)
        name = json_string_value(json_object_get(e.json, name_keys[i]));
    char *place = line ? heap_print("%s:%lld", e.path, json_integer_value(line)) : heap_print("%s", e.path);
    if (name && *name)
        level_fail(e.level, "%s: %s \"%.80s\": %s", place, e.kind, name, cause);
    else if (json_is_string(id))
        level_fail(e.level, "%s: %s %.20s: %s", place, e.kind, json_string_value(id), cause);
    else if (json_is_number(id))
        level_fail(e.level, "%s: %s %.0f: %s", place, e.kind, json_number_value(id), cause);
    else
        level_fail(e.level, "%s: %s: %s", place, e.kind, cause);
    free(place);
    free(cause);
    return false;
}

static json_t *value_of(element e, const char *key) {
    json_t *value = json_object_get(e.json, key);
    return json_is_null(value) ? NULL : value;
}

double element_number(element e, const char *key, double fallback) {
    const json_t *value = value_of(e, key);
    const char *text = json_string_value(value);
    double number = json_number_value(value);
    if (!value)
        return fallback;
    if (!json_is_number(value) && !(text && text_number(text, &number)))
        element_fail(e, "%s: expected a number, got \"%.40s\"", key, text ? text : "something else");
    else if (fabs(number) > UINT32_MAX)
        element_fail(e, "%s: %g is too large", key, number);
    else
        return number;
    return fallback;
}

int64_t element_integer(element e, const char *key, int64_t fallback, int64_t least, int64_t most) {
    double number = element_number(e, key, (double)fallback);
    if (number == floor(number) && number >= (double)least && number <= (double)most)
        return (int64_t)number;
    if (value_of(e, key))
        element_fail(e, "%s: expected a whole number from %lld to %lld, got %.10g", key, (long long)least,
                     (long long)most, number);
    else
        element_fail(e, "%s is missing", key);
    return least;
}

const char *element_text(element e, const char *key) {
    const json_t *value = value_of(e, key);
    if (value && !json_is_string(value))
        element_fail(e, "%s: expected text", key);
    return json_is_string(value) ? json_string_value(value) : "";
}

bool element_flag(element e, const char *key) {
    return property_value_is_true(value_of(e, key));
}

static element part_of(element e, json_t *json, const char *kind) {
    if (json && !json_is_object(json))
        element_fail(e, "expected a %s, got something else", kind);
    return (element){e.level, e.path, kind, json_is_object(json) ? json : NULL};
}

element element_child(element e, const char *key) {
    return part_of(e, value_of(e, key), key);
}

size_t element_count(element e, const char *key) {
    const json_t *list = value_of(e, key);
    if (list && !json_is_array(list))
        element_fail(e, "%s: expected a list", key);
    return json_array_size(list);
}

element element_item(element e, const char *key, size_t index, const char *kind) {
    return part_of(e, json_array_get(value_of(e, key), index), kind);
}

#include "tools/import/scene/marks.h"

#include <string.h>

enum { UNREAL_PREFIX_LENGTH = 4 };

// The length of a name without the number that an editor adds to a copy, as in Wall-col.001.
static size_t without_number(const char *name) {
    size_t length = strlen(name);
    while (length > 0 && strchr("0123456789._ ", name[length - 1]))
        length--;
    return length;
}

// Godot takes the word in any case, after a hyphen, an underscore or a dollar sign.
static bool has_suffix(const char *name, const char *word) {
    size_t end = name ? without_number(name) : 0, length = strlen(word);
    return end > length && strchr("-_$", name[end - length - 1]) && strncasecmp(name + end - length, word, length) == 0;
}

collision_mark mark_of(const char *name) {
    static const char *const prefixes[] = {"UCX_", "UBX_", "USP_", "UCP_"};
    for (size_t i = 0; name && i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncasecmp(name, prefixes[i], UNREAL_PREFIX_LENGTH) == 0)
            return MARK_UNREAL;
    if (has_suffix(name, "convcol") || has_suffix(name, "convcolonly"))
        return MARK_GODOT_CONVEX;
    return has_suffix(name, "col") || has_suffix(name, "colonly") ? MARK_GODOT_MESH : MARK_NONE;
}

bool mark_left_out(const char *name) {
    return has_suffix(name, "noimp");
}

const char *mark_unreal_target(const char *name, size_t *stem) {
    const char *target = name + UNREAL_PREFIX_LENGTH;
    size_t length = strlen(target), end = length;
    while (end > 0 && target[end - 1] >= '0' && target[end - 1] <= '9')
        end--;
    *stem = end > 0 && end < length && strchr("_.", target[end - 1]) ? end - 1 : length;
    return target;
}

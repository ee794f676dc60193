// The names in a level: matching them against the user's patterns, numbering materials, and labelling bodies.
#include "tools/import/heap.h"
#include "tools/import/level.h"

#include <glib.h>
#include <stdio.h>

enum { MOST_NAMES_LISTED = 40 };

level_choice level_choose(level *l, level_choice outer, const char *name, const json_t *properties) {
    if (name && json_object_size(l->names) <= MOST_NAMES_LISTED)
        json_object_set_new(l->names, name, json_null());
    return choice_within(outer, rules_match(l->rules, (rule_subject){.name = name, .properties = properties}));
}

uint16_t level_material_number(level *l, const char *name) {
    const json_t *known = name ? json_object_get(l->material_numbers, name) : NULL;
    if (known || !name || !*name)
        return (uint16_t)json_integer_value(known);
    if (l->material_count > UINT16_MAX) {
        level_fail(l, "%s: has more than the limit of %d materials", l->path, UINT16_MAX);
        return 0;
    }
    json_object_set_new_nocheck(l->material_numbers, name, json_integer((json_int_t)l->material_count));
    const char *kept = level_keep(l, name);
    HEAP_RESERVE(l->materials, l->material_capacity, l->material_count + 1);
    l->materials[l->material_count] =
        (level_material){kept, rules_match(l->rules, (rule_subject){.material = kept}), false};
    return (uint16_t)l->material_count++;
}

bool level_resolve(const level *l, level_choice choice, bool solid, level_body *body) {
    choice = choice_within(choice, l->materials[body->material].choice);
    body->layers = choice.layers;
    return !choice.skipped && (solid || choice.solid);
}

char *level_list_names(json_t *names) {
    GString *list = g_string_new(json_object_size(names) ? "" : "none");
    void *at = json_object_iter(names);
    for (size_t i = 0; at && i < MOST_NAMES_LISTED; i++, at = json_object_iter_next(names, at))
        g_string_append_printf(list, "%s\"%.60s\"", i ? ", " : "", json_object_iter_key(at));
    return g_string_free(g_string_append(list, at ? " and more" : ""), FALSE);
}

bool level_check_solid(level *l, const char *things) {
    const level_pattern *unused = rules_unused(l->rules);
    if (l->failed || (!unused && l->body_count > 0))
        return !l->failed;
    char *list = level_list_names(unused && unused->material ? l->material_numbers : l->names);
    if (!unused)
        level_fail(l, "%s: nothing is solid. Its %s: %s%s", l->path, things, list,
                   l->rules->all_solid ? "" : ". Choose with --solid NAME, or use --all-solid");
    else if (unused->material)
        level_fail(l, "%s: no material is named \"%s\". Its materials: %s", l->path, unused->material, list);
    else if (unused->property)
        level_fail(l, "%s: nothing has the property \"%s\"", l->path, unused->property);
    else
        level_fail(l, "%s: nothing is named \"%s\". Its %s: %s", l->path, unused->text, things, list);
    free(list);
    return false;
}

char *level_label(const level_source *source) {
    GString *label = g_string_new(NULL);
    const char *const names[] = {source->level, source->layer, source->name};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (names[i])
            g_string_append_printf(label, "%s%s", label->len ? "/" : "", names[i]);
    const char *slash = label->len ? "/" : "";
    char place[64] = "";
    if (source->object)
        (void)snprintf(place, sizeof place, "%s#%lld", source->name ? "" : slash, (long long)source->object);
    else if (source->iid)
        (void)snprintf(place, sizeof place, "#%s", g_str_is_ascii(source->iid) ? source->iid : "");
    else if (source->width)
        (void)snprintf(place, sizeof place, "%s%d,%d", slash, source->column, source->row);
    // A name that is too long is cut between two characters, and the id or cell stays.
    const char *end;
    g_utf8_validate_len(label->str, MIN(label->len, LEVEL_MAX_LABEL_BYTES - strlen(place)), &end);
    g_string_truncate(label, (size_t)(end - label->str));
    return g_string_free(g_string_append(label, place), FALSE);
}

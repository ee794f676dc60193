#include "tools/import/rules.h"

#include "tools/import/heap.h"
#include "tools/import/property.h"

#include <fnmatch.h>
#include <string.h>

static const char *after(const char *text, const char *prefix) {
    return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool rules_add(level_rules *rules, pattern_effect effect, const char *text, size_t length, uint32_t layers) {
    if (rules->pattern_count == RULES_MAX_PATTERNS)
        return false;
    char *copy = heap_print("%.*s", (int)length, text);
    rules->patterns[rules->pattern_count++] =
        (level_pattern){effect, copy, after(copy, "material:"), after(copy, "property:"), layers, false};
    return true;
}

void rules_free(level_rules *rules) {
    for (size_t i = 0; i < rules->pattern_count; i++)
        free(rules->patterns[i].text);
}

bool rules_name_matches(const char *pattern, const char *name) {
    return pattern && name && (strcasecmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0);
}

level_choice rules_match(level_rules *rules, rule_subject subject) {
    level_choice choice = {0};
    for (level_pattern *p = rules->patterns; p < rules->patterns + rules->pattern_count; p++) {
        if (!rules_name_matches(p->text, subject.name) && !rules_name_matches(p->material, subject.material) &&
            !(p->property && property_is_set(subject.properties, p->property)))
            continue;
        p->used = true;
        choice = choice_within(choice, (level_choice){p->effect == PATTERN_SOLID, p->effect == PATTERN_SKIP,
                                                      p->effect == PATTERN_LAYERS, p->layers});
    }
    return choice;
}

bool rules_have(const level_rules *rules, pattern_effect effect) {
    for (size_t i = 0; i < rules->pattern_count; i++)
        if (rules->patterns[i].effect == effect)
            return true;
    return false;
}

bool rules_explicit(const level_rules *rules) {
    return rules->all_solid || rules->property || rules_have(rules, PATTERN_SOLID);
}

bool rules_choose_parts(const level_rules *rules) {
    for (const level_pattern *p = rules->patterns; p < rules->patterns + rules->pattern_count; p++)
        if (p->effect == PATTERN_SOLID && (p->material || p->property))
            return true;
    return false;
}

const level_pattern *rules_unused(const level_rules *rules) {
    for (size_t i = 0; i < rules->pattern_count; i++)
        if (!rules->patterns[i].used)
            return &rules->patterns[i];
    return NULL;
}

#include "tools/import/rules.h"

#include "tools/import/heap.h"

#include <fnmatch.h>
#include <strings.h>

bool rules_add(level_rules *rules, pattern_effect effect, const char *text, size_t length, uint32_t layers) {
    if (rules->pattern_count == RULES_MAX_PATTERNS)
        return false;
    rules->patterns[rules->pattern_count++] =
        (level_pattern){.effect = effect, .text = heap_print("%.*s", (int)length, text), .layers = layers};
    return true;
}

void rules_free(level_rules *rules) {
    for (size_t i = 0; i < rules->pattern_count; i++)
        free(rules->patterns[i].text);
}

level_choice rules_choose(level_rules *rules, level_choice outer, const char *name) {
    level_choice choice = outer;
    choice.solid |= rules->all_solid;
    for (size_t i = 0; name && i < rules->pattern_count; i++) {
        level_pattern *pattern = &rules->patterns[i];
        if (strcasecmp(pattern->text, name) != 0 && fnmatch(pattern->text, name, FNM_CASEFOLD) != 0)
            continue;
        pattern->used = true;
        choice.solid |= pattern->effect == PATTERN_SOLID;
        choice.skipped |= pattern->effect == PATTERN_SKIP;
        if (pattern->effect == PATTERN_LAYERS)
            choice.layers = pattern->layers;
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

const char *rules_unused(const level_rules *rules) {
    for (size_t i = 0; i < rules->pattern_count; i++)
        if (!rules->patterns[i].used)
            return rules->patterns[i].text;
    return NULL;
}

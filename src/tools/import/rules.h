// The user's choices about a level: what is solid, on which layers, and how the file's numbers are to be taken.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RULES_MAX_PATTERNS = 256 };

typedef enum { PATTERN_SOLID, PATTERN_SKIP, PATTERN_LAYERS } pattern_effect;

typedef struct {
    pattern_effect effect;
    char *text;                      // A name in any case, or a shell pattern.
    const char *material, *property; // What follows "material:" or "property:" in the text, or NULL.
    uint32_t layers;
    bool used;
} level_pattern;

typedef struct {
    level_pattern patterns[RULES_MAX_PATTERNS];
    size_t pattern_count;
    uint32_t layers; // Of what no pattern gives others.
    uint32_t trigger_layers;
    bool all_solid, no_merge;
    const char *property; // NAME or NAME=VALUE that marks what is solid in a Tiled map, or NULL.
    const char *project;  // Tiled's project file, or NULL to look for it.
    const char *level;    // The one level to take from an LDtk project, or NULL.
    double scale;
    bool scale_given;
    char up;     // The file's up axis: 'x', 'y' or 'z'; 0 if not given.
    char mirror; // The axis to negate, or 'n' for none; 0 if not given.
    // Heightmaps. Zero or NULL where not given.
    double cell[2], height;
    size_t columns;
    const char *samples;
} level_rules;

// What the patterns say about a layer or node. It passes down to all that is inside.
typedef struct {
    bool solid, skipped, has_layers;
    uint32_t layers;
} level_choice;

// The choice for the file as a whole.
static inline level_choice rules_start(const level_rules *rules) {
    return (level_choice){.solid = rules->all_solid, .has_layers = true, .layers = rules->layers};
}

static inline level_choice choice_within(level_choice outer, level_choice inner) {
    return (level_choice){outer.solid || inner.solid, outer.skipped || inner.skipped,
                          outer.has_layers || inner.has_layers, inner.has_layers ? inner.layers : outer.layers};
}

// What patterns are matched against. Any member may be NULL.
typedef struct {
    const char *name, *material;
    const json_t *properties; // Values by name.
} rule_subject;

// False if there are too many.
bool rules_add(level_rules *rules, pattern_effect effect, const char *text, size_t length, uint32_t layers);
void rules_free(level_rules *rules);
// In any case, with * and ?. False if either is NULL.
bool rules_name_matches(const char *pattern, const char *name);
// What the patterns say about the subject alone. Of several that give layers, the last wins.
level_choice rules_match(level_rules *rules, rule_subject subject);
bool rules_have(const level_rules *rules, pattern_effect effect);
// Whether the user has said what is solid, so that the file's own marks do not decide.
bool rules_explicit(const level_rules *rules);
// Whether a material or a property can make part of a thing solid.
bool rules_choose_parts(const level_rules *rules);
// A pattern that has matched nothing, or NULL.
const level_pattern *rules_unused(const level_rules *rules);

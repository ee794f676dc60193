// The user's choices about a level: what is solid, on which layers, and how the file's numbers are to be taken.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { RULES_MAX_PATTERNS = 256 };

typedef enum { PATTERN_SOLID, PATTERN_SKIP, PATTERN_LAYERS } pattern_effect;

typedef struct {
    pattern_effect effect;
    char *text; // A name in any case, or a shell pattern.
    uint32_t layers;
    bool used;
} level_pattern;

typedef struct {
    level_pattern patterns[RULES_MAX_PATTERNS];
    size_t pattern_count;
    uint32_t layers; // Of what no pattern gives others.
    bool all_solid;
    const char *property; // NAME or NAME=VALUE that marks what is solid in a Tiled map, or NULL.
    double scale;
    char up; // The file's up axis: 'x', 'y' or 'z'; 0 if not given.
    // Heightmaps. Zero or NULL where not given.
    double cell[2], height;
    size_t columns;
    const char *samples;
} level_rules;

// What the patterns say about a layer or node. It passes down to all that is inside.
typedef struct {
    bool solid, skipped;
    uint32_t layers;
} level_choice;

// The choice for the file as a whole.
static inline level_choice rules_start(const level_rules *rules) {
    return (level_choice){.layers = rules->layers};
}

// False if there are too many.
bool rules_add(level_rules *rules, pattern_effect effect, const char *text, size_t length, uint32_t layers);
void rules_free(level_rules *rules);
level_choice rules_choose(level_rules *rules, level_choice outer, const char *name);
bool rules_have(const level_rules *rules, pattern_effect effect);
// Whether the user has said what is solid, so that the file's own marks do not decide.
bool rules_explicit(const level_rules *rules);
// A pattern that has matched nothing, or NULL.
const char *rules_unused(const level_rules *rules);

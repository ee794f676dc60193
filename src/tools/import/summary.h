// What an import made, on standard output. `world` is NULL unless a server has it, and `output` unless a file does.
#pragma once

#include "tools/import/level.h"
#include "tools/import/survey.h"

// On standard error.
void summary_print_warnings(const level *l);
// With the warnings.
void summary_print(const level *l, const char *world, const char *output);
void summary_print_json(const level *l, const char *world);
// For an exported world, of which the level holds only the path and the dim.
void summary_print_export(const level *l, const char *world, const survey *found, bool json);

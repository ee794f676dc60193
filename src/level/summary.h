// What an import made, on standard output. `world` is NULL after a dry run.
#pragma once

#include "level/level.h"

// Warnings go to standard error.
void summary_print(const level *l, const char *world);
void summary_print_json(const level *l, const char *world);

// Importing a file that `collided export` wrote.
#pragma once

#include "tools/import/options.h"

// By its extension or its first bytes; "-" is standard input.
bool restore_applies(const char *path);
// Returns the exit code.
int restore_world(const import_options *options, level *l);

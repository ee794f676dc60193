// Writing a level as an export file, with no server.
#pragma once

#include "tools/import/stage.h"

// Takes the dim, tolerance, history and durable of `settings`, and its world's name if it has one.
bool output_level(level *l, const stage_target *settings, const char *path, collided_error *error);

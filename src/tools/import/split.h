// Cutting meshes and heightfields that would not fit in one message.
#pragma once

#include "tools/import/level.h"

// Afterwards no shape's arrays take more than `bytes`. A body keeps its id and the first piece of its shape; the
// other pieces become bodies at the end, with the same source.
bool level_split(level *l, size_t bytes);

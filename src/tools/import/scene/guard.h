// Running a large third-party decoder on a file that may be damaged.
//
// Assimp and Draco believe the sizes that a file declares, so their memory is capped in step with the file, and they
// report a failed allocation as an error. Some files crash them. The server has not been touched yet, so it is enough
// to say why we stop.
#pragma once

#include "tools/import/level.h"

#define GUARD_MEMORY_CAUSE "it unpacks to more than the limit of 2 GiB and 32 times its size"

void guard_begin(const level *l, const char *library, size_t file_size);
void guard_end(void);

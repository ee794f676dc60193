// Reading a scene with Assimp, from bytes that the format's own file has checked. Assimp opens no file itself.
#pragma once

#include "tools/import/level.h"
#include "tools/import/text.h"

// `format` is the usual extension, without its dot.
bool assimp_read(level *l, blob file, const char *format);

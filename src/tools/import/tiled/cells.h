// The cells of a tile layer, in any of Tiled's encodings.
#pragma once

#include "tools/import/map/element.h"

// Exactly `count` gids from the data of `chunk`, which may be the layer itself. The caller frees them. NULL after a
// failure. Compressed data is never unpacked past that count.
uint32_t *cells_decode(element layer, element chunk, size_t count);

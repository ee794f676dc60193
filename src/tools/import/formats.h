// The file formats, by extension. A reader may change the file's bytes, or swap them for others on the heap.
#pragma once

#include "tools/import/level.h"
#include "tools/import/text.h"

typedef enum {
    FORMAT_SCENE = 1,
    FORMAT_HEIGHTMAP = 2,
    FORMAT_TILED = 4,
    FORMAT_LDTK = 8,
    FORMAT_EXPORT = 16
} format_family;

typedef struct {
    const char *extension;
    format_family family;
    bool (*read)(level *l, blob *file);
} level_format;

// NULL, after a failure that lists the formats, if the level's path names none.
const level_format *format_find(level *l);
bool format_read(level *l, const level_format *format);

bool obj_read(level *l, blob *file);
bool gltf_read(level *l, blob *file);
bool fbx_read(level *l, blob *file);
bool collada_read(level *l, blob *file);
bool stl_read(level *l, blob *file);
bool ply_read(level *l, blob *file);
bool png_heightmap_read(level *l, blob *file);
bool raw_heightmap_read(level *l, blob *file);
bool tiled_read(level *l, blob *file);
bool ldtk_read(level *l, blob *file);

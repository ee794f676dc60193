#include "tools/import/formats.h"

#include "tools/import/file.h"
#include "tools/import/progress.h"

#include <stdio.h>
#include <string.h>

// A library that parses a file this large is busy for long enough to say so, and cannot report on itself.
enum { LONG_READ_BYTES = 1 << 22 };

// Both editors can save as .json. Only LDtk writes this key.
static bool json_read(level *l, blob *file) {
    return file_as_text(l, l->path, file) && (strstr(file->data, "\"jsonVersion\"") ? ldtk_read : tiled_read)(l, file);
}

static const level_format formats[] = {
    {".obj", FORMAT_SCENE, obj_read},
    {".gltf", FORMAT_SCENE, gltf_read},
    {".glb", FORMAT_SCENE, gltf_read},
    {".fbx", FORMAT_SCENE, fbx_read},
    {".dae", FORMAT_SCENE, collada_read},
    {".stl", FORMAT_SCENE, stl_read},
    {".ply", FORMAT_SCENE, ply_read},
    {".png", FORMAT_HEIGHTMAP, png_heightmap_read},
    {".raw", FORMAT_HEIGHTMAP, raw_heightmap_read},
    {".r8", FORMAT_HEIGHTMAP, raw_heightmap_read},
    {".r16", FORMAT_HEIGHTMAP, raw_heightmap_read},
    {".r32", FORMAT_HEIGHTMAP, raw_heightmap_read},
    {".tmx", FORMAT_TILED, tiled_read},
    {".tmj", FORMAT_TILED, tiled_read},
    {".json", FORMAT_TILED | FORMAT_LDTK, json_read},
    {".xml", FORMAT_TILED, tiled_read},
    {".ldtk", FORMAT_LDTK, ldtk_read},
};

const level_format *format_find(level *l) {
    const char *extension = strrchr(l->path, '.');
    char known[256];
    size_t used = 0;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        if (extension && strcasecmp(extension, formats[i].extension) == 0)
            return &formats[i];
        used += (size_t)snprintf(known + used, sizeof known - used, " %s", formats[i].extension);
    }
    level_fail(l, "%s: unknown kind of file; a level's name ends in one of%s .collided", l->path, known);
    return NULL;
}

bool format_read(level *l, const level_format *format) {
    blob file;
    bool read = file_read(l, l->path, NULL, &file);
    if (file.size > LONG_READ_BYTES)
        progress_show("reading", 0, 0);
    read = read && format->read(l, &file);
    free(file.data);
    return read && !l->failed;
}

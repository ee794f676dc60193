// libFuzzer's way into the level readers that are ours. An input is a line with the file's extension, and then the
// file. After a map may come a zero byte and the text of every tileset or level that it names, then another and the
// text of every template. No file is opened.
#include "tools/import/formats.h"
#include "tools/import/heap.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *tileset_text, *template_text;

static char *load_from_input(level *l, const char *referrer, const char *path, blob *out) {
    const char *text = strstr(path, ".tx") || strstr(path, ".tj") ? template_text : tileset_text;
    *out = (blob){0};
    if (!*text) {
        level_fail(l, "%s: cannot read %s", referrer, path);
        return NULL;
    }
    *out = (blob){heap_copy(text, strlen(text) + 1), strlen(text)};
    return heap_print("%s", path);
}

static void check(const level *l, bool read) {
    bool sound = read ? !l->failed && l->body_count > 0 : l->failed && *l->error;
    for (size_t i = 0; read && i < l->body_count; i++) {
        const level_body *body = &l->bodies[i];
        char *label = level_label(&body->source);
        sound &= body->shape < l->shape_count && body->material < l->material_count &&
                 isfinite(vec_length(body->position)) && isfinite(body->angle) &&
                 strlen(label) <= LEVEL_MAX_LABEL_BYTES;
        free(label);
    }
    if (!sound)
        abort();
}

static void read_once(const char *path, const char *content, size_t size, bool all_solid) {
    level_rules rules = {.scale = 1, .layers = 1, .trigger_layers = 2, .all_solid = all_solid};
    level l;
    level_init(&l, path, &rules);
    l.loader = load_from_input;
    const level_format *format = format_find(&l);
    if (format && format->read != fbx_read && format->read != collada_read) { // Those two are Assimp's.
        size = format->family & (FORMAT_TILED | FORMAT_LDTK) ? strlen(content) : size;
        blob file = {heap_copy(content, size + 1), size};
        check(&l, format->read(&l, &file));
        free(file.data);
    }
    level_free(&l);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *line_end = size ? memchr(data, '\n', size) : NULL;
    if (!line_end)
        return 0;
    char *path = heap_print("/nowhere/level.%.*s", (int)(line_end - data), (const char *)data);
    size -= (size_t)(line_end + 1 - data);
    char *content = memcpy(heap_zeroed(size + 3, 1), line_end + 1, size);
    tileset_text = content + strlen(content) + 1;
    template_text = tileset_text + strlen(tileset_text) + 1;
    read_once(path, content, size, false);
    read_once(path, content, size, true);
    free(content);
    free(path);
    return 0;
}

// libFuzzer's way into the Tiled reader. An input is a map, then optionally a zero byte and the text of every tileset
// that it names, then another and the text of every template. No file is opened.
#include "tools/import/heap.h"
#include "tools/import/tiled/map.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char *tileset_text, *template_text;

static blob copy_of(const char *text) {
    return (blob){heap_copy(text, strlen(text) + 1), strlen(text)};
}

static char *load_from_input(level *l, const char *referrer, const char *path, blob *out) {
    const char *text = strstr(path, ".tx") || strstr(path, ".tj") ? template_text : tileset_text;
    if (!*text) {
        level_fail(l, "%s: cannot read %s", referrer, path);
        return NULL;
    }
    *out = copy_of(text);
    return heap_print("%s", path);
}

static void check(const level *l, bool read) {
    bool sound = read ? !l->failed && l->body_count > 0 : l->failed && *l->error;
    for (size_t i = 0; read && i < l->body_count; i++)
        sound &= l->bodies[i].shape < l->shape_count && isfinite(vec_length(l->bodies[i].position)) &&
                 isfinite(l->bodies[i].angle);
    if (!sound)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = heap_zeroed(size + 3, 1);
    if (size > 0)
        memcpy(text, data, size);
    tileset_text = text + strlen(text) + 1;
    template_text = tileset_text + strlen(tileset_text) + 1;
    for (int all_solid = 0; all_solid < 2; all_solid++) {
        level_rules rules = {.scale = 1, .layers = 1, .all_solid = all_solid};
        level l;
        level_init(&l, "map.tmx", &rules);
        blob file = copy_of(text);
        check(&l, tiled_read_with(&l, &file, load_from_input));
        free(file.data);
        level_free(&l);
    }
    free(text);
    return 0;
}

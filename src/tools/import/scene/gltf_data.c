#include "tools/import/file.h"
#include "tools/import/heap.h"
#include "tools/import/scene/gltf.h"

#include <ctype.h>
#include <string.h>

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, UNSIGNED_INT = 5125, FLOAT };
enum { GLB_HEADER = 12, CHUNK_HEADER = 8, CHUNK_JSON = 0x4E4F534A, CHUNK_BIN = 0x004E4942, GLB_MAGIC = 0x46546C67 };

// A size or offset; one that is absent is 0, and one that makes no sense is too large for any buffer.
static size_t size_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    double number = json_number_value(value);
    return !value || (json_is_number(value) && number >= 0 && number < INT32_MAX) ? (size_t)number : INT32_MAX;
}

bool gltf_open(gltf *g, blob *file, blob *chunk) {
    level *l = g->level;
    *chunk = (blob){0};
    blob text = {0};
    if (file->size < GLB_HEADER || bytes_integer(file->data, 4, false) != GLB_MAGIC) {
        if (!file_as_text(l, l->path, file))
            return false;
        text = *file;
    } else if (bytes_integer(file->data + 4, 4, false) != 2) {
        return level_fail(l, "%s: only glTF 2 is supported, and this GLB file is of another version", l->path);
    } else {
        size_t end = bytes_integer(file->data + 8, 4, false);
        for (size_t at = GLB_HEADER; at + CHUNK_HEADER <= end;) {
            if (end > file->size || bytes_integer(file->data + at, 4, false) > end - at - CHUNK_HEADER)
                return level_fail(l, "%s: the file is cut short, in the chunk at byte %zu", l->path, at);
            blob content = {file->data + at + CHUNK_HEADER, bytes_integer(file->data + at, 4, false)};
            uint32_t type = bytes_integer(file->data + at + 4, 4, false);
            if (type == CHUNK_JSON || type == CHUNK_BIN)
                *(type == CHUNK_JSON ? &text : chunk) = content;
            at += CHUNK_HEADER + content.size;
        }
        text.size = text.data ? strnlen(text.data, text.size) : 0;
    }
    g->root = file_as_json(l, l->path, text);
    const char *version = json_string_value(json_object_get(json_object_get(g->root, "asset"), "version"));
    return (version && version[0] == '2') || level_fail(l, "%s: only glTF 2 is supported, and asset.version is %s",
                                                        l->path, version ? version : "missing");
}

// Returns where the bytes now start, which is on a boundary of 4.
static size_t append(gltf *g, const void *bytes, size_t size) {
    size_t start = g->size, padded = (size + 3) / 4 * 4;
    HEAP_RESERVE(g->bytes, g->capacity, start + padded);
    if (size > 0)
        memcpy(g->bytes + start, bytes, size);
    memset(g->bytes + start + size, 0, padded - size);
    g->size += padded;
    return start;
}

static bool load_uri(gltf *g, size_t index, const char *uri, blob *out) {
    level *l = g->level;
    if (strncmp(uri, "data:", 5) == 0) {
        const char *data = strstr(uri, ";base64,");
        return (data && text_base64(data + strlen(";base64,"), out)) ||
               level_fail(l, "%s: buffers[%zu]: its data is not valid base64", l->path, index);
    }
    char *name = heap_zeroed(strlen(uri) + 1, 1), *end = name;
    for (const char *c = uri; *c; c++) {
        bool escaped = c[0] == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2]);
        *end++ = escaped ? (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c;
        c += escaped ? 2 : 0;
    }
    char *path = file_read_reference(l, l->path, name, out);
    bool read = path != NULL;
    free(path);
    free(name);
    return read;
}

// Notes where the buffer lies in the joined one as its "byteOffset".
static void join_buffer(gltf *g, size_t index, json_t *buffer, blob chunk) {
    level *l = g->level;
    const char *uri = json_string_value(json_object_get(buffer, "uri"));
    size_t size = size_at(buffer, "byteLength");
    blob loaded = {0};
    if (!uri || load_uri(g, index, uri, &loaded)) {
        blob data = uri ? loaded : index == 0 ? chunk : (blob){0};
        if (data.size < size)
            level_fail(l, "%s: buffers[%zu] has %zu bytes of the %zu that it declares", l->path, index, data.size,
                       size);
        else if (g->size + size > LEVEL_MAX_FILE_BYTES)
            level_fail(l, "%s: its buffers are larger than the limit of 1 GiB", l->path);
        else
            json_object_set_new(buffer, "byteOffset", json_integer((json_int_t)append(g, data.data, size)));
    }
    free(loaded.data);
}

bool gltf_join_buffers(gltf *g, blob chunk) {
    level *l = g->level;
    const json_t *buffers = json_object_get(g->root, "buffers"), *views = json_object_get(g->root, "bufferViews");
    for (size_t i = 0; i < json_array_size(buffers) && !l->failed; i++)
        join_buffer(g, i, json_array_get(buffers, i), chunk);
    for (size_t i = 0; i < json_array_size(views) && !l->failed; i++) {
        json_t *view = json_array_get(views, i);
        const json_t *buffer = gltf_entry(g, "buffers", json_object_get(view, "buffer"));
        size_t offset = size_at(view, "byteOffset"), joined = size_at(buffer, "byteOffset") + offset;
        if (offset + size_at(view, "byteLength") > size_at(buffer, "byteLength"))
            return level_fail(l, "%s: bufferViews[%zu] reaches past the end of its buffer", l->path, i);
        json_object_set_new(view, "byteOffset", json_integer((json_int_t)joined));
        json_object_set_new(view, "buffer", json_integer(0));
    }
    return !l->failed;
}

blob gltf_pack(gltf *g) {
    append(g, "", 1); // A buffer may not be empty.
    json_object_set_new(g->root, "buffers", json_pack("[{sI}]", "byteLength", (json_int_t)g->size));
    char *text = json_dumps(g->root, JSON_COMPACT);
    if (!text)
        heap_exhausted();
    size_t length = strlen(text), padded = (length + 3) / 4 * 4, start = GLB_HEADER + CHUNK_HEADER;
    blob file = {.size = start + padded + CHUNK_HEADER + g->size};
    file.data = memset(heap_alloc(file.size), ' ', start + padded);
    memcpy(file.data, (uint32_t[]){GLB_MAGIC, 2, (uint32_t)file.size, (uint32_t)padded, CHUNK_JSON}, start);
    memcpy(file.data + start, text, length); // NOLINT(bugprone-not-null-terminated-result)
    memcpy(file.data + start + padded, (uint32_t[]){(uint32_t)g->size, CHUNK_BIN}, CHUNK_HEADER);
    memcpy(file.data + start + padded + CHUNK_HEADER, g->bytes, g->size);
    free(text);
    return file;
}

json_t *gltf_entry(gltf *g, const char *list, const json_t *index) {
    json_t *entry = json_array_get(json_object_get(g->root, list), (size_t)json_integer_value(index));
    if (json_is_integer(index) && json_is_object(entry))
        return entry;
    if (json_is_integer(index))
        level_fail(g->level, "%s: there is no %s[%lld]", g->level->path, list, json_integer_value(index));
    else
        level_fail(g->level, "%s: an index into \"%s\" is missing or not a whole number", g->level->path, list);
    return NULL;
}

static double component_at(const char *bytes, size_t type, size_t width, bool normalised) {
    uint32_t bits = bytes_integer(bytes, width, false);
    if (type == FLOAT) {
        float value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    double range = ldexp(1, 8 * (int)width), value = bits;
    if (type != BYTE && type != SHORT)
        return normalised ? value / (range - 1) : value;
    value -= value >= range / 2 ? range : 0;
    return normalised ? greater(value / (range / 2 - 1), -1) : value;
}

// Reads from the view and offset that `place` gives, with the component type that `kind` gives.
static double *read_elements(gltf *g, const json_t *place, const json_t *kind, size_t count, size_t width) {
    const json_t *view = gltf_entry(g, "bufferViews", json_object_get(place, "bufferView"));
    size_t type = size_at(kind, "componentType"), offset = size_at(place, "byteOffset");
    size_t bytes = type <= UNSIGNED_BYTE ? 1 : type <= UNSIGNED_SHORT ? 2 : 4;
    size_t stride = size_at(view, "byteStride") ? size_at(view, "byteStride") : bytes * width;
    if (!view || type < BYTE || type > FLOAT || stride < bytes * width ||
        (count > 0 && offset + (count - 1) * stride + bytes * width > size_at(view, "byteLength")))
        return NULL;
    const char *start = g->bytes + size_at(view, "byteOffset") + offset;
    bool normalised = json_is_true(json_object_get(kind, "normalized"));
    double *values = heap_zeroed(count * width, sizeof *values);
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < width; k++)
            values[i * width + k] = component_at(start + i * stride + k * bytes, type, bytes, normalised);
    return values;
}

static bool apply_sparse(gltf *g, const json_t *accessor, double *values, size_t count, size_t width) {
    const json_t *sparse = json_object_get(accessor, "sparse"), *indices = json_object_get(sparse, "indices");
    if (!sparse)
        return true;
    size_t changes = size_at(sparse, "count");
    double *places = read_elements(g, indices, indices, changes, 1);
    double *changed = read_elements(g, json_object_get(sparse, "values"), accessor, changes, width);
    bool sound = places && changed;
    for (size_t i = 0; sound && i < changes; i++) {
        sound = places[i] >= 0 && places[i] < (double)count;
        if (sound)
            memcpy(values + (size_t)places[i] * width, changed + i * width, width * sizeof *values);
    }
    free(places);
    free(changed);
    return sound;
}

double *gltf_read_accessor(gltf *g, const json_t *index, size_t width, size_t *count) {
    static const char *const types[] = {"", "SCALAR", "VEC2", "VEC3", "VEC4"};
    const json_t *accessor = gltf_entry(g, "accessors", index);
    const char *type = json_string_value(json_object_get(accessor, "type"));
    *count = size_at(accessor, "count");
    double *values = NULL;
    if (type && strcmp(type, types[width]) == 0) {
        if (json_object_get(accessor, "bufferView"))
            values = read_elements(g, accessor, accessor, *count, width);
        else if (*count <= LEVEL_MAX_BODIES)
            values = heap_zeroed(*count * width, sizeof *values);
    }
    if (values && apply_sparse(g, accessor, values, *count, width))
        return values;
    free(values);
    level_fail(g->level, "%s: accessors[%lld] is not %zu of %s within its buffer view", g->level->path,
               json_integer_value(index), *count, types[width]);
    return NULL;
}

json_t *gltf_add_positions(gltf *g, const double *values, size_t count) {
    size_t start = g->size;
    for (size_t i = 0; i < 3 * count; i++)
        append(g, &(float){(float)values[i]}, sizeof(float));
    if (g->size > (size_t)LEVEL_MAX_FILE_BYTES)
        level_fail(g->level, "%s: its buffers unpack to more than the limit of 1 GiB", g->level->path);
    if (!json_is_array(json_object_get(g->root, "bufferViews")))
        json_object_set_new(g->root, "bufferViews", json_array());
    json_t *views = json_object_get(g->root, "bufferViews"), *accessors = json_object_get(g->root, "accessors");
    json_array_append_new(accessors, json_pack("{sIsisIss}", "bufferView", (json_int_t)json_array_size(views),
                                               "componentType", FLOAT, "count", (json_int_t)count, "type", "VEC3"));
    json_array_append_new(views, json_pack("{sisIsI}", "buffer", 0, "byteOffset", (json_int_t)start, "byteLength",
                                           (json_int_t)(g->size - start)));
    return json_integer((json_int_t)json_array_size(accessors) - 1);
}

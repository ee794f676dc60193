// A glTF file's document, buffers and buffer views. Each is loaded when it is first needed.
#include "tools/import/bytes.h"
#include "tools/import/file.h"
#include "tools/import/gltf/gltf.h"
#include "tools/import/heap.h"

#include <glib.h>
#include <meshoptimizer.h>

enum { GLB_HEADER = 12, CHUNK_HEADER = 8, CHUNK_JSON = 0x4E4F534A, CHUNK_BIN = 0x004E4942, GLB_MAGIC = 0x46546C67 };

static bool find_chunks(gltf *g, blob file, blob *text) {
    level *l = g->level;
    if (bytes_integer(file.data + 4, 4, false) != 2)
        return level_fail(l, "%s: only glTF 2 is supported, and this GLB file is of another version", l->path);
    size_t end = bytes_integer(file.data + 8, 4, false);
    for (size_t at = GLB_HEADER; at + CHUNK_HEADER <= end;) {
        if (end > file.size || bytes_integer(file.data + at, 4, false) > end - at - CHUNK_HEADER)
            return level_fail(l, "%s: the file is cut short, in the chunk at byte %zu", l->path, at);
        blob content = {file.data + at + CHUNK_HEADER, bytes_integer(file.data + at, 4, false)};
        uint64_t type = bytes_integer(file.data + at + 4, 4, false);
        if (type == CHUNK_JSON || type == CHUNK_BIN)
            *(type == CHUNK_JSON ? text : &g->chunk) = content;
        at += CHUNK_HEADER + content.size;
    }
    text->size = text->data ? strnlen(text->data, text->size) : 0;
    return true;
}

bool gltf_open(gltf *g, blob *file) {
    level *l = g->level;
    blob text = {0};
    bool binary = file->size >= GLB_HEADER && bytes_integer(file->data, 4, false) == GLB_MAGIC;
    if (binary ? !find_chunks(g, *file, &text) : !file_as_text(l, l->path, file))
        return false;
    g->root = file_as_json(l, l->path, binary ? text : *file);
    const char *version = json_string_value(json_object_get(json_object_get(g->root, "asset"), "version"));
    return (version && version[0] == '2') || level_fail(l, "%s: only glTF 2 is supported, and asset.version is %s",
                                                        l->path, version ? version : "missing");
}

void gltf_close(gltf *g) {
    for (size_t i = 0; i < g->owned_count; i++)
        free(g->owned[i].data);
    free(g->owned);
    free(g->places);
    free(g->placed);
    json_decref(g->root);
}

json_t *gltf_extension(const json_t *object, const char *name) {
    return json_object_get(json_object_get(object, "extensions"), name);
}

static bool is_size(const json_t *value) {
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < INT32_MAX && number == floor(number);
}

size_t gltf_size(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return !value || is_size(value) ? (size_t)json_number_value(value) : INT32_MAX;
}

json_t *gltf_entry(gltf *g, const json_t *owner, const char *key, const json_t *index) {
    json_t *entry =
        is_size(index) ? json_array_get(json_object_get(owner, key), (size_t)json_number_value(index)) : NULL;
    if (json_is_object(entry))
        return entry;
    if (is_size(index))
        level_fail(g->level, "%s: there is no %s[%.0f]", g->level->path, key, json_number_value(index));
    else
        level_fail(g->level, "%s: an index into \"%s\" is missing or not a whole number", g->level->path, key);
    return NULL;
}

bool gltf_numbers(const json_t *object, const char *key, double *out, size_t count) {
    const json_t *list = json_object_get(object, key);
    bool valid = !list || json_array_size(list) == count;
    for (size_t i = 0; list && valid && i < count; i++) {
        valid = json_is_number(json_array_get(list, i));
        out[i] = json_number_value(json_array_get(list, i));
    }
    return valid;
}

// Our notes in the document are integers. The file's own numbers are all reals, so it cannot forge one.
blob gltf_cached(const gltf *g, const json_t *owner) {
    const json_t *note = json_object_get(owner, "#bytes");
    return json_is_integer(note) ? g->owned[json_integer_value(note)] : (blob){0};
}

static bool count_bytes(gltf *g, size_t size) {
    g->owned_bytes += size;
    return g->owned_bytes <= LEVEL_MAX_FILE_BYTES ||
           level_fail(g->level, "%s: its buffers come to more than the limit of 1 GiB", g->level->path);
}

static blob keep(gltf *g, json_t *owner, blob bytes) {
    HEAP_RESERVE(g->owned, g->owned_capacity, g->owned_count + 1);
    json_object_set_new(owner, "#bytes", json_integer((json_int_t)g->owned_count));
    return g->owned[g->owned_count++] = bytes;
}

blob gltf_reserve(gltf *g, json_t *owner, size_t size) {
    return count_bytes(g, size) ? keep(g, owner, (blob){heap_zeroed(size, 1), size}) : (blob){0};
}

static blob load_uri(gltf *g, double index, const char *uri) {
    level *l = g->level;
    blob loaded = {0};
    if (g_str_has_prefix(uri, "data:")) {
        const char *data = strstr(uri, ";base64,");
        if (!data || !text_base64(data + strlen(";base64,"), &loaded))
            level_fail(l, "%s: buffers[%.0f]: its data is not valid base64", l->path, index);
        return loaded;
    }
    char *name = g_uri_unescape_string(uri, NULL); // NULL where an exporter left a % in a name unescaped.
    free(file_read_reference(l, l->path, name ? name : uri, &loaded));
    free(name);
    return loaded;
}

// The bytes that the buffer, byteOffset and byteLength of `range` name.
static blob range_of(gltf *g, const json_t *range, double view) {
    level *l = g->level;
    const json_t *index = json_object_get(range, "buffer");
    json_t *buffer = gltf_entry(g, g->root, "buffers", index);
    const char *uri = json_string_value(json_object_get(buffer, "uri"));
    blob data = !uri && json_number_value(index) == 0 ? g->chunk : gltf_cached(g, buffer);
    if (uri && !data.data && !l->failed) {
        data = keep(g, buffer, load_uri(g, json_number_value(index), uri));
        count_bytes(g, data.size);
    }
    size_t declared = gltf_size(buffer, "byteLength"), offset = gltf_size(range, "byteOffset");
    size_t size = gltf_size(range, "byteLength");
    if (data.size < declared || !data.data)
        level_fail(l, "%s: buffers[%.0f] has %zu bytes of the %zu that it declares", l->path, json_number_value(index),
                   data.size, declared);
    if (offset + size > declared)
        level_fail(l, "%s: bufferViews[%.0f] reaches past the end of its buffer", l->path, view);
    return l->failed ? (blob){0} : (blob){data.data + offset, size};
}

static bool is(const json_t *object, const char *key, const char *text) {
    return g_strcmp0(json_string_value(json_object_get(object, key)), text) == 0;
}

// The library asserts the extension's rules for counts and strides, so they are checked first.
static bool unpack_meshopt(const json_t *how, blob packed, void *out, size_t count, size_t stride) {
    const unsigned char *bytes = (const unsigned char *)packed.data;
    bool indices = stride == 2 || stride == 4;
    if (is(how, "mode", "TRIANGLES"))
        return indices && count % 3 == 0 && meshopt_decodeIndexBuffer(out, count, stride, bytes, packed.size) == 0;
    if (is(how, "mode", "INDICES"))
        return indices && meshopt_decodeIndexSequence(out, count, stride, bytes, packed.size) == 0;
    if (!is(how, "mode", "ATTRIBUTES") || stride == 0 || stride > 256 || stride % 4 != 0 ||
        meshopt_decodeVertexBuffer(out, count, stride, bytes, packed.size) != 0)
        return false;
    if (is(how, "filter", "OCTAHEDRAL") && stride <= 8)
        meshopt_decodeFilterOct(out, count, stride);
    else if (is(how, "filter", "QUATERNION") && stride == 8)
        meshopt_decodeFilterQuat(out, count, stride);
    else if (is(how, "filter", "EXPONENTIAL"))
        meshopt_decodeFilterExp(out, count, stride);
    else
        return is(how, "filter", "NONE") || is(how, "filter", NULL);
    return true;
}

blob gltf_view(gltf *g, const json_t *index) {
    json_t *view = gltf_entry(g, g->root, "bufferViews", index);
    const json_t *meshopt = gltf_extension(view, "EXT_meshopt_compression");
    blob unpacked = gltf_cached(g, view);
    if (!view || unpacked.data)
        return unpacked;
    blob stored = range_of(g, meshopt ? meshopt : view, json_number_value(index));
    if (!meshopt || !stored.data)
        return stored;
    size_t count = gltf_size(meshopt, "count"), stride = gltf_size(meshopt, "byteStride");
    unpacked = gltf_reserve(g, view, count * stride);
    if (!unpacked.data || unpack_meshopt(meshopt, stored, unpacked.data, count, stride))
        return unpacked;
    level_fail(g->level, "%s: bufferViews[%.0f]: its meshopt data is damaged", g->level->path,
               json_number_value(index));
    return (blob){0};
}

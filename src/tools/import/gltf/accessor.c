// Accessors are read in place, since many primitives may each use a little of a large one.
#include "tools/import/bytes.h"
#include "tools/import/gltf/gltf.h"

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, UNSIGNED_INT = 5125, FLOAT };

// All but where the bytes are, from the componentType and normalized of `json`. A stride of 0 for an unknown type.
static gltf_accessor describe(const json_t *json, size_t count, size_t width) {
    size_t type = gltf_size(json, "componentType");
    gltf_accessor a = {.count = count, .width = width};
    a.component_bytes = type <= UNSIGNED_BYTE ? 1 : type <= UNSIGNED_SHORT ? 2 : 4;
    a.kind = type == FLOAT ? 'f' : type == BYTE || type == SHORT ? 'i' : 'u';
    a.stride = (type >= BYTE && type <= UNSIGNED_SHORT) || type == UNSIGNED_INT || type == FLOAT
                   ? width * a.component_bytes
                   : 0;
    if (type != FLOAT && json_is_true(json_object_get(json, "normalized")))
        a.divisor = ldexp(1, 8 * (int)a.component_bytes - (a.kind == 'i')) - 1;
    return a;
}

// Points the accessor at the view and offset that `place` gives. False if it does not fit there.
static bool locate(gltf *g, const json_t *place, gltf_accessor *a) {
    const json_t *index = json_object_get(place, "bufferView");
    blob view = gltf_view(g, index);
    size_t element = a->stride, offset = gltf_size(place, "byteOffset");
    size_t stride = gltf_size(gltf_entry(g, g->root, "bufferViews", index), "byteStride");
    a->stride = stride ? stride : element;
    if (!view.data || element == 0 || a->stride < element ||
        offset + (a->count ? (a->count - 1) * a->stride + element : 0) > view.size)
        return false;
    a->bytes = view.data + offset;
    return true;
}

static bool apply_sparse(gltf *g, const json_t *json, const gltf_accessor *a, char *dense) {
    const json_t *sparse = json_object_get(json, "sparse"), *indices = json_object_get(sparse, "indices");
    size_t changes = gltf_size(sparse, "count");
    gltf_accessor places = describe(indices, changes, 1), values = describe(json, changes, a->width);
    if (!locate(g, indices, &places) || !locate(g, json_object_get(sparse, "values"), &values))
        return false;
    for (size_t i = 0; i < changes; i++) {
        double place = -1;
        gltf_accessor_read(&places, i, &place);
        if (!(place >= 0 && place < (double)a->count))
            return false;
        memcpy(dense + (size_t)place * a->stride, values.bytes + i * values.stride, a->stride);
    }
    return true;
}

// An accessor that is sparse, or has no view and so is zeros, gets bytes of its own.
static bool find_bytes(gltf *g, json_t *json, gltf_accessor *a) {
    bool sparse = json_object_get(json, "sparse"), has_view = json_object_get(json, "bufferView");
    if (!sparse && has_view)
        return locate(g, json, a);
    a->bytes = gltf_cached(g, json).data;
    if (a->bytes)
        return true;
    gltf_accessor base = *a;
    char *dense = !has_view || locate(g, json, &base) ? gltf_reserve(g, json, a->count * a->stride).data : NULL;
    for (size_t i = 0; dense && has_view && i < a->count; i++)
        memcpy(dense + i * a->stride, base.bytes + i * base.stride, a->stride);
    a->bytes = dense;
    return dense && (!sparse || apply_sparse(g, json, a, dense));
}

bool gltf_accessor_open(gltf *g, const json_t *index, size_t width, gltf_accessor *out) {
    const char *wanted = width == 1 ? "SCALAR" : width == 3 ? "VEC3" : width == 4 ? "VEC4" : "MAT4";
    json_t *json = gltf_entry(g, g->root, "accessors", index);
    const char *type = json_string_value(json_object_get(json, "type"));
    *out = describe(json, gltf_size(json, "count"), width);
    if (!g->level->failed && type && strcmp(type, wanted) == 0 && out->stride > 0 && find_bytes(g, json, out))
        return true;
    level_fail(g->level, "%s: accessors[%.0f] is not %zu of %s within its buffer view", g->level->path,
               json_number_value(index), out->count, wanted);
    return false;
}

bool gltf_accessor_decoded(gltf *g, const json_t *index, size_t width, const float *values, size_t count,
                           gltf_accessor *out) {
    const json_t *json = gltf_entry(g, g->root, "accessors", index);
    *out = (gltf_accessor){(const char *)values,
                           count,
                           width,
                           width * sizeof *values,
                           sizeof *values,
                           'f',
                           describe(json, count, width).divisor};
    return json != NULL;
}

void gltf_accessor_read(const gltf_accessor *a, size_t element, double *out) {
    for (size_t i = 0; i < a->width; i++) {
        out[i] =
            bytes_number(a->bytes + element * a->stride + i * a->component_bytes, a->component_bytes, a->kind, false);
        if (a->divisor > 0)
            out[i] = greater(out[i] / a->divisor, -1);
    }
}

// Short forms of msgpack-c's packer and objects. Not installed: for the client and the project's own commands.
#pragma once

#include <msgpack.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Growing bytes; start with {0}. Running out of memory sets `failed`, so check that once, at the end.
typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} packer;

// Appends `size` bytes for the caller to fill in. NULL once packing has failed.
static inline void *pack_space(packer *out, size_t size) {
    if (out->failed)
        return NULL;
    if (!out->data || size > out->capacity - out->size) {
        size_t capacity = out->size + (size > out->size ? size : out->size) + 256;
        char *data = size < SIZE_MAX / 4 ? realloc(out->data, capacity) : NULL;
        if (!data) {
            out->failed = true;
            return NULL;
        }
        out->data = data;
        out->capacity = capacity;
    }
    out->size += size;
    return out->data + out->size - size;
}

// Appends bytes as they are.
static inline int pack_bytes(void *out, const char *bytes, size_t size) {
    void *space = pack_space(out, size);
    if (space && size)
        memcpy(space, bytes, size);
    return space ? 0 : -1;
}

// For any other msgpack_pack_* function: msgpack_pack_nil(MSGPACK(out)).
#define MSGPACK(out) (&(msgpack_packer){(out), pack_bytes})

static inline void pack_reset(packer *out) {
    out->size = 0;
    out->failed = false;
}

static inline void pack_free(packer *out) {
    free(out->data);
    *out = (packer){0};
}

static inline void pack_map(packer *out, size_t pairs) {
    msgpack_pack_map(MSGPACK(out), pairs);
}

static inline void pack_array(packer *out, size_t count) {
    msgpack_pack_array(MSGPACK(out), count);
}

static inline void pack_text(packer *out, const char *string) {
    msgpack_pack_str_with_body(MSGPACK(out), string, strlen(string));
}

static inline void pack_bin(packer *out, const void *bytes, size_t size) {
    out->failed |= size > UINT32_MAX;
    msgpack_pack_bin_with_body(MSGPACK(out), bytes, size);
}

static inline void pack_uint(packer *out, uint64_t value) {
    msgpack_pack_uint64(MSGPACK(out), value);
}

static inline void pack_int(packer *out, int64_t value) {
    msgpack_pack_int64(MSGPACK(out), value);
}

static inline void pack_number(packer *out, double value) {
    msgpack_pack_double(MSGPACK(out), value);
}

static inline void pack_bool(packer *out, bool value) {
    (value ? msgpack_pack_true : msgpack_pack_false)(MSGPACK(out));
}

static inline void pack_numbers(packer *out, const double *values, size_t count) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_number(out, values[i]);
}

// A map whose size is not known ahead: pack_uint(pack_key(&map, "body"), 7).
typedef struct {
    packer *out;
    size_t header;
} open_map;

static inline open_map pack_open_map(packer *out) {
    open_map map = {out, out->size};
    pack_bytes(out, "\xde\0\0", 3);
    return map;
}

// Counts up to 255 keys.
static inline packer *pack_key(const open_map *map, const char *key) {
    if (!map->out->failed)
        ((unsigned char *)map->out->data)[map->header + 2]++;
    pack_text(map->out, key);
    return map->out;
}

// The readers take NULL and values of another type, for which they give NULL, false or 0.

static inline bool object_is(const msgpack_object *object, const char *string) {
    return object && object->type == MSGPACK_OBJECT_STR && object->via.str.size == strlen(string) &&
           memcmp(object->via.str.ptr, string, object->via.str.size) == 0;
}

static inline const msgpack_object *object_get(const msgpack_object *map, const char *key) {
    for (uint32_t i = 0; map && map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (object_is(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

static inline size_t object_count(const msgpack_object *array) {
    return array && array->type == MSGPACK_OBJECT_ARRAY ? array->via.array.size : 0;
}

static inline const msgpack_object *object_at(const msgpack_object *array, size_t index) {
    return index < object_count(array) ? &array->via.array.ptr[index] : NULL;
}

static inline bool object_bool(const msgpack_object *object) {
    return object && object->type == MSGPACK_OBJECT_BOOLEAN && object->via.boolean;
}

static inline uint64_t object_uint(const msgpack_object *object) {
    return object && object->type == MSGPACK_OBJECT_POSITIVE_INTEGER ? object->via.u64 : 0;
}

static inline double object_number(const msgpack_object *object) {
    if (object && (object->type == MSGPACK_OBJECT_FLOAT64 || object->type == MSGPACK_OBJECT_FLOAT32))
        return object->via.f64;
    if (object && object->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return (double)object->via.i64;
    return (double)object_uint(object);
}

// Copies a string, cut to fit and ended with a zero, and returns `string`.
static inline char *object_text(const msgpack_object *object, char *string, size_t capacity) {
    size_t size = object && object->type == MSGPACK_OBJECT_STR ? object->via.str.size : 0;
    if (size >= capacity)
        size = capacity - 1;
    if (size)
        memcpy(string, object->via.str.ptr, size);
    string[size] = '\0';
    return string;
}

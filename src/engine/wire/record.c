#include "engine/wire/record.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

bool value_whole(const msgpack_object *v, int64_t least, int64_t most, int64_t *out) {
    double number;
    if (!value_number(v, &number) || fabs(number) > (double)MOST_WHOLE)
        return false;
    *out = (int64_t)number;
    return (double)*out == number && *out >= least && *out <= most;
}

static bool value_map(const msgpack_object *v, msgpack_object_map *out) {
    *out = v->type == MSGPACK_OBJECT_MAP ? v->via.map : (msgpack_object_map){0};
    return v->type == MSGPACK_OBJECT_MAP || (v->type == MSGPACK_OBJECT_ARRAY && v->via.array.size == 0);
}

// Messages

quoted value_describe(const msgpack_object *v) {
    quoted out = {"nothing"};
    char *words = out.string;
    size_t room = sizeof out.string;
    if (!v)
        return out;
    switch (v->type) {
    case MSGPACK_OBJECT_STR:
        return quote((text){v->via.str.ptr, v->via.str.size});
    case MSGPACK_OBJECT_BOOLEAN:
        return v->via.boolean ? (quoted){"true"} : (quoted){"false"};
    case MSGPACK_OBJECT_MAP:
        return (quoted){"a map"};
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        snprintf(words, room, "%" PRIu64, v->via.u64);
        return out;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        snprintf(words, room, "%" PRId64, v->via.i64);
        return out;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        snprintf(words, room, "%.16g", v->via.f64);
        return out;
    case MSGPACK_OBJECT_BIN:
        snprintf(words, room, "a bin of %" PRIu32 " bytes", v->via.bin.size);
        return out;
    case MSGPACK_OBJECT_ARRAY:
        snprintf(words, room, "a list of %" PRIu32, v->via.array.size);
        return out;
    default:
        return value_is_absent(v) ? (quoted){"nil"} : (quoted){"an extension type"};
    }
}

static void append(char *line, size_t room, const char *separator, const char *word) {
    size_t size = strlen(line);
    snprintf(line + size, room - size, "%s%s", size ? separator : "", word);
}

name_list join_names(const text *names, int count) {
    name_list out = {""};
    for (int i = 0; i < count; i++)
        append(out.string, sizeof out.string, ", ", names[i].data);
    return out;
}

static void write_path(const record *r, char *path, size_t room) {
    if (r->parent)
        write_path(r->parent, path, room);
    if (r->key != KEY_NONE)
        append(path, room, ".", key_names[r->key].data);
    if (r->index >= 0)
        snprintf(path + strlen(path), room - strlen(path), "[%ld]", r->index);
}

bool record_fail(const record *r, wire_key key, const char *format, ...) {
    if (!decoder_ok(r->decoder))
        return false;
    char path[96] = "", cause[sizeof r->decoder->failure->message];
    write_path(r, path, sizeof path);
    if (key != KEY_NONE)
        append(path, sizeof path, ".", key_names[key].data);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return fail(r->decoder->failure, ERROR_BAD_REQUEST, "%s: %s", path[0] ? path : "params", cause);
}

bool record_expected(const record *r, wire_key key, const msgpack_object *got, const char *format, ...) {
    char expected[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    return record_fail(r, key, "expected %s, got %s", expected, value_describe(got).string);
}

bool record_require(const record *r, wire_key key) {
    return r->present[key] || record_fail(r, key, "required, but missing");
}

// Records

void record_begin(record *r, decoder *d, const record *parent, wire_key key, long index) {
    r->decoder = d;
    r->parent = parent;
    r->key = key;
    r->index = index;
    memset(r->present, 0, sizeof r->present);
}

int record_variant(record *r, const msgpack_object *map, wire_key key, const text *names, int count) {
    msgpack_object_map entries;
    if (!value_map(map, &entries))
        record_expected(r, KEY_NONE, map, "a map");
    for (uint32_t i = 0; i < entries.size; i++) {
        text name;
        const msgpack_object *v = &entries.ptr[i].val;
        if (value_text(&entries.ptr[i].key, &name) && text_equal(name, key_names[key]) && !value_is_absent(v))
            return read_choice(r, key, v, names, count);
    }
    return read_choice(r, key, NULL, names, count);
}

bool record_fill(record *r, const msgpack_object *map, const key_list *allowed) {
    msgpack_object_map entries = {0};
    if (map && !value_map(map, &entries))
        return record_expected(r, KEY_NONE, map, "a map");
    int place = -1, required = 0;
    for (const msgpack_object_kv *entry = entries.ptr; entries.size--; entry++) {
        text name;
        if (!value_text(&entry->key, &name))
            return record_expected(r, KEY_NONE, &entry->key, "strings as keys");
        if (value_is_absent(&entry->val))
            continue;
        place = find_name(name, allowed->names, allowed->count, place + 1);
        if (place < 0)
            return record_fail(r, KEY_NONE, "unknown key %s; expected one of %s", quote(name).string,
                               join_names(allowed->names, allowed->count).string);
        wire_key key = allowed->keys[place];
        if (r->present[key])
            return record_fail(r, key, "the key is repeated");
        r->present[key] = true;
        r->values[key] = &entry->val;
        required += place < allowed->required;
    }
    for (int i = 0; required < allowed->required; i++)
        if (!record_require(r, allowed->keys[i]))
            return false;
    return true;
}

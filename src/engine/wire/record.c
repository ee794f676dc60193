#include "engine/wire/record.h"

#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const text key_names[KEY_NONE] = {
#define KEY(upper, lower) TEXT(#lower),
#include "engine/wire/keys.def"
#undef KEY
};

void *decoder_alloc(decoder *d, size_t count, size_t size) {
    void *block = arena_alloc(d->memory, count * size);
    if (!block && decoder_ok(d))
        fail_no_memory(d->failure);
    return block;
}

bool value_is_absent(const msgpack_object *v) {
    return v->type == MSGPACK_OBJECT_NIL || (v->type == MSGPACK_OBJECT_EXT && v->via.ext.type == 0);
}

bool value_text(const msgpack_object *v, text *out) {
    if (v->type == MSGPACK_OBJECT_STR)
        *out = (text){v->via.str.ptr, v->via.str.size};
    else if (v->type == MSGPACK_OBJECT_BIN)
        *out = (text){v->via.bin.ptr, v->via.bin.size};
    else
        return false;
    return true;
}

bool value_number(const msgpack_object *v, double *out) {
    if (v->type == MSGPACK_OBJECT_FLOAT64 || v->type == MSGPACK_OBJECT_FLOAT32)
        *out = v->via.f64;
    else if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *out = (double)v->via.u64;
    else if (v->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *out = (double)v->via.i64;
    else
        return false;
    return isfinite(*out);
}

bool value_whole(const msgpack_object *v, int64_t least, int64_t most, int64_t *out) {
    double number;
    if (!value_number(v, &number) || fabs(number) > (double)MOST_WHOLE)
        return false;
    *out = (int64_t)number;
    return (double)*out == number && *out >= least && *out <= most;
}

bool value_list(const msgpack_object *v, msgpack_object_array *out) {
    *out = v->type == MSGPACK_OBJECT_ARRAY ? v->via.array : (msgpack_object_array){0};
    return v->type == MSGPACK_OBJECT_ARRAY || (v->type == MSGPACK_OBJECT_MAP && v->via.map.size == 0);
}

static bool value_map(const msgpack_object *v, msgpack_object_map *out) {
    *out = v->type == MSGPACK_OBJECT_MAP ? v->via.map : (msgpack_object_map){0};
    return v->type == MSGPACK_OBJECT_MAP || (v->type == MSGPACK_OBJECT_ARRAY && v->via.array.size == 0);
}

// Messages

static quoted describe(const msgpack_object *v) {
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
    return record_fail(r, key, "expected %s, got %s", expected, describe(got).string);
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

static bool fail_unknown_key(const record *r, text name, const wire_key *allowed) {
    char known[256] = "";
    for (; *allowed != KEY_NONE; allowed++)
        append(known, sizeof known, ", ", key_names[*allowed].data);
    return record_fail(r, KEY_NONE, "unknown key %s; expected one of %s", quote(name).string, known);
}

bool record_fill(record *r, const msgpack_object *map, const wire_key *allowed) {
    msgpack_object_map entries;
    if (!value_map(map, &entries))
        return record_expected(r, KEY_NONE, map, "a map");
    for (uint32_t i = 0; i < entries.size; i++) {
        const msgpack_object_kv *entry = &entries.ptr[i];
        text name;
        if (!value_text(&entry->key, &name))
            return record_expected(r, KEY_NONE, &entry->key, "strings as keys");
        if (value_is_absent(&entry->val))
            continue;
        const wire_key *key = allowed;
        while (*key != KEY_NONE && !text_equal(name, key_names[*key]))
            key++;
        if (*key == KEY_NONE)
            return fail_unknown_key(r, name, allowed);
        if (r->present[*key])
            return record_fail(r, *key, "the key is repeated");
        r->present[*key] = true;
        r->values[*key] = &entry->val;
    }
    return true;
}

// Values of keys

bool number_in_range(const decoder *d, double number, number_range range) {
    return fabs(number) <= (range == RANGE_ANY ? DBL_MAX : d->max_coordinate) && (range != RANGE_SIZE || number >= 0) &&
           (range != RANGE_POSITIVE || number > 0);
}

quoted range_words(const decoder *d, number_range range) {
    quoted out = {"a finite number"};
    double most = d->max_coordinate;
    if (range == RANGE_POSITIVE)
        snprintf(out.string, sizeof out.string, "a number above 0 and at most %g", most);
    else if (range != RANGE_ANY)
        snprintf(out.string, sizeof out.string, "a number from %g to %g", range == RANGE_SIZE ? 0 : -most, most);
    return out;
}

bool read_flag(const record *r, wire_key key, bool fallback) {
    const msgpack_object *v = record_value(r, key);
    if (!v)
        return fallback;
    return v->type == MSGPACK_OBJECT_BOOLEAN ? v->via.boolean : record_expected(r, key, v, "true or false");
}

int64_t read_whole(const record *r, wire_key key, int64_t least, int64_t most, int64_t fallback) {
    const msgpack_object *v = record_value(r, key);
    int64_t whole;
    if (!v)
        return fallback;
    if (value_whole(v, least, most, &whole))
        return whole;
    record_expected(r, key, v, "a whole number from %" PRId64 " to %" PRId64, least, most);
    return fallback;
}

uint32_t read_bits(const record *r, wire_key key, uint32_t fallback) {
    return (uint32_t)read_whole(r, key, INT32_MIN, UINT32_MAX, fallback);
}

static bool take_number(const record *r, wire_key key, const msgpack_object *v, number_range range, double *out) {
    double number;
    if (!value_number(v, &number) || !number_in_range(r->decoder, number, range))
        return record_expected(r, key, v, "%s", range_words(r->decoder, range).string);
    *out = number;
    return true;
}

double read_number(const record *r, wire_key key, number_range range, double fallback) {
    if (r->present[key])
        take_number(r, key, r->values[key], range, &fallback);
    return fallback;
}

bool read_numbers(const record *r, wire_key key, const msgpack_object *v, int count, number_range range, double *out) {
    msgpack_object_array list;
    if (!value_list(v, &list))
        return record_expected(r, key, v, "a list of %d numbers", count);
    if (list.size && list.ptr[0].type == MSGPACK_OBJECT_ARRAY)
        return record_fail(r, key, "expected %d numbers, got a list of lists", count);
    if (list.size != (uint32_t)count)
        return record_fail(r, key, "expected %d numbers, got %" PRIu32, count, list.size);
    for (int i = 0; i < count; i++)
        if (!take_number(r, key, &list.ptr[i], range, &out[i]))
            return false;
    return true;
}

vec read_vector(const record *r, wire_key key, number_range range) {
    vec v = vec_of(0, 0, 0);
    if (r->present[key])
        read_numbers(r, key, r->values[key], r->decoder->dim, range, v.axis);
    return v;
}

rotation read_rotation(const record *r, wire_key key) {
    if (!r->present[key])
        return ROTATION_NONE;
    if (r->decoder->dim == 2)
        return rotation_from_angle(read_number(r, key, RANGE_COORDINATE, 0));
    double q[4] = {0};
    rotation turn;
    const msgpack_object *v = r->values[key];
    if (v->type != MSGPACK_OBJECT_ARRAY || v->via.array.size != 4)
        record_expected(r, key, v, "a quaternion [x, y, z, w]");
    else if (read_numbers(r, key, v, 4, RANGE_COORDINATE, q) && rotation_from_quaternion(q[0], q[1], q[2], q[3], &turn))
        return turn;
    record_fail(r, key, "expected a quaternion [x, y, z, w], got one of length 0");
    return ROTATION_NONE;
}

text read_text(const record *r, wire_key key) {
    text value = {0};
    if (r->present[key] && !value_text(r->values[key], &value))
        record_expected(r, key, r->values[key], "a string");
    return value;
}

text read_name(const record *r, wire_key key) {
    text name = read_text(r, key);
    if (r->present[key] && (!name.size || name.size > MOST_NAME || !text_is_utf8(name)))
        record_fail(r, key, "expected 1 to %d bytes of UTF-8, got %zu bytes: %s", MOST_NAME, name.size,
                    quote(name).string);
    return name;
}

msgpack_object_array read_list(const record *r, wire_key key) {
    msgpack_object_array list = {0};
    if (r->present[key] && !value_list(r->values[key], &list))
        record_expected(r, key, r->values[key], "a list");
    return list;
}

int read_choice(const record *r, wire_key key, const msgpack_object *v, const text *names, int count) {
    text name;
    bool is_text = v && value_text(v, &name);
    for (int i = 0; is_text && i < count; i++)
        if (text_equal(name, names[i]))
            return i;
    record_fail(r, key, "expected one of %s, got %s", join_names(names, count).string,
                (is_text ? quote(name) : describe(v)).string);
    return -1;
}

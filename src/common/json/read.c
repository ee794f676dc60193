#include "common/json/json.h"

#include <jansson.h>
#include <stdio.h>
#include <string.h>

// Below what msgpack-c can unpack.
enum { DEPTH_MAX = 30 };

static const char no_memory[] = "out of memory";

static int base64_digit(char c) {
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' || c == '-' ? 62 : c == '/' || c == '_' ? 63 : -1;
}

// These return NULL, or what went wrong.

static const char *pack_base64(const json_t *value, msgpack_packer *out) {
    static const char not_base64[] = "$bin: expected a base64 string";
    const char *text = json_string_value(value);
    size_t length = json_string_length(value);
    for (int padding = 0; padding < 2 && length > 0 && text[length - 1] == '='; padding++)
        length--;
    if (!text || length % 4 == 1)
        return not_base64;
    if (msgpack_pack_bin(out, length * 3 / 4) != 0)
        return no_memory;

    char bytes[768];
    size_t count = 0;
    for (size_t i = 0, bits = 0, held = 0; i < length; i++) {
        int digit = base64_digit(text[i]);
        if (digit < 0)
            return not_base64;
        held = (held << 6 | (size_t)digit) & 0xffff;
        bits += 6;
        if (bits >= 8) {
            bits -= 8;
            bytes[count++] = (char)(held >> bits);
        }
        if (count == sizeof bytes || i + 1 == length) {
            if (count && msgpack_pack_bin_body(out, bytes, count) != 0)
                return no_memory;
            count = 0;
        }
    }
    return NULL;
}

static const char *pack_value(json_t *value, msgpack_packer *out, int depth);

static const char *pack_object(json_t *object, msgpack_packer *out, int depth) {
    json_t *bin = json_object_size(object) == 1 ? json_object_get(object, "$bin") : NULL, *item;
    if (bin)
        return pack_base64(bin, out);
    const char *key, *problem = msgpack_pack_map(out, json_object_size(object)) ? no_memory : NULL;
    json_object_foreach(object, key, item) {
        if (!problem)
            problem = msgpack_pack_str_with_body(out, key, strlen(key)) ? no_memory : pack_value(item, out, depth + 1);
    }
    return problem;
}

static const char *pack_array(json_t *array, msgpack_packer *out, int depth) {
    const char *problem = msgpack_pack_array(out, json_array_size(array)) ? no_memory : NULL;
    for (size_t i = 0; !problem && i < json_array_size(array); i++)
        problem = pack_value(json_array_get(array, i), out, depth + 1);
    return problem;
}

static int pack_scalar(const json_t *value, msgpack_packer *out) {
    switch (json_typeof(value)) {
    case JSON_STRING:
        return msgpack_pack_str_with_body(out, json_string_value(value), json_string_length(value));
    case JSON_INTEGER:
        return msgpack_pack_int64(out, json_integer_value(value));
    case JSON_REAL:
        return msgpack_pack_double(out, json_real_value(value));
    case JSON_TRUE:
        return msgpack_pack_true(out);
    case JSON_FALSE:
        return msgpack_pack_false(out);
    default:
        return msgpack_pack_nil(out);
    }
}

static const char *pack_value(json_t *value, msgpack_packer *out, int depth) {
    if (!json_is_object(value) && !json_is_array(value))
        return pack_scalar(value, out) ? no_memory : NULL;
    if (depth >= DEPTH_MAX)
        return "nested too deeply";
    return json_is_object(value) ? pack_object(value, out, depth) : pack_array(value, out, depth);
}

bool json_to_msgpack(const char *text, size_t size, msgpack_packer *out, char error[JSON_ERROR_MAX]) {
    if (size >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        snprintf(error, JSON_ERROR_MAX, "expected UTF-8, got UTF-16");
        return false;
    }
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    json_error_t failure;
    json_t *root = json_loadb(size ? text + mark : "", size - mark,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &failure);
    if (!root) {
        snprintf(error, JSON_ERROR_MAX, "line %d, column %d: %s", failure.line, failure.column, failure.text);
        return false;
    }
    const char *problem = pack_value(root, out, 0);
    json_decref(root);
    if (problem)
        snprintf(error, JSON_ERROR_MAX, "%s", problem);
    return !problem;
}

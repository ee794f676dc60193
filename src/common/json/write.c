// Written out directly: jansson would copy the whole reply first, and prints 0.1 as 0.10000000000000001.
#include "common/json/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    msgpack_packer_write write;
    void *destination;
    bool failed;
} writer;

static void put_bytes(writer *out, const char *bytes, size_t size) {
    out->failed = out->failed || (size && out->write(out->destination, bytes, size) != 0);
}

static void put(writer *out, const char *text) {
    put_bytes(out, text, strlen(text));
}

// The length of the well-formed UTF-8 character that begins the text, or 0.
static size_t character_length(const unsigned char *text, size_t size) {
    unsigned lead = text[0];
    size_t length = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
    if (length > size)
        return 0;
    unsigned low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf)
        if (text[i] < low || text[i] > high)
            return 0;
    return length;
}

static void put_string(writer *out, const char *text, size_t size) {
    put(out, "\"");
    size_t plain = 0;
    for (size_t i = 0; i < size;) {
        unsigned char c = (unsigned char)text[i];
        size_t length = character_length((const unsigned char *)text + i, size - i);
        if (length && c >= ' ' && c != '"' && c != '\\' && c != 0x7f) {
            i += length;
            continue;
        }
        char escape[8];
        if (c == '"' || c == '\\')
            snprintf(escape, sizeof escape, "\\%c", c);
        else
            snprintf(escape, sizeof escape, "\\u%04x", length ? c : 0xfffdu);
        put_bytes(out, text + plain, i - plain);
        put(out, escape);
        plain = ++i;
    }
    if (size)
        put_bytes(out, text + plain, size - plain);
    put(out, "\"");
}

static void put_bin(writer *out, const unsigned char *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    char text[1024];
    size_t length = 0;
    put(out, "{\"$bin\": \"");
    for (size_t i = 0; i < size; i += 3) {
        size_t count = size - i < 3 ? size - i : 3, bits = 0;
        for (size_t j = 0; j < 3; j++)
            bits = bits << 8 | (j < count ? bytes[i + j] : 0);
        for (size_t j = 0; j < 4; j++)
            text[length++] = digits[j <= count ? bits >> (18 - 6 * j) & 63 : 64];
        if (length == sizeof text || i + 3 >= size) {
            put_bytes(out, text, length);
            length = 0;
        }
    }
    put(out, "\"}");
}

static const char *scalar_text(const msgpack_object *value, char text[32]) {
    bool is_float = value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64;
    if (value->type == MSGPACK_OBJECT_BOOLEAN)
        return value->via.boolean ? "true" : "false";
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER) {
        snprintf(text, 32, "%" PRIu64, value->via.u64);
    } else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER) {
        snprintf(text, 32, "%" PRId64, value->via.i64);
    } else if (is_float && isfinite(value->via.f64)) {
        int digits = 15;
        do
            snprintf(text, 32, "%.*g", digits, value->via.f64);
        while (++digits <= 17 && strtod(text, NULL) != value->via.f64);
    } else {
        return "null";
    }
    return text;
}

static void put_key(writer *out, const msgpack_object *key) {
    char text[32];
    if (key->type == MSGPACK_OBJECT_STR) {
        put_string(out, key->via.str.ptr, key->via.str.size);
    } else if (key->type == MSGPACK_OBJECT_BIN) {
        put_string(out, key->via.bin.ptr, key->via.bin.size);
    } else {
        const char *name = scalar_text(key, text);
        put_string(out, name, strlen(name));
    }
    put(out, ": ");
}

static void put_value(writer *out, const msgpack_object *value) {
    char text[32];
    switch (value->type) {
    case MSGPACK_OBJECT_STR:
        put_string(out, value->via.str.ptr, value->via.str.size);
        break;
    case MSGPACK_OBJECT_BIN:
        put_bin(out, (const unsigned char *)value->via.bin.ptr, value->via.bin.size);
        break;
    case MSGPACK_OBJECT_ARRAY:
        put(out, "[");
        for (uint32_t i = 0; i < value->via.array.size && !out->failed; i++) {
            put(out, i ? ", " : "");
            put_value(out, &value->via.array.ptr[i]);
        }
        put(out, "]");
        break;
    case MSGPACK_OBJECT_MAP:
        put(out, "{");
        for (uint32_t i = 0; i < value->via.map.size && !out->failed; i++) {
            put(out, i ? ", " : "");
            put_key(out, &value->via.map.ptr[i].key);
            put_value(out, &value->via.map.ptr[i].val);
        }
        put(out, "}");
        break;
    default:
        put(out, scalar_text(value, text));
    }
}

bool json_write(const msgpack_object *value, msgpack_packer_write write, void *destination) {
    writer out = {write, destination, false};
    put_value(&out, value);
    return !out.failed;
}

char *json_from_msgpack(const msgpack_object *value) {
    msgpack_sbuffer text = {0};
    if (json_write(value, msgpack_sbuffer_write, &text) && msgpack_sbuffer_write(&text, "", 1) == 0)
        return text.data;
    msgpack_sbuffer_destroy(&text);
    return NULL;
}

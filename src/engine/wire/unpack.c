#include "engine/wire/unpack.h"

#include <assert.h>

#include "engine/wire/frame.h"

typedef const uint8_t *cursor;

static inline uint16_t load16(cursor at) {
    uint16_t bits;
    memcpy(&bits, at, sizeof bits);
    return __builtin_bswap16(bits);
}

static inline uint32_t load32(cursor at) {
    uint32_t bits;
    memcpy(&bits, at, sizeof bits);
    return __builtin_bswap32(bits);
}

static inline uint64_t load64(cursor at) {
    uint64_t bits;
    memcpy(&bits, at, sizeof bits);
    return __builtin_bswap64(bits);
}

// Each of these fills in a value and returns where the next one starts.

static inline cursor take_unsigned(msgpack_object *v, uint64_t value, cursor next) {
    v->type = MSGPACK_OBJECT_POSITIVE_INTEGER;
    v->via.u64 = value;
    return next;
}

static inline cursor take_signed(msgpack_object *v, int64_t value, cursor next) {
    v->type = value < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    v->via.i64 = value;
    return next;
}

static inline cursor take_float32(msgpack_object *v, cursor at) {
    uint32_t bits = load32(at);
    float number;
    memcpy(&number, &bits, sizeof number);
    v->type = MSGPACK_OBJECT_FLOAT32;
    v->via.f64 = number;
    return at + sizeof bits;
}

static inline cursor take_float64(msgpack_object *v, cursor at) {
    v->type = MSGPACK_OBJECT_FLOAT64;
    v->via.u64 = load64(at);
    return at + sizeof(double);
}

static inline cursor take_str(msgpack_object *v, uint32_t size, cursor at) {
    v->type = MSGPACK_OBJECT_STR;
    v->via.str = (msgpack_object_str){size, (const char *)at};
    return at + size;
}

static inline cursor take_bin(msgpack_object *v, uint32_t size, cursor at) {
    v->type = MSGPACK_OBJECT_BIN;
    v->via.bin = (msgpack_object_bin){size, (const char *)at};
    return at + size;
}

static inline cursor take_ext(msgpack_object *v, uint32_t size, cursor at) {
    v->type = MSGPACK_OBJECT_EXT;
    v->via.ext = (msgpack_object_ext){(int8_t)at[0], size, (const char *)at + 1};
    return at + 1 + size;
}

// Of a container these take only the header, and take_all goes on with its values.

static inline cursor take_array(msgpack_object *v, uint32_t size, cursor at) {
    v->type = MSGPACK_OBJECT_ARRAY;
    v->via.array.size = size;
    return at;
}

static inline cursor take_map(msgpack_object *v, uint32_t size, cursor at) {
    v->type = MSGPACK_OBJECT_MAP;
    v->via.map.size = size;
    return at;
}

// The formats whose first byte, from 0xc0 to 0xdf, holds no part of the value. `at` is past that byte.
static cursor take_tagged(msgpack_object *v, uint8_t tag, cursor at) {
    switch (tag) {
    case 0xc2:
    case 0xc3:
        v->type = MSGPACK_OBJECT_BOOLEAN;
        v->via.boolean = tag == 0xc3;
        return at;
    case 0xc4:
        return take_bin(v, at[0], at + 1);
    case 0xc5:
        return take_bin(v, load16(at), at + 2);
    case 0xc6:
        return take_bin(v, load32(at), at + 4);
    case 0xc7:
        return take_ext(v, at[0], at + 1);
    case 0xc8:
        return take_ext(v, load16(at), at + 2);
    case 0xc9:
        return take_ext(v, load32(at), at + 4);
    case 0xca:
        return take_float32(v, at);
    case 0xcc:
        return take_unsigned(v, at[0], at + 1);
    case 0xcd:
        return take_unsigned(v, load16(at), at + 2);
    case 0xce:
        return take_unsigned(v, load32(at), at + 4);
    case 0xcf:
        return take_unsigned(v, load64(at), at + 8);
    case 0xd0:
        return take_signed(v, (int8_t)at[0], at + 1);
    case 0xd1:
        return take_signed(v, (int16_t)load16(at), at + 2);
    case 0xd2:
        return take_signed(v, (int32_t)load32(at), at + 4);
    case 0xd3:
        return take_signed(v, (int64_t)load64(at), at + 8);
    case 0xd4:
    case 0xd5:
    case 0xd6:
    case 0xd7:
    case 0xd8:
        return take_ext(v, 1u << (tag - 0xd4), at);
    case 0xd9:
        return take_str(v, at[0], at + 1);
    case 0xda:
        return take_str(v, load16(at), at + 2);
    case 0xdb:
        return take_str(v, load32(at), at + 4);
    case 0xdc:
        return take_array(v, load16(at), at + 2);
    case 0xdd:
        return take_array(v, load32(at), at + 4);
    case 0xde:
        return take_map(v, load16(at), at + 2);
    case 0xdf:
        return take_map(v, load32(at), at + 4);
    default:
        assert(tag == 0xc0);
        v->type = MSGPACK_OBJECT_NIL;
        return at;
    }
}

_Static_assert(sizeof(msgpack_object_kv) == 2 * sizeof(msgpack_object), "a map is unpacked as twice as many values");

// Unpacks a value into `v`, and those within it into `room`, each container's side by side. Returns the room that is
// left. The formats are tried in order of how common they are in ops.
static msgpack_object *take_all(cursor at, msgpack_object *v, msgpack_object *room) {
    struct {
        msgpack_object *next, *end;
    } outer[FRAME_MOST_DEPTH], *top = outer;
    for (msgpack_object *end = v + 1;;) {
        while (v == end) {
            if (top == outer)
                return room;
            top--;
            v = top->next;
            end = top->end;
        }
        uint8_t first = *at++;
        if (first == 0xcb) {
            at = take_float64(v++, at);
        } else if ((first & 0xe0) == 0xa0) {
            at = take_str(v++, first & 0x1fu, at);
        } else if ((int8_t)first >= -32) {
            at = take_signed(v++, (int8_t)first, at);
        } else {
            at = first < 0x90   ? take_map(v, first & 0x0fu, at)
                 : first < 0xa0 ? take_array(v, first & 0x0fu, at)
                                : take_tagged(v, first, at);
            msgpack_object *taken = v++, *values = room;
            if (taken->type == MSGPACK_OBJECT_ARRAY) {
                taken->via.array.ptr = values;
                room += taken->via.array.size;
            } else if (taken->type == MSGPACK_OBJECT_MAP) {
                taken->via.map.ptr = (msgpack_object_kv *)values;
                room += 2 * (size_t)taken->via.map.size;
            } else {
                continue;
            }
            assert(top < outer + FRAME_MOST_DEPTH);
            top->next = v;
            top++->end = end;
            v = values;
            end = room;
        }
    }
}

bool unpack_framed(const char *bytes, size_t values, arena *memory, msgpack_object *out, failure *why) {
    msgpack_object *objects = values <= SIZE_MAX / sizeof *out ? arena_alloc(memory, values * sizeof *out) : NULL;
    if (!objects)
        return fail_no_memory(why);
    const msgpack_object *left = take_all((cursor)bytes, out, objects);
    assert(left == objects + values - 1);
    (void)left;
    return true;
}

bool unpack_whole(const char *bytes, size_t size, arena *memory, msgpack_object *out, failure *why) {
    framer f = {0};
    frame_limits limits = {size, size, FRAME_MOST_DEPTH};
    if (frame_scan(&f, bytes, size, &limits, why) != FRAME_WHOLE || f.scanned != size)
        return fail(why, ERROR_BAD_REQUEST, "expected one whole MessagePack value");
    return unpack_framed(bytes, (size_t)f.values, memory, out, why);
}

bool unpack_scalar(text *bytes, msgpack_object *out) {
    framer f = {0};
    frame_limits one_value = {bytes->size, 1, 0};
    failure ignored;
    if (frame_scan(&f, bytes->data, bytes->size, &one_value, &ignored) != FRAME_WHOLE)
        return false;
    take_all((cursor)bytes->data, out, out);
    *bytes = (text){bytes->data + f.scanned, bytes->size - (size_t)f.scanned};
    return true;
}

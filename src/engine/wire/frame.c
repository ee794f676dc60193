#include "engine/wire/frame.h"

typedef struct {
    uint8_t size;     // Of the header. 0: no value starts this way.
    uint8_t length;   // Bytes in its length field.
    uint8_t children; // Values for each unit of that length: 1 in an array, 2 in a map; 0 where it counts bytes.
} format;

// clang-format off
// By first byte, from 0xc0, for the formats that have a length field.
static const format formats[32] = {
    [0x04] = {2, 1, 0}, {3, 2, 0}, {5, 4, 0}, // bin
    [0x07] = {3, 1, 0}, {4, 2, 0}, {6, 4, 0}, // ext
    [0x19] = {2, 1, 0}, {3, 2, 0}, {5, 4, 0}, // str
    [0x1c] = {3, 2, 1}, {5, 4, 1},            // array
    [0x1e] = {3, 2, 2}, {5, 4, 2},            // map
};

// The bytes of a value whose first byte tells its size, and that holds no other values; else 0.
#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define TIMES_32(size) TIMES_4(TIMES_4(size)), TIMES_4(TIMES_4(size))
#define RISING_8(size) size, (size) + 1, (size) + 2, (size) + 3, (size) + 4, (size) + 5, (size) + 6, (size) + 7
static const uint8_t fixed_sizes[256] = {
    TIMES_4(TIMES_32(1)),                                          // whole numbers
    [0xa0] = RISING_8(1), RISING_8(9), RISING_8(17), RISING_8(25), // short strings
    [0xc0] = 1, 0, 1, 1,                                           // nil, unused, false, true
    [0xca] = 5, 9, 2, 3, 5, 9, 2, 3, 5, 9,                         // floats, unsigned, signed
    [0xd4] = 3, 4, 6, 10, 18,                                      // fixed ext
    [0xe0] = TIMES_32(1),                                          // negative numbers
};
// clang-format on

typedef struct {
    uint64_t size, children;
    bool container;
} header;

// Of a value that has no fixed size. False if the header has not arrived whole.
static inline bool read_header(const uint8_t *at, size_t available, header *out) {
    if (at[0] < 0xa0) {
        *out = (header){1, (at[0] & 0x0fu) * (at[0] < 0x90 ? 2u : 1u), true};
        return true;
    }
    format form = formats[at[0] - 0xc0];
    if (available <= form.length)
        return false;
    uint64_t length = 0;
    for (int i = 1; i <= form.length; i++)
        length = length << 8 | at[i];
    *out = (header){form.size + (form.children ? 0 : length), length * form.children, form.children != 0};
    return true;
}

static frame_status refuse_length(const frame_limits *limits, failure *why) {
    fail(why, ERROR_TOO_LARGE, "the message is longer than %zu bytes", limits->bytes);
    return FRAME_REFUSED;
}

// `least_size` counts a byte for each value still to come.
static frame_status refuse_header(const header *h, uint64_t values, uint64_t least_size, const frame_limits *limits,
                                  failure *why) {
    if (!h->size)
        fail(why, ERROR_BAD_REQUEST, "expected MessagePack, got the unused byte 0xc1");
    else if (values > limits->values)
        fail(why, ERROR_TOO_LARGE, "the message holds more than %zu MessagePack values", limits->values);
    else if (least_size > limits->bytes)
        return refuse_length(limits, why);
    else
        fail(why, ERROR_TOO_LARGE, "the message is nested deeper than %zu", limits->depth);
    return FRAME_REFUSED;
}

// A message of plain ops is mostly short strings and numbers, so the state is in locals, and a run of those is passed
// over without a look at the limits.
frame_status frame_scan(framer *f, const char *bytes, size_t size, const frame_limits *limits, failure *why) {
    if (!f->values)
        f->values = f->left = 1;
    const uint8_t *start = (const uint8_t *)bytes;
    const uint64_t most_bytes = limits->bytes - f->dropped;
    uint64_t at = f->scanned - f->dropped, left = f->left, left_outside = f->left_outside, values = f->values;
    size_t depth = f->depth;
    for (header h;;) {
        for (uint8_t fixed; left && at < size && (fixed = fixed_sizes[start[at]]); left--)
            at += fixed;
        if (!left && depth) {
            left_outside -= left = f->outer[--depth];
            continue;
        }
        if (at + left + left_outside > most_bytes)
            return refuse_length(limits, why);
        if (!left || at >= size || !read_header(start + at, (size_t)(size - at), &h))
            break;
        at += h.size;
        values += h.children;
        uint64_t least_size = at + --left + left_outside + h.children;
        if (!h.size || values > limits->values || least_size > most_bytes || (h.container && depth >= limits->depth))
            return refuse_header(&h, values, f->dropped + least_size, limits, why);
        if (h.children) {
            left_outside += f->outer[depth++] = left;
            left = h.children;
        }
    }
    f->scanned = f->dropped + at;
    f->left = left;
    f->left_outside = left_outside;
    f->values = values;
    f->depth = depth;
    return !left && at <= size ? FRAME_WHOLE : FRAME_PARTIAL;
}

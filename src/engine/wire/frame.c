#include "engine/wire/frame.h"

typedef struct {
    uint8_t size;     // Of the header, with any body of a fixed size. 0: no value starts this way.
    uint8_t length;   // Bytes in its length field.
    uint8_t children; // Values for each unit of that length: 1 in an array, 2 in a map; 0 where it counts bytes.
} format;

// By first byte, from 0xc0.
static const format formats[32] = {
    {1, 0, 0}, {0, 0, 0}, {1, 0, 0}, {1, 0, 0},              // nil, unused, false, true
    {2, 1, 0}, {3, 2, 0}, {5, 4, 0},                         // bin
    {3, 1, 0}, {4, 2, 0}, {6, 4, 0},                         // ext
    {5, 0, 0}, {9, 0, 0},                                    // float
    {2, 0, 0}, {3, 0, 0}, {5, 0, 0}, {9, 0, 0},              // unsigned
    {2, 0, 0}, {3, 0, 0}, {5, 0, 0}, {9, 0, 0},              // signed
    {3, 0, 0}, {4, 0, 0}, {6, 0, 0}, {10, 0, 0}, {18, 0, 0}, // fixed ext
    {2, 1, 0}, {3, 2, 0}, {5, 4, 0},                         // str
    {3, 2, 1}, {5, 4, 1},                                    // array
    {3, 2, 2}, {5, 4, 2},                                    // map
};

typedef struct {
    uint64_t size, children;
    bool container;
} header;

// False if the header has not arrived whole.
static inline bool read_header(const uint8_t *at, uint64_t available, header *out) {
    uint8_t first = at[0];
    *out = (header){.size = 1};
    if (first < 0x80 || first >= 0xe0)
        return true;
    if (first < 0xa0) {
        *out = (header){1, (first & 0x0fu) * (first < 0x90 ? 2u : 1u), true};
        return true;
    }
    if (first < 0xc0) {
        out->size += first & 0x1fu;
        return true;
    }
    format form = formats[first - 0xc0];
    if (available <= form.length)
        return false;
    uint64_t length = 0;
    for (int i = 1; i <= form.length; i++)
        length = length << 8 | at[i];
    *out = (header){form.size + (form.children ? 0 : length), length * form.children, form.children != 0};
    return true;
}

static bool within_limits(const framer *f, const header *h, const frame_limits *limits, failure *why) {
    if (!h->size)
        return fail(why, ERROR_BAD_REQUEST, "expected MessagePack, got the unused byte 0xc1");
    if (f->values > limits->values)
        return fail(why, ERROR_TOO_LARGE, "the message holds more than %zu MessagePack values", limits->values);
    // Each value still to come takes a byte at least.
    if (f->scanned + (f->values - f->seen) > limits->bytes)
        return fail(why, ERROR_TOO_LARGE, "the message is longer than %zu bytes", limits->bytes);
    if (h->container && f->depth >= limits->depth)
        return fail(why, ERROR_TOO_LARGE, "the message is nested deeper than %zu", limits->depth);
    return true;
}

frame_status frame_scan(framer *f, const char *bytes, size_t size, const frame_limits *limits, failure *why) {
    uint64_t arrived = f->dropped + size;
    if (!f->values)
        f->values = 1;
    while (f->seen < f->values) {
        header h;
        if (f->scanned >= arrived ||
            !read_header((const uint8_t *)bytes + (f->scanned - f->dropped), arrived - f->scanned, &h))
            return FRAME_PARTIAL;
        f->scanned += h.size;
        f->values += h.children;
        f->seen++;
        if (!within_limits(f, &h, limits, why))
            return FRAME_REFUSED;
        if (h.children)
            f->left[f->depth++] = h.children;
        else
            while (f->depth && --f->left[f->depth - 1] == 0)
                f->depth--;
    }
    return f->scanned <= arrived ? FRAME_WHOLE : FRAME_PARTIAL;
}

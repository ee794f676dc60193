// The viewer's private format, which page/packet.js reads: a run of float64, with blocks of bytes in between.
#pragma once

#include "engine/base/buffer.h"
#include "engine/geom/vec.h"

static inline void put_number(buffer *out, double value) {
    buffer_append(out, &value, sizeof value);
}

static inline void put_vector(buffer *out, vec v) {
    buffer_append(out, &v, sizeof v);
}

// A block is its size, its bytes, and zeros up to a multiple of 8. Append the bytes between these two calls.
static inline size_t block_open(buffer *out) {
    put_number(out, 0);
    return out->size;
}

static inline void block_close(buffer *out, size_t start) {
    if (out->failed)
        return;
    double size = (double)(out->size - start);
    memcpy(out->data + start - sizeof size, &size, sizeof size);
    buffer_append(out, (const char[8]){0}, (start - out->size) % 8);
}

static inline void put_block(buffer *out, const void *bytes, size_t size) {
    size_t start = block_open(out);
    buffer_append(out, bytes, size);
    block_close(out, start);
}

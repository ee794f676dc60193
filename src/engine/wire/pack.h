// Writes MessagePack into a buffer, through msgpack-c. Look at the buffer's `failed` at the end.
#pragma once

#include <msgpack.h>

#include "engine/base/buffer.h"
#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/geom/pose.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "columns are copied as they lie in memory");

static inline int pack_sink(void *out, const char *bytes, size_t size) {
    buffer_append(out, bytes, size);
    return 0;
}

#define PACKER(out) (&(msgpack_packer){(out), pack_sink})

static inline void pack_nil(buffer *out) {
    msgpack_pack_nil(PACKER(out));
}

static inline void pack_flag(buffer *out, bool value) {
    if (value)
        msgpack_pack_true(PACKER(out));
    else
        msgpack_pack_false(PACKER(out));
}

static inline void pack_whole(buffer *out, uint64_t value) {
    msgpack_pack_uint64(PACKER(out), value);
}

static inline void pack_signed(buffer *out, int64_t value) {
    msgpack_pack_int64(PACKER(out), value);
}

static inline void pack_number(buffer *out, double value) {
    msgpack_pack_double(PACKER(out), value);
}

static inline void pack_array(buffer *out, size_t count) {
    msgpack_pack_array(PACKER(out), count);
}

static inline void pack_map(buffer *out, size_t count) {
    msgpack_pack_map(PACKER(out), count);
}

static inline void pack_text(buffer *out, text value) {
    msgpack_pack_str(PACKER(out), value.size);
    buffer_append(out, value.data, value.size);
}

static inline void pack_string(buffer *out, const char *value) {
    pack_text(out, text_of(value));
}

static inline void pack_bin(buffer *out, const void *bytes, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    buffer_append(out, bytes, size);
}

// A bin for the caller to fill. Returns where in the buffer its bytes start.
static inline size_t pack_blank_bin(buffer *out, size_t size) {
    msgpack_pack_bin(PACKER(out), size);
    size_t start = out->size;
    buffer_extend(out, size);
    return start;
}

void pack_vector(buffer *out, vec v, int dim);
void pack_rotation(buffer *out, rotation r, int dim);
// {code, message, op?, row?, address?}
void pack_failure(buffer *out, const failure *f);

// Finds where a MessagePack value ends in a stream. It adds up declared bytes, values and depth as each header
// arrives, so that an oversized message is refused before memory is set aside for it, and looks at each header once.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/base/error.h"

// The deepest that msgpack-c unpacks, so that the tools can read whatever the server takes.
#define FRAME_MOST_DEPTH 32

typedef struct {
    size_t bytes, values, depth;
} frame_limits;

// Zeroed, it is at the start of a value.
typedef struct {
    uint64_t scanned; // Where the next header starts, which may not have arrived yet.
    uint64_t dropped; // Bytes from the start that the caller no longer holds.
    uint64_t values;  // Declared so far.
    // Values still to come: in the innermost open container, in all the others together, and in each of those.
    uint64_t left, left_outside, outer[FRAME_MOST_DEPTH];
    size_t depth;
} framer;

typedef enum { FRAME_PARTIAL, FRAME_WHOLE, FRAME_REFUSED } frame_status;

// `bytes` is all that has arrived, from byte `dropped` of the value on. After FRAME_WHOLE, the value is `scanned`
// bytes long and holds `values` values.
frame_status frame_scan(framer *f, const char *bytes, size_t size, const frame_limits *limits, failure *why);

static inline void frame_restart(framer *f) {
    f->scanned = f->dropped = f->values = f->left_outside = f->depth = 0;
}

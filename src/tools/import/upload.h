// A level as `define` and `put` ops, in as many batches as the receiver's limits call for.
#pragma once

#include "tools/import/level.h"
#include "tools/remote/remote.h"

// Where the ops go. It is the first member of the receiver's own struct.
typedef struct op_sink {
    const char *name; // For messages.
    size_t message_bytes, values, rows;
    // Runs `count` packed ops as one batch.
    bool (*send)(struct op_sink *sink, const packer *ops, size_t count, collided_error *error);
} op_sink;

// From the result of `hello`.
void sink_take_limits(op_sink *sink, const msgpack_object *hello);
bool level_upload(level *l, op_sink *sink, collided_error *error);

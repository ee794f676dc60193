// The bytes of a world file, which docs/durability.md describes: a signature, a version, the settings, the ops that
// build the world, and a CRC-32. An error names the cause, and leaves it to the caller to name the file.
#pragma once

#include "collided.h"
#include "packing.h"

// Ops are sent in batches of this size, which is small enough not to hold up the server's other clients.
enum { FILE_BATCH_BYTES = 1 << 20 };

typedef struct {
    int dim;
    double tolerance;
    uint32_t history;
    bool durable;
    const char *ops, *end; // Within the bytes that were opened.
} world_file;

// Between these two, pack the settings and the ops.
void collided_file_begin(packer *out);
void collided_file_end(packer *out);

// Whether a file that starts with these bytes is a world file.
bool collided_file_recognise(const void *bytes, size_t size);
// Checks the version and the checksum, and reads the settings.
bool collided_file_open(const void *bytes, size_t size, world_file *out, collided_error *error);
// Unpacks the value at *at, and steps over it. False at the end.
bool collided_file_next(const char **at, const char *end, msgpack_unpacked *value);
// Counts the ops from `start` on that fit in `room` bytes, or the first if none does, and gives their end. NULL if one
// of them does not build a world.
const char *collided_file_measure(const char *start, const char *end, size_t room, size_t *count,
                                  collided_error *error);

// Export files: a world as the protocol's ops, between a header and a checksum. docs/durability.md has the format.
#pragma once

#include "tools/remote/remote.h"

#define ARCHIVE_SIGNATURE "collided world"
enum { ARCHIVE_VERSION = 2 };

// Between these two, pack the header and the ops.
void archive_begin(packer *out);
void archive_end(packer *out);

// The file takes the place of an older one only when it is whole and on disk. Only its owner may read it.
// "-" is standard output. Sets errno if it fails.
bool archive_save(const char *path, const packer *bytes);

// Whether a file that starts with these bytes is an archive.
bool archive_recognise(const void *bytes, size_t size);

typedef struct {
    int dim;
    double tolerance;
    uint32_t history;
    bool durable;
    const char *ops, *end; // Within the bytes that were opened.
} archive;

// Checks the version and the checksum.
bool archive_open(const void *bytes, size_t size, archive *out, collided_error *error);
// Sends the shapes and bodies to a world, in several batches. Only a single op can make one longer than
// `message_bytes`.
bool archive_send(const archive *a, collided_client *client, const char *world, size_t message_bytes,
                  collided_error *error);
// Unpacks the value at *at, and steps over it. False at the end.
bool archive_next(const char **at, const char *end, msgpack_unpacked *value);

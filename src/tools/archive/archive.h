// A world as a file, for backups and bug reports. It is a run of MessagePack values:
//
//     "collided world"
//     1                            the format's version
//     {world, dim, tolerance, history, durable, revision?, tick?}
//     {op: "define", name, shape}  for each named shape
//     {op: "put", body, ...}       for each body
//     uint32, always in 5 bytes    the CRC-32 of all that comes before
//
// The ops are the protocol's, so any MessagePack library reads the file, and the server checks what it is sent.
#pragma once

#include "tools/remote/remote.h"

#define ARCHIVE_SIGNATURE "collided world"
enum { ARCHIVE_VERSION = 1 };

typedef struct {
    uint64_t bodies, shapes;
} archive_counts;

// Reads a world as of one moment. Others may go on writing to it.
bool archive_export(collided_client *client, const char *world, packer *out, archive_counts *counts,
                    collided_error *error);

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

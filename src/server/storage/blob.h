// Blobs: immutable bytes that are named by their SHA-256. Large shapes, frozen tiers and the chunks of any long record
// are blobs, so a database holds each once, however many worlds use it.
//
// The hash is cryptographic because clients choose the content: with a weaker one, a client could craft a mesh that
// takes the place of another client's.
//
// A database stores a blob or a record only if it has every blob that this needs. So one that it has is whole, down to
// the last chunk, and a crash can only leave blobs behind that nothing needs. Those it frees.
#pragma once

#include <stdint.h>

#include "engine/base/buffer.h"
#include "engine/world/frozen.h"

typedef struct {
    uint8_t bytes[32];
} blob_hash;

blob_hash blob_hash_of(const void *data, size_t size);

static inline bool blob_hash_equal(const blob_hash *a, const blob_hash *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

typedef struct {
    blob_hash hash;
    const uint8_t *data;
    size_t size;
    const blob_hash *needs; // Those that it names itself. A hash may repeat.
    size_t need_count;
} blob;

// Where blobs are written to. Neither a found blob nor a new one may be freed before the record that is on its way has
// had time to arrive. Both return false if the database failed.
typedef struct blob_sink {
    // Reads only the hashes.
    bool (*find)(struct blob_sink *sink, const blob *blobs, size_t count, bool *found);
    // In order, each after those that it needs. Some may be there already.
    bool (*put)(struct blob_sink *sink, const blob *blobs, size_t count);
} blob_sink;

// Where blobs are read from. It is asked only for what this process does not hold.
typedef struct blob_source {
    // Appends the blob. False if it is not there, or the database failed.
    bool (*get)(struct blob_source *source, const blob_hash *hash, buffer *out);
    // Optional: a tier was built from this blob. Retain it to keep it for worlds that are yet to be read.
    void (*built)(struct blob_source *source, const blob_hash *hash, tier *frozen);
} blob_source;

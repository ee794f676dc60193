// The file of `serve --record`. It is a stream of MessagePack values, so any library reads it, but each number has a
// fixed width, so that this code needs none:
//
//     "collided recording", version
//     [kind, time, request, reply, checksum] ...
//
// `time` is nanoseconds since the Unix epoch, by a clock that only goes forward. `request` and `reply` are bins that
// hold the messages, and `checksum` is the CRC-32 of the entry's bytes before it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RECORDING_SIGNATURE "\262collided recording"

enum { RECORDING_VERSION = 1, RECORDING_HEADER_BYTES = sizeof RECORDING_SIGNATURE };

typedef enum {
    ENTRY_TRAFFIC, // A client's request.
    ENTRY_OPENING, // A create or batch that rebuilds a world which was there before the recording began.
    ENTRY_END      // Its `request` is a phrase that says why, or empty after an orderly stop.
} entry_kind;

typedef struct {
    entry_kind kind;
    int64_t time;
    const char *request, *reply;
    size_t request_size, reply_size;
} recording_entry;

void recording_write_header(char out[RECORDING_HEADER_BYTES]);
size_t recording_entry_size(const recording_entry *entry);
// Writes all but the checksum, which takes longer and can be left to another thread.
void recording_write_entry(const recording_entry *entry, char *out);
void recording_seal_entry(char *bytes, size_t size);

// The file's version, or 0 if it is no recording.
unsigned recording_version(const char *bytes, size_t size);

typedef enum { ENTRY_WHOLE, ENTRY_CUT, ENTRY_DAMAGED } entry_state;

// The entry points into the bytes. It is `recording_entry_size` long.
entry_state recording_read_entry(const char *bytes, size_t size, recording_entry *out);
// Whether an entry that was read whole has the right checksum.
bool recording_entry_is_sound(const char *bytes, size_t size);

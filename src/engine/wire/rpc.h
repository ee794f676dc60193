// The envelope of MessagePack-RPC: requests, notifications and replies.
#pragma once

#include "engine/wire/frame.h"
#include "engine/wire/pack.h"
#include "engine/wire/record.h"

// Zeroed, it is a message that has not been unpacked.
typedef struct {
    bool opened, notification;
    uint64_t id;
    text method;
    const msgpack_object *params;
} rpc_call;

// Whether a message can start with this byte. Checking it gives other protocols a quick answer.
bool rpc_check_start(char first, failure *why);
// Checks that the bytes are one whole message within the limits, and counts its values.
bool rpc_frame_whole(text message, const frame_limits *limits, size_t *values, failure *why);
// Unpacks a framed message of so many values into the decoder's arena.
bool rpc_open(text message, size_t values, decoder *d, rpc_call *out);

// A reply without an error, up to its result.
void rpc_pack_reply_start(buffer *out, uint64_t id);
// The reply to a request, or the `error` notification, that tells of a failure.
void rpc_pack_error(buffer *out, bool notification, uint64_t id, const failure *why);
// The same for a message that was not unpacked, of which `start` has arrived.
void rpc_refuse(buffer *out, text start, const failure *why);

// Calling the service in this process, and checking what holds for every reply. A broken promise aborts.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "engine/wire/frame.h"
#include "server/service/service.h"

#define REQUIRE(condition)                                                                                             \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: expected %s\n", __FILE__, __LINE__, #condition), abort()))

// Takes the first whole message off the front. False if there is none.
bool next_message(text *stream, text *message);
// Aborts unless the reply is MessagePack-RPC, and its numbers are finite. Returns its error code, or an empty text.
text check_reply(text reply);
// Replaces `out` with all that a client can read of every world, but for the epochs. It asks through the protocol.
void describe_worlds(service *s, buffer *out);

static inline text text_in(const buffer *b) {
    return (text){b->data, b->size};
}

static inline bool same_text(text a, text b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

// Bounds the memory that replies hold until their clients have read them, over all clients together.
//
// A reply's size is not known until it is made. So it is counted from when it grows past a small size, which
// nearly all keep to. If too much is unread by then, its batch is taken back, and runs again when there is room.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "engine/wire/limits.h"

// What a reply may always have.
enum { SMALL_REPLY_BYTES = 256 << 10 };

typedef struct {
    atomic_size_t bytes;
} unread_replies;

// `counted` is what one holder has in the total now.
static inline void unread_update(unread_replies *all, size_t *counted, size_t bytes) {
    if (bytes != *counted)
        atomic_fetch_add_explicit(&all->bytes, bytes - *counted, memory_order_relaxed);
    *counted = bytes;
}

// From two of the longest replies on, or an eighth of the memory limit.
static inline bool unread_is_full(const unread_replies *all, const protocol_limits *limits) {
    size_t most = 2 * limits->reply_bytes;
    if (limits->memory_bytes && limits->memory_bytes / 8 < most)
        most = limits->memory_bytes / 8;
    return atomic_load_explicit(&all->bytes, memory_order_relaxed) >= most;
}

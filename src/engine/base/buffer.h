// A growing run of bytes. Zeroed, it is empty. Running out of memory is sticky: write freely, then look at `failed`.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} buffer;

// Makes room for `extra` more bytes.
bool buffer_reserve(buffer *b, size_t extra);
void buffer_free(buffer *b);

// Adds `size` bytes for the caller to fill, which stay in place until the buffer next grows. NULL if memory ran out.
static inline char *buffer_extend(buffer *b, size_t size) {
    if (size >= b->capacity - b->size && !buffer_reserve(b, size))
        return NULL;
    b->size += size;
    return b->data + b->size - size;
}

static inline void buffer_append(buffer *b, const void *bytes, size_t size) {
    char *end = buffer_extend(b, size);
    if (end && size)
        memcpy(end, bytes, size);
}

// Empties it and forgets a failure, but keeps the memory.
static inline void buffer_clear(buffer *b) {
    b->size = 0;
    b->failed = false;
}

static inline void buffer_swap(buffer *a, buffer *b) {
    buffer held = *a;
    *a = *b;
    *b = held;
}

// Removes the first `size` bytes.
void buffer_consume(buffer *b, size_t size);

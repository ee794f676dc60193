#include "engine/base/buffer.h"

#include "engine/base/memory.h"

enum { LEAST_CAPACITY = 1024 };

bool buffer_reserve(buffer *b, size_t extra) {
    size_t needed;
    if (__builtin_add_overflow(b->size, extra, &needed) ||
        !memory_reserve(&b->data, &b->capacity, needed < LEAST_CAPACITY ? LEAST_CAPACITY : needed, 1)) {
        b->failed = true;
        return false;
    }
    return true;
}

void buffer_free(buffer *b) {
    memory_free(b->data);
    *b = (buffer){0};
}

void buffer_consume(buffer *b, size_t size) {
    b->size -= size;
    if (size && b->size)
        memmove(b->data, b->data + size, b->size);
}

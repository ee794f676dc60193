// Memory that is handed out by moving a pointer and given back all at once. Zeroed, it is empty.
#pragma once

#include <stddef.h>

typedef struct {
    struct arena_block *blocks;
    char *next;
    size_t left, capacity;
} arena;

// Not zeroed; on an 8-byte boundary. NULL if memory ran out.
void *arena_alloc(arena *a, size_t size);
// Takes everything back. It keeps up to `keep` bytes, so that like work soon stops allocating.
void arena_reset(arena *a, size_t keep);
void arena_free(arena *a);

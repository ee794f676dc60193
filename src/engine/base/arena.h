// Memory that is handed out by moving a pointer and given back all at once. Zeroed, it is empty.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    struct arena_block *blocks;
    char *next;
    size_t left, capacity; // Multiples of the alignment.
} arena;

enum { ARENA_ALIGNMENT = 8 };

// For arena_alloc: starts a block with room for so many bytes.
bool arena_grow(arena *a, size_t needed);

// Not zeroed. NULL if memory ran out.
static inline void *arena_alloc(arena *a, size_t size) {
    if (size >= a->left && !arena_grow(a, size))
        return NULL;
    size = (size + ARENA_ALIGNMENT - 1) / ARENA_ALIGNMENT * ARENA_ALIGNMENT;
    a->next += size;
    a->left -= size;
    return a->next - size;
}

// Takes everything back. It keeps up to `keep` bytes, so that like work soon stops allocating.
void arena_reset(arena *a, size_t keep);
void arena_free(arena *a);

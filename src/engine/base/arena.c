#include "engine/base/arena.h"

#include <stdint.h>

#include "engine/base/memory.h"

enum { LEAST_BLOCK = 4096, MOST_SLACK = 4 << 20 };

typedef struct arena_block {
    struct arena_block *earlier;
    size_t size;
} arena_block;

bool arena_grow(arena *a, size_t needed) {
    if (needed > PTRDIFF_MAX)
        return false;
    needed += -needed % ARENA_ALIGNMENT;
    size_t size = a->capacity < MOST_SLACK ? a->capacity + LEAST_BLOCK + needed : MOST_SLACK + needed;
    arena_block *block = memory_alloc(sizeof *block + size);
    if (!block)
        return false;
    *block = (arena_block){a->blocks, size};
    *a = (arena){block, (char *)(block + 1), size, a->capacity + size};
    return true;
}

static void free_blocks(arena_block *block) {
    while (block) {
        arena_block *earlier = block->earlier;
        memory_free(block);
        block = earlier;
    }
}

void arena_reset(arena *a, size_t keep) {
    arena_block *last = a->blocks;
    if (!last || last->size > keep) {
        arena_free(a);
        return;
    }
    free_blocks(last->earlier);
    last->earlier = NULL;
    *a = (arena){last, (char *)(last + 1), last->size, last->size};
}

void arena_free(arena *a) {
    free_blocks(a->blocks);
    *a = (arena){0};
}

#include "engine/base/memory.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

static atomic_size_t in_use, limit;
static atomic_long countdown;
static _Thread_local memory_margin held_back;

static bool allowed(size_t size) {
    if (atomic_load_explicit(&countdown, memory_order_relaxed) > 0 && atomic_fetch_sub(&countdown, 1) == 1)
        return false;
    size_t ceiling = atomic_load_explicit(&limit, memory_order_relaxed);
    ceiling -= ceiling / 16 * held_back;
    return size <= PTRDIFF_MAX && (!ceiling || memory_in_use() + size <= ceiling);
}

static void *counted(void *block) {
    atomic_fetch_add_explicit(&in_use, malloc_usable_size(block), memory_order_relaxed);
    return block;
}

void *memory_alloc(size_t size) {
    return allowed(size) ? counted(malloc(size ? size : 1)) : NULL;
}

void *memory_zeroed(size_t count, size_t size) {
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || !allowed(total))
        return NULL;
    return counted(calloc(1, total ? total : 1));
}

void *memory_aligned(size_t size) {
    void *block;
    if (!allowed(size) || posix_memalign(&block, 64, size ? size : 1) != 0)
        return NULL;
    // Trees and bodies are read at random, so with small pages nearly every read would also miss the TLB.
    // Aligning the block to a huge page would cover a little more, but glibc then counts a random 2 MiB of slack to it.
    size_t lead = -(uintptr_t)block % HUGE_PAGE;
    if (size >= lead + HUGE_PAGE)
        madvise((char *)block + lead, (size - lead) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return counted(block);
}

void *memory_resize(void *block, size_t size) {
    size_t before = malloc_usable_size(block);
    if (size > before && !allowed(size - before))
        return NULL;
    void *resized = realloc(block, size ? size : 1);
    if (!resized)
        return NULL;
    atomic_fetch_sub_explicit(&in_use, before, memory_order_relaxed);
    return counted(resized);
}

void memory_free(void *block) {
    if (!block)
        return;
    atomic_fetch_sub_explicit(&in_use, malloc_usable_size(block), memory_order_relaxed);
    free(block);
}

static bool reserve(void *array, size_t *capacity, size_t needed, size_t element_size, bool aligned) {
    if (needed <= *capacity)
        return true;
    size_t wanted = *capacity + *capacity / 2 + 4, size;
    if (wanted < needed)
        wanted = needed;
    if (__builtin_mul_overflow(wanted, element_size, &size))
        return false;
    void *old;
    memcpy(&old, array, sizeof old);
    void *grown = aligned ? memory_aligned(size) : memory_resize(old, size);
    if (!grown)
        return false;
    if (aligned && old) {
        memcpy(grown, old, *capacity * element_size);
        memory_free(old);
    }
    memcpy(array, &grown, sizeof grown);
    *capacity = wanted;
    return true;
}

bool memory_reserve(void *array, size_t *capacity, size_t needed, size_t element_size) {
    return reserve(array, capacity, needed, element_size, false);
}

bool memory_reserve_aligned(void *array, size_t *capacity, size_t needed, size_t element_size) {
    return reserve(array, capacity, needed, element_size, true);
}

void memory_trim(void *array, size_t *capacity, size_t most) {
    if (*capacity <= most)
        return;
    void *block, *none = NULL;
    memcpy(&block, array, sizeof block);
    memory_free(block);
    memcpy(array, &none, sizeof none);
    *capacity = 0;
}

size_t memory_in_use(void) {
    return atomic_load_explicit(&in_use, memory_order_relaxed);
}

void memory_set_limit(size_t bytes) {
    atomic_store(&limit, bytes);
}

void memory_hold_back(memory_margin margin) {
    held_back = margin;
}

long memory_fail_at(long nth) {
    long left = atomic_exchange(&countdown, nth);
    return left > 0 ? left : 0;
}

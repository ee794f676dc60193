// The importer's allocations. It does one job and holds nothing that could be lost, so it exits when memory runs out.
#pragma once

#include <stddef.h>
#include <stdlib.h>

__attribute__((returns_nonnull)) void *heap_alloc(size_t size);
__attribute__((returns_nonnull)) void *heap_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *heap_copy(const void *block, size_t size);
__attribute__((returns_nonnull)) void *heap_grow(void *array, size_t *capacity, size_t needed, size_t element_size);
__attribute__((format(printf, 1, 2), returns_nonnull)) char *heap_print(const char *format, ...);
_Noreturn void heap_exhausted(void);

#define HEAP_RESERVE(array, capacity, needed) ((array) = heap_grow((array), &(capacity), (needed), sizeof *(array)))

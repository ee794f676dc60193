#include "tools/import/heap.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void heap_exhausted(void) {
    (void)fputs("collided import: out of memory\n", stderr);
    _Exit(1);
}

static void *checked(void *block) {
    if (!block)
        heap_exhausted();
    return block;
}

void *heap_alloc(size_t size) {
    return checked(malloc(size ? size : 1));
}

void *heap_zeroed(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *heap_copy(const void *block, size_t size) {
    return memcpy(heap_alloc(size), block, size);
}

void *heap_grow(void *array, size_t *capacity, size_t needed, size_t element_size) {
    if (array && needed <= *capacity)
        return array;
    *capacity = needed + needed / 2 + 8;
    return checked(reallocarray(array, *capacity, element_size));
}

char *heap_print(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return checked(length < 0 ? NULL : text);
}

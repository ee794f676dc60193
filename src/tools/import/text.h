// Text as editors save it: encodings, lines, words, numbers and base64.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes on the heap, with a NUL after them.
typedef struct {
    char *data;
    size_t size;
} blob;

// A copy in which each byte that is not part of UTF-8 is read as Latin-1. `out_size` may be NULL.
char *text_utf8(const char *bytes, size_t size, size_t *out_size);
// Turns a file into UTF-8 with LF line ends and no BOM, from UTF-8, UTF-16 or Latin-1. False if it is not text.
bool text_normalise(blob *file);
// Formats one line of UTF-8 without control characters, which the caller frees.
__attribute__((format(printf, 1, 0))) char *text_line(const char *format, va_list arguments);

// These two cut the next piece off `*rest` in place, and return NULL at the end.
char *text_next_line(char **rest);
char *text_next_word(char **rest);

// True only if the whole text is a finite decimal number.
bool text_number(const char *text, double *out);
// Skips white space. False for any other stray character.
bool text_base64(const char *text, blob *out);

// An unsigned integer of up to 4 bytes.
static inline uint32_t bytes_integer(const void *bytes, size_t width, bool big_endian) {
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | ((const uint8_t *)bytes)[big_endian ? i : width - 1 - i];
    return value;
}

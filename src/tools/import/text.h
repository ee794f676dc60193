// Text as editors save it: encodings, lines, words, numbers and base64.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

// Bytes on the heap, with a NUL after them.
typedef struct {
    char *data;
    size_t size;
} blob;

// A UTF-8 copy of a name in UTF-8 or Latin-1, which the caller frees.
char *text_utf8(const char *text);
// Turns a file into UTF-8 with LF line ends and no BOM, from UTF-8, UTF-16 or Latin-1. False if it is not text.
bool text_normalise(blob *file);
// Formats one line of UTF-8 without control characters, which the caller frees.
__attribute__((format(printf, 1, 0))) char *text_line(const char *format, va_list arguments);

// These two cut the next piece off `*rest` in place, and return NULL at the end.
char *text_next_line(char **rest);
char *text_next_word(char **rest);

// True only if the whole text is a finite decimal number.
bool text_number(const char *text, double *out);
// See base64_decode. The bytes have no NUL after them.
bool text_base64(const char *text, blob *out);

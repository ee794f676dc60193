// A borrowed run of bytes, which may hold NUL and need not end in one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} text;

// Initialises a text from a string literal.
#define TEXT(literal)                                                                                                  \
    { (literal), sizeof(literal) - 1 }

static inline text text_of(const char *string) {
    return (text){string, strlen(string)};
}

// Names and keys are short, and for those two loads that overlap take less time than a call of memcmp.
static inline bool text_equal(text a, text b) {
    size_t size = a.size;
    if (size != b.size)
        return false;
    if (size < 4)
        return !size ||
               (a.data[0] == b.data[0] && a.data[size / 2] == b.data[size / 2] && a.data[size - 1] == b.data[size - 1]);
    if (size <= 8)
        return memcmp(a.data, b.data, 4) == 0 && memcmp(a.data + size - 4, b.data + size - 4, 4) == 0;
    return memcmp(a.data, b.data, size) == 0;
}

// In byte order, as strcmp.
int text_compare(text a, text b);
bool text_is_utf8(text t);

typedef struct {
    char string[144];
} quoted;

// Makes users' text safe for a message or a log line: in double quotes, cut short if long, with quotes, control
// characters and bytes that are not UTF-8 escaped. Use it as `quote(name).string` within one expression.
quoted quote(text t);

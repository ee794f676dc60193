// Numbers in a binary file.
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// Unsigned, of up to 8 bytes.
static inline uint64_t bytes_integer(const void *bytes, size_t width, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < width; i++)
        value = value << 8 | ((const uint8_t *)bytes)[big_endian ? i : width - 1 - i];
    return value;
}

// `kind` is 'u' for unsigned, 'i' for signed, or 'f' for a float of 4 or 8 bytes.
static inline double bytes_number(const void *bytes, size_t width, char kind, bool big_endian) {
    assert(width >= 1 && width <= sizeof(uint64_t));
    uint64_t bits = bytes_integer(bytes, width, big_endian), sign = (uint64_t)1 << (8 * width - 1);
    if (kind != 'f')
        return (double)bits - (kind == 'i' && bits & sign ? 2 * (double)sign : 0);
    float narrow;
    double wide;
    memcpy(&narrow, &(uint32_t){(uint32_t)bits}, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return width == 4 ? narrow : wide;
}

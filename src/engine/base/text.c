#include "engine/base/text.h"

#include <stdint.h>
#include <stdio.h>

int text_compare(text a, text b) {
    size_t common = a.size < b.size ? a.size : b.size;
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

// The length of the character at `at`, or 0 if it is not UTF-8.
static size_t read_character(text t, size_t at, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t first = (uint8_t)t.data[at];
    *code = first;
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || length > t.size - at)
        return 0;
    *code = first & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        uint8_t next = (uint8_t)t.data[at + i];
        if ((next & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (next & 0x3f);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= least[length] && *code <= 0x10ffff && !surrogate ? length : 0;
}

bool text_is_utf8(text t) {
    uint32_t code;
    for (size_t at = 0, length; at < t.size; at += length) {
        length = read_character(t, at, &code);
        if (!length)
            return false;
    }
    return true;
}

// Controls, line separators, and the marks that turn the direction of writing.
static bool disturbs_a_line(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

quoted quote(text t) {
    quoted out = {"\""};
    size_t size = 1, at = 0;
    while (at < t.size && size + sizeof "\\xff...\"" <= sizeof out.string) {
        uint32_t code;
        size_t length = read_character(t, at, &code);
        if (!length || disturbs_a_line(code)) {
            size += (size_t)snprintf(out.string + size, sizeof "\\xff", "\\x%02x", (uint8_t)t.data[at++]);
            continue;
        }
        if (code == '"' || code == '\\')
            out.string[size++] = '\\';
        memcpy(out.string + size, t.data + at, length);
        size += length;
        at += length;
    }
    snprintf(out.string + size, sizeof out.string - size, "%s\"", at < t.size ? "..." : "");
    return out;
}

#include "tools/import/text.h"

#include "tools/import/heap.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char blanks[] = " \t\n\r\f\v";

// The length of the valid UTF-8 sequence at `s`, or 0.
static size_t sequence_length(const uint8_t *s, size_t left) {
    if (s[0] < 0x80)
        return 1;
    size_t length = s[0] >= 0xF0 ? 4 : s[0] >= 0xE0 ? 3 : 2;
    if (s[0] < 0xC2 || s[0] > 0xF4 || length > left)
        return 0;
    uint32_t code = s[0] & (0x7Fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((s[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (s[i] & 0x3Fu);
    }
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    return code >= least[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? length : 0;
}

static char *put_code(char *out, uint32_t code) {
    int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    static const uint32_t lead[] = {0, 0xC0, 0xE0, 0xF0};
    *out++ = (char)(lead[more] | code >> (6 * more));
    while (more-- > 0)
        *out++ = (char)(0x80 | (code >> (6 * more) & 0x3F));
    return out;
}

char *text_utf8(const char *bytes, size_t size, size_t *out_size) {
    char *text = heap_alloc(2 * size + 1), *out = text;
    for (size_t i = 0; i < size;) {
        size_t length = sequence_length((const uint8_t *)bytes + i, size - i);
        if (length == 0)
            out = put_code(out, (uint8_t)bytes[i++]);
        while (length-- > 0)
            *out++ = bytes[i++];
    }
    *out = '\0';
    if (out_size)
        *out_size = (size_t)(out - text);
    return text;
}

static blob from_utf16(blob file, bool big_endian) {
    char *text = heap_alloc(2 * file.size + 1), *out = text;
    for (size_t i = 2; i + 2 <= file.size; i += 2) {
        uint32_t code = bytes_integer(file.data + i, 2, big_endian);
        uint32_t next = i + 4 <= file.size ? bytes_integer(file.data + i + 2, 2, big_endian) : 0;
        if ((code & 0xFC00) == 0xD800 && (next & 0xFC00) == 0xDC00) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            i += 2;
        }
        out = put_code(out, (code & 0x1FF800) == 0xD800 ? 0xFFFD : code);
    }
    *out = '\0';
    return (blob){text, (size_t)(out - text)};
}

bool text_normalise(blob *file) {
    uint32_t mark = file->size >= 2 ? bytes_integer(file->data, 2, true) : 0;
    blob text;
    if (mark == 0xFEFF || mark == 0xFFFE) {
        text = from_utf16(*file, mark == 0xFEFF);
    } else {
        size_t skipped = strncmp(file->data, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        text.data = text_utf8(file->data + skipped, file->size - skipped, &text.size);
    }
    // Some tools end a file with NULs or with DOS's end-of-file mark.
    while (text.size > 0 && (text.data[text.size - 1] == '\0' || text.data[text.size - 1] == 0x1A))
        text.size--;
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] != '\r')
            text.data[size++] = text.data[i];
        else if (text.data[i + 1] != '\n')
            text.data[size++] = '\n';
    }
    text.data[size] = '\0';
    free(file->data);
    *file = (blob){text.data, size};
    return strlen(text.data) == size;
}

char *text_line(const char *format, va_list arguments) {
    char raw[4096];
    if (vsnprintf(raw, sizeof raw, format, arguments) < 0)
        raw[0] = '\0';
    char *line = text_utf8(raw, strlen(raw), NULL);
    for (uint8_t *c = (uint8_t *)line; *c; c++) {
        if (c[0] == 0xC2 && c[1] < 0xA0)
            c[0] = c[1] = '?';
        else if (*c < ' ' || *c == 0x7F)
            *c = '?';
    }
    return line;
}

static char *cut(char **rest, size_t length) {
    char *piece = *rest;
    if (!*piece)
        return NULL;
    *rest += length + (piece[length] != '\0');
    piece[length] = '\0';
    return piece;
}

char *text_next_line(char **rest) {
    return cut(rest, strcspn(*rest, "\n"));
}

char *text_next_word(char **rest) {
    *rest += strspn(*rest, blanks);
    return cut(rest, strcspn(*rest, blanks));
}

bool text_number(const char *text, double *out) {
    char *end;
    *out = strtod(text, &end);
    return end != text && !end[strspn(end, blanks)] && isfinite(*out) && !strpbrk(text, "xX");
}

bool text_base64(const char *text, blob *out) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    *out = (blob){heap_zeroed(strlen(text) / 4 * 3 + 4, 1), 0};
    uint32_t bits = 0, count = 0;
    for (; *text && *text != '='; text++) {
        const char *digit = strchr(digits, *text);
        if (!digit && !strchr(blanks, *text))
            return false;
        if (!digit)
            continue;
        bits = (bits & 0xFFFF) << 6 | (uint32_t)(digit - digits);
        count += 6;
        if (count >= 8) {
            count -= 8;
            out->data[out->size++] = (char)(bits >> count);
        }
    }
    return !text[strspn(text, "= \t\n\r")];
}

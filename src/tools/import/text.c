#include "tools/import/text.h"

#include "common/json/base64.h"
#include "tools/import/heap.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static const char blanks[] = " \t\n\r\f\v";

// Text that is not UTF-8 is taken as Latin-1, which any bytes are.
static const char *narrow_encoding(const char *text) {
    return g_utf8_validate(text, -1, NULL) ? "UTF-8" : "ISO-8859-1";
}

char *text_utf8(const char *text) {
    char *valid = g_convert(text, -1, "UTF-8", narrow_encoding(text), NULL, NULL, NULL);
    if (!valid)
        heap_exhausted();
    return valid;
}

bool text_normalise(blob *file) {
    bool wide = g_str_has_prefix(file->data, "\xFF\xFE") || g_str_has_prefix(file->data, "\xFE\xFF");
    const char *encoding = wide ? "UTF-16" : narrow_encoding(file->data);
    size_t mark = g_str_has_prefix(file->data, "\xEF\xBB\xBF") ? 3 : 0;
    blob text;
    text.data = g_convert(file->data + mark, (gssize)(file->size - mark), "UTF-8", encoding, NULL, &text.size, NULL);
    if (!text.data)
        return false;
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
    char *line = g_utf8_make_valid(raw, -1);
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
    *out = (blob){0};
    out->data = base64_decode(text, strlen(text), &out->size);
    if (!out->data && errno == ENOMEM)
        heap_exhausted();
    return out->data != NULL;
}

// PLY. Assimp makes up the numbers that a short line or a short file lacks, and misreads blank lines and some
// headers. So the data is measured against the header first, and Assimp gets both in their plainest form.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/scene/assimp.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ELEMENTS = 16, MOST_PROPERTIES = 128 };

typedef struct {
    const char *name;
    size_t rows, property_count;
    struct {
        size_t width, count_width; // The second is 0 except for a list.
    } properties[MOST_PROPERTIES];
} element;

typedef struct {
    level *level;
    FILE *plain;
    char *rest;
    size_t line, element_count;
    bool binary, big_endian;
    unsigned axes; // A bit for each of x, y and z that a vertex has.
    element elements[MOST_ELEMENTS];
} ply_reader;

static size_t type_width(const char *name) {
    static const char *const names[] = {"char", "uchar", "int8",  "uint8",  "short", "ushort",  "int16",  "uint16",
                                        "int",  "uint",  "int32", "uint32", "float", "float32", "double", "float64"};
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return i < 4 ? 1 : i < 8 ? 2 : i < 14 ? 4 : 8;
    return 0;
}

static bool read_property(ply_reader *r, char *const words[5]) {
    element *e = &r->elements[r->element_count - 1];
    bool list = strcmp(words[1], "list") == 0;
    size_t width = type_width(words[list ? 3 : 1]), count_width = list ? type_width(words[2]) : 0;
    if (e->property_count == MOST_PROPERTIES || !width || (list && (!count_width || count_width > 4 || !words[4])))
        return false;
    e->properties[e->property_count].width = width;
    e->properties[e->property_count++].count_width = count_width;
    if (strcmp(e->name, "vertex") == 0 && strlen(words[2]) == 1 && strchr("xyz", words[2][0]))
        r->axes |= 1u << (words[2][0] - 'x');
    return true;
}

static bool read_declaration(ply_reader *r, char *const words[5]) {
    double rows;
    if (strcmp(words[0], "format") == 0) {
        r->big_endian = strcmp(words[1], "binary_big_endian") == 0;
        r->binary = r->big_endian || strcmp(words[1], "binary_little_endian") == 0;
        return r->binary || strcmp(words[1], "ascii") == 0;
    }
    if (strcmp(words[0], "property") == 0)
        return r->element_count > 0 && read_property(r, words);
    if (r->element_count == MOST_ELEMENTS || !text_number(words[2], &rows) || rows < 0 || rows > LEVEL_MAX_FILE_BYTES)
        return false;
    r->elements[r->element_count++] = (element){.name = words[1], .rows = (size_t)rows};
    return true;
}

// Assimp loses its place in binary elements that it does not know.
static bool is_kept(const element *e) {
    return strcmp(e->name, "vertex") == 0 || strcmp(e->name, "face") == 0;
}

static void copy_declaration(ply_reader *r, char *const words[5]) {
    if (r->element_count > 0 && !is_kept(&r->elements[r->element_count - 1]))
        return;
    bool begins_element = strcmp(words[0], "element") == 0;
    for (int i = 0; i < 5 && words[i]; i++)
        (void)fprintf(r->plain, "%s%c", words[i], i < 4 && words[i + 1] ? ' ' : '\n');
    // It would also take a first byte of data that is a line feed for part of the header, so rows begin with another.
    if (r->binary && begins_element)
        (void)fputs("property uchar guard\n", r->plain);
}

static bool read_header(ply_reader *r) {
    level *l = r->level;
    (void)fputs("ply\n", r->plain);
    for (char *line; (line = text_next_line(&r->rest));) {
        r->line++;
        char *words[5];
        for (int i = 0; i < 5; i++)
            words[i] = text_next_word(&line);
        const char *keyword = words[0] ? words[0] : "";
        if (strcmp(keyword, "end_header") == 0) {
            (void)fputs("end_header\n", r->plain);
            return r->axes == 7 || level_fail(l, "%s: its vertices lack x, y or z", l->path);
        }
        if (strcmp(keyword, "format") != 0 && strcmp(keyword, "element") != 0 && strcmp(keyword, "property") != 0)
            continue;
        if (!words[1] || !words[2] || !read_declaration(r, words))
            return level_fail(l, "%s:%zu: not a valid %s", l->path, r->line, keyword);
        if (strcmp(words[1], "tristrips") == 0)
            return level_fail(l, "%s:%zu: tristrips are not supported; export faces", l->path, r->line);
        copy_declaration(r, words);
    }
    return level_fail(l, "%s: not a PLY file: \"end_header\" is missing", l->path);
}

static bool copy_text_row(ply_reader *r, const element *e) {
    level *l = r->level;
    char *line;
    do {
        line = text_next_line(&r->rest);
        r->line++;
    } while (line && !line[strspn(line, " \t")]);
    if (!line)
        return level_fail(l, "%s: the file is cut short: it declares %zu of \"%s\"", l->path, e->rows, e->name);
    for (size_t i = 0; i < e->property_count; i++) {
        bool list = e->properties[i].count_width > 0;
        for (size_t k = 0, count = 1; k < count; k++) {
            const char *word = text_next_word(&line);
            double value;
            if (!word || !text_number(word, &value) || (list && (value < 0 || value > UINT32_MAX)))
                return level_fail(l, "%s:%zu: expected a number, got \"%.40s\"", l->path, r->line, word ? word : "");
            if (list && k == 0)
                count += (size_t)value;
            if (is_kept(e))
                (void)fprintf(r->plain, "%s ", word);
        }
    }
    if (is_kept(e))
        (void)fputc('\n', r->plain);
    return !text_next_word(&line) ||
           level_fail(l, "%s:%zu: more numbers than the header declares for \"%s\"", l->path, r->line, e->name);
}

static bool copy_binary_row(ply_reader *r, const element *e, const char *end) {
    size_t size = 0, left = (size_t)(end - r->rest);
    for (size_t i = 0; i < e->property_count; i++) {
        size_t count_width = e->properties[i].count_width, count = 1;
        if (count_width > 0 && size + count_width <= left)
            count = bytes_integer(r->rest + size, count_width, r->big_endian);
        size += count_width + count * e->properties[i].width;
    }
    if (size > left)
        return level_fail(r->level, "%s: the file is cut short: it declares %zu of \"%s\"", r->level->path, e->rows,
                          e->name);
    if (is_kept(e)) {
        (void)fputc('*', r->plain);
        (void)fwrite(r->rest, 1, size, r->plain);
    }
    r->rest += size;
    return true;
}

bool ply_read(level *l, blob *file) {
    if (!strstr(file->data, "format binary") && !file_as_text(l, l->path, file))
        return false;
    blob plain;
    ply_reader *r = heap_zeroed(1, sizeof *r);
    r->level = l;
    r->rest = file->data;
    r->plain = open_memstream(&plain.data, &plain.size);
    if (!r->plain)
        heap_exhausted();
    read_header(r);
    for (const element *e = r->elements; e < r->elements + r->element_count; e++)
        for (size_t row = 0; row < e->rows && e->property_count > 0 && !l->failed; row++)
            r->binary ? copy_binary_row(r, e, file->data + file->size) : copy_text_row(r, e);
    if (!r->binary && text_next_word(&r->rest))
        level_fail(l, "%s:%zu: more data follows than the header declares", l->path, r->line);
    if (fclose(r->plain) != 0)
        heap_exhausted();
    free(r);
    free(file->data);
    *file = plain;
    return !l->failed && assimp_read(l, plain, "ply");
}

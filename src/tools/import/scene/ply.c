// PLY, in text or binary. Assimp would make up the numbers that a short line or a short file lacks.
#include "tools/import/bytes.h"
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/scene/scene.h"

#include <string.h>

enum { MOST_ELEMENTS = 16, MOST_PROPERTIES = 128 };

typedef struct {
    const char *name, *alias;
    size_t width;
    char kind; // 'i', 'u' or 'f'.
} number_type;

typedef enum { USE_X, USE_Y, USE_Z, USE_CORNERS, USE_NONE } property_use;

typedef struct {
    const number_type *type, *count_type; // The second is NULL except for a list.
    property_use use;
} ply_property;

typedef struct {
    const char *name;
    size_t rows, property_count;
    ply_property properties[MOST_PROPERTIES];
} ply_element;

typedef struct {
    level *level;
    char *rest, *end, *row; // `row` is what is left of a text file's present line.
    size_t line, element_count;
    bool binary, big_endian;
    unsigned uses; // A bit for each property_use that the header has.
    ply_element elements[MOST_ELEMENTS];
    double *coordinates;
    uint32_t *faces; // For each, the number of its corners and then their vertices.
    size_t vertex_count, coordinate_capacity, face_size, face_capacity;
} ply_reader;

static const number_type *type_named(const char *name) {
    static const number_type types[] = {{"char", "int8", 1, 'i'},     {"uchar", "uint8", 1, 'u'},
                                        {"short", "int16", 2, 'i'},   {"ushort", "uint16", 2, 'u'},
                                        {"int", "int32", 4, 'i'},     {"uint", "uint32", 4, 'u'},
                                        {"float", "float32", 4, 'f'}, {"double", "float64", 8, 'f'}};
    for (size_t i = 0; name && i < sizeof types / sizeof *types; i++)
        if (strcmp(name, types[i].name) == 0 || strcmp(name, types[i].alias) == 0)
            return &types[i];
    return NULL;
}

static bool declare_property(ply_reader *r, char *const words[5]) {
    ply_element *e = &r->elements[r->element_count - 1];
    bool list = strcmp(words[1], "list") == 0;
    ply_property p = {type_named(words[list ? 3 : 1]), list ? type_named(words[2]) : NULL, USE_NONE};
    if (e->property_count == MOST_PROPERTIES || !p.type || (list && (!p.count_type || !words[4])))
        return false;
    if (!list && strcmp(e->name, "vertex") == 0 && strlen(words[2]) == 1 && strchr("xyz", words[2][0]))
        p.use = (property_use)(words[2][0] - 'x');
    if (list && strcmp(e->name, "face") == 0 && strncmp(words[4], "vertex_ind", 10) == 0) // "...ices" or "...ex".
        p.use = USE_CORNERS;
    r->uses |= 1u << p.use;
    e->properties[e->property_count++] = p;
    return true;
}

static bool declare(ply_reader *r, char *const words[5]) {
    double rows;
    if (strcmp(words[0], "format") == 0) {
        r->big_endian = strcmp(words[1], "binary_big_endian") == 0;
        r->binary = r->big_endian || strcmp(words[1], "binary_little_endian") == 0;
        return r->binary || strcmp(words[1], "ascii") == 0;
    }
    if (strcmp(words[0], "property") == 0)
        return r->element_count > 0 && declare_property(r, words);
    if (r->element_count == MOST_ELEMENTS || !text_number(words[2], &rows) || rows < 0 || rows > LEVEL_MAX_FILE_BYTES)
        return false;
    r->elements[r->element_count++] = (ply_element){.name = words[1], .rows = (size_t)rows};
    return true;
}

static bool read_header(ply_reader *r) {
    level *l = r->level;
    for (char *line; (line = text_next_line(&r->rest));) {
        r->line++;
        char *words[5];
        for (int i = 0; i < 5; i++)
            words[i] = text_next_word(&line);
        const char *keyword = words[0] ? words[0] : "";
        if (strcmp(keyword, "end_header") == 0)
            return (r->uses & 7) == 7 || level_fail(l, "%s: its vertices lack x, y or z", l->path);
        if (strcmp(keyword, "format") != 0 && strcmp(keyword, "element") != 0 && strcmp(keyword, "property") != 0)
            continue;
        if (!words[1] || !words[2] || !declare(r, words))
            return level_fail(l, "%s:%zu: not a valid %s", l->path, r->line, keyword);
        if (strcmp(words[1], "tristrips") == 0)
            return level_fail(l, "%s:%zu: tristrips are not supported; export faces", l->path, r->line);
    }
    return level_fail(l, "%s: not a PLY file: \"end_header\" is missing", l->path);
}

static bool cut_short(const ply_reader *r, const ply_element *e) {
    return level_fail(r->level, "%s: the file is cut short: it declares %zu of \"%s\"", r->level->path, e->rows,
                      e->name);
}

// 0 after a failure.
static double next_number(ply_reader *r, const ply_element *e, const number_type *type) {
    double value = 0;
    if (!r->binary) {
        const char *word = text_next_word(&r->row);
        if (word && text_number(word, &value))
            return value;
        level_fail(r->level, "%s:%zu: expected a number, got \"%.40s\"", r->level->path, r->line, word ? word : "");
        return 0;
    }
    if ((size_t)(r->end - r->rest) < type->width) {
        cut_short(r, e);
        return 0;
    }
    r->rest += type->width;
    return bytes_number(r->rest - type->width, type->width, type->kind, r->big_endian);
}

static void read_list(ply_reader *r, const ply_element *e, const ply_property *p, size_t row) {
    level *l = r->level;
    for (size_t i = 0, count = 0; i <= count && !l->failed; i++) {
        double value = next_number(r, e, i == 0 ? p->count_type : p->type);
        if (i > 0 && p->use != USE_CORNERS)
            continue;
        if (!(value >= 0 && value <= UINT32_MAX) || value != floor(value)) {
            level_fail(l, "%s: %s %zu: expected a count or a vertex's number, got %g", l->path, e->name, row, value);
            return;
        }
        count = i == 0 ? (size_t)value : count;
        if (p->use == USE_CORNERS) {
            HEAP_RESERVE(r->faces, r->face_capacity, r->face_size + 1);
            r->faces[r->face_size++] = (uint32_t)value;
        }
    }
}

static bool read_row(ply_reader *r, const ply_element *e, size_t row) {
    level *l = r->level;
    while (!r->binary && (!r->row || !r->row[strspn(r->row, " \t")])) {
        r->line++;
        r->row = text_next_line(&r->rest);
        if (!r->row)
            return cut_short(r, e);
    }
    double point[USE_NONE + 1] = {0}; // With room for what is not used.
    for (const ply_property *p = e->properties; p < e->properties + e->property_count; p++) {
        if (p->count_type)
            read_list(r, e, p, row);
        else
            point[p->use] = next_number(r, e, p->type);
    }
    if (strcmp(e->name, "vertex") == 0) {
        HEAP_RESERVE(r->coordinates, r->coordinate_capacity, 3 * r->vertex_count + 3);
        memcpy(r->coordinates + 3 * r->vertex_count++, point, 3 * sizeof *point);
    }
    return r->binary || !text_next_word(&r->row) ||
           level_fail(l, "%s:%zu: more numbers than the header declares for \"%s\"", l->path, r->line, e->name);
}

// The faces may come before the vertices, so they wait until all is read.
static void add_faces(const ply_reader *r, scene *s) {
    level *l = r->level;
    vec *corners = NULL;
    size_t capacity = 0;
    s->lines_and_points = r->face_size == 0;
    for (size_t at = 0, face = 0; at < r->face_size && !l->failed; face++) {
        size_t count = r->faces[at++];
        HEAP_RESERVE(corners, capacity, count);
        for (size_t i = 0; i < count && !l->failed; i++, at++) {
            if (r->faces[at] >= r->vertex_count) {
                level_fail(l, "%s: face %zu: there is no vertex %u", l->path, face, r->faces[at]);
                break;
            }
            memcpy(corners[i].axis, r->coordinates + 3 * (size_t)r->faces[at], sizeof corners[i].axis);
            if (!isfinite(vec_length(corners[i])))
                level_fail(l, "%s: face %zu: a corner is not a finite number", l->path, face);
        }
        if (!l->failed)
            scene_add_face(s, corners, count);
    }
    free(corners);
}

bool ply_read(level *l, blob *file) {
    if (!strstr(file->data, "format binary") && !file_as_text(l, l->path, file))
        return false;
    ply_reader r = {.level = l, .rest = file->data, .end = file->data + file->size};
    read_header(&r);
    for (const ply_element *e = r.elements; e < r.elements + r.element_count; e++)
        for (size_t row = 0; row < e->rows && e->property_count > 0 && !l->failed; row++)
            read_row(&r, e, row);
    if (!r.binary && text_next_word(&r.rest))
        level_fail(l, "%s:%zu: more data follows than the header declares", l->path, r.line);
    scene s = {.level = l};
    scene_begin_mesh(&s);
    add_faces(&r, &s);
    free(r.coordinates);
    free(r.faces);
    return scene_finish_single(&s);
}

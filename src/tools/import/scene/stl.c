// STL, in text or binary: a list of triangles. Assimp would pass over a facet that is incomplete, and a file that is
// cut short.
#include "tools/import/bytes.h"
#include "tools/import/formats.h"
#include "tools/import/scene/scene.h"

#include <string.h>

enum { HEADER_BYTES = 84, FACET_BYTES = 50, NORMAL_BYTES = 12 };

// The words of a text facet, in order. NULL stands for a number, and "" for one of the normal's, which is not used.
static const char *const facet[] = {"facet",  "normal", "",   "",   "",       "outer",   "loop",
                                    "vertex", NULL,     NULL, NULL, "vertex", NULL,      NULL,
                                    NULL,     "vertex", NULL, NULL, NULL,     "endloop", "endfacet"};

// A text file may hold several solids, and each is a node.
static bool read_text(scene *s, char *rest) {
    level *l = s->level;
    size_t number = 0, at = 0, numbers = 0;
    vec corners[3];
    scene_node solid = {.place = affine_scaling(1, 1, 1)};
    bool open = false;
    for (char *line; !l->failed && (line = text_next_line(&rest));) {
        number++;
        for (const char *word; (word = text_next_word(&line));) {
            bool ends = open && at == 0 && strcasecmp(word, "endsolid") == 0;
            const char *wanted = !open ? "solid" : ends ? "endsolid" : facet[at];
            if (!wanted && !text_number(word, &corners[numbers / 3].axis[numbers % 3]))
                return level_fail(l, "%s:%zu: expected a number, got \"%.40s\"", l->path, number, word);
            if (wanted && *wanted && strcasecmp(word, wanted) != 0)
                return level_fail(l, "%s:%zu: expected \"%s\", got \"%.40s\"", l->path, number, wanted, word);
            if (!open) {
                solid.mesh = scene_begin_mesh(s);
                solid.name = level_keep(l, text_next_word(&line));
                solid.choice = level_choose(l, rules_start(l->rules), solid.name, NULL);
            }
            if (ends)
                scene_add_node(s, solid);
            if (!open || ends) {
                open = !open;
                break;
            }
            numbers += !wanted;
            at = (at + 1) % (sizeof facet / sizeof *facet);
            if (at == 0) {
                scene_add_face(s, corners, 3);
                numbers = 0;
            }
        }
    }
    return !open || level_fail(l, "%s:%zu: the file is cut short: \"endsolid\" is missing", l->path, number);
}

static void read_binary(scene *s, const char *bytes, size_t facets) {
    level *l = s->level;
    scene_begin_mesh(s);
    for (size_t i = 0; i < facets && !l->failed; i++) {
        vec corners[3];
        for (size_t k = 0; k < 9; k++)
            corners[k / 3].axis[k % 3] = bytes_number(bytes + i * FACET_BYTES + NORMAL_BYTES + 4 * k, 4, 'f', false);
        if (!isfinite(vec_length(corners[0]) + vec_length(corners[1]) + vec_length(corners[2])))
            level_fail(l, "%s: facet %zu: a corner is not a finite number", l->path, i);
        else
            scene_add_face(s, corners, 3);
    }
}

bool stl_read(level *l, blob *file) {
    size_t facets = file->size >= HEADER_BYTES ? bytes_integer(file->data + HEADER_BYTES - 4, 4, false) : 0;
    size_t size = file->size, binary_size = HEADER_BYTES + FACET_BYTES * facets;
    scene s = {.level = l};
    // A binary file may begin with "solid" too, and may be padded.
    if (facets > 0 && size >= binary_size && size < binary_size + FACET_BYTES) {
        read_binary(&s, file->data + HEADER_BYTES, facets);
        return scene_finish_single(&s);
    }
    if (!text_normalise(file) || strncasecmp(file->data + strspn(file->data, " \t\n"), "solid", 5) != 0)
        return level_fail(l, "%s: neither a text STL nor a binary one: %zu facets take %zu bytes, and it has %zu",
                          l->path, facets, binary_size, size);
    read_text(&s, file->data);
    return scene_finish(&s);
}

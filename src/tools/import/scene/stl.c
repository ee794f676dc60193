// STL. Assimp passes over a facet that is incomplete and a file that is cut short, so those are looked for first.
#include "tools/import/file.h"
#include "tools/import/formats.h"
#include "tools/import/heap.h"
#include "tools/import/scene/assimp.h"

#include <stdio.h>
#include <string.h>

enum { HEADER_BYTES = 84, FACET_BYTES = 50 };

// The words of a text facet, in order. NULL stands for a number, and "" for one of the normal's, which is not used.
static const char *const facet[] = {"facet",  "normal", "",   "",   "",       "outer",   "loop",
                                    "vertex", NULL,     NULL, NULL, "vertex", NULL,      NULL,
                                    NULL,     "vertex", NULL, NULL, NULL,     "endloop", "endfacet"};

// Writes the file again in lower case and with plain normals, as Assimp reads no other.
static bool copy_text(level *l, char *rest, FILE *plain) {
    size_t number = 0, at = 0;
    bool open = false;
    for (char *line; (line = text_next_line(&rest));) {
        number++;
        for (const char *word; (word = text_next_word(&line));) {
            const char *wanted = !open                                          ? "solid"
                                 : at == 0 && strcasecmp(word, "endsolid") == 0 ? "endsolid"
                                                                                : facet[at];
            double value;
            if (!wanted && !text_number(word, &value))
                return level_fail(l, "%s:%zu: expected a number, got \"%.40s\"", l->path, number, word);
            if (wanted && *wanted && strcasecmp(word, wanted) != 0)
                return level_fail(l, "%s:%zu: expected \"%s\", got \"%.40s\"", l->path, number, wanted, word);
            if (wanted != facet[at]) {
                const char *name = text_next_word(&line);
                (void)fprintf(plain, "%s %s\n", wanted, name ? name : "");
                open = !open;
                break;
            }
            (void)fprintf(plain, "%s ", !wanted ? word : *wanted ? wanted : "0");
            at = (at + 1) % (sizeof facet / sizeof *facet);
        }
    }
    return !open || level_fail(l, "%s:%zu: the file is cut short: \"endsolid\" is missing", l->path, number);
}

bool stl_read(level *l, blob *file) {
    size_t facets = file->size >= HEADER_BYTES ? bytes_integer(file->data + HEADER_BYTES - 4, 4, false) : 0;
    size_t size = file->size, binary_size = HEADER_BYTES + FACET_BYTES * facets;
    // A binary file may begin with "solid" too, and may be padded.
    if (facets > 0 && size >= binary_size && size < binary_size + FACET_BYTES)
        return assimp_read(l, (blob){file->data, binary_size}, "stl");
    if (!text_normalise(file) || strncasecmp(file->data + strspn(file->data, " \t\n"), "solid", 5) != 0)
        return level_fail(l, "%s: neither a text STL nor a binary one: %zu facets take %zu bytes, and it has %zu",
                          l->path, facets, binary_size, size);
    blob plain;
    FILE *stream = open_memstream(&plain.data, &plain.size);
    if (!stream)
        heap_exhausted();
    copy_text(l, file->data, stream);
    if (fclose(stream) != 0)
        heap_exhausted();
    free(file->data);
    *file = plain;
    return !l->failed && assimp_read(l, plain, "stl");
}

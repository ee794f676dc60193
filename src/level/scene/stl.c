// STL. Assimp passes over a facet that is incomplete and a file that is cut short, so those are looked for first.
#include "level/file.h"
#include "level/formats.h"
#include "level/heap.h"
#include "level/scene/assimp.h"

#include <ctype.h>
#include <string.h>

enum { HEADER_BYTES = 84, FACET_BYTES = 50 };

// Also puts the keywords in lower case, the only one that Assimp knows.
static bool check_text(level *l, char *text, char *copy) {
    size_t number = 0, corners = 0;
    bool open = false;
    char *rest = copy;
    for (char *line; (line = text_next_line(&rest));) {
        number++;
        for (const char *word; (word = text_next_word(&line));) {
            for (char *c = text + (word - copy); *c && !isspace((unsigned char)*c); c++)
                *c = (char)tolower((unsigned char)*c);
            if (strcasecmp(word, "solid") == 0 || strcasecmp(word, "endsolid") == 0) {
                open = strlen(word) == strlen("solid");
                break;
            }
            if (strcasecmp(word, "endfacet") == 0 && corners != 3)
                return level_fail(l, "%s:%zu: a facet has 3 vertices, and this has %zu", l->path, number, corners);
            if (strcasecmp(word, "facet") == 0)
                corners = 0;
            if (strcasecmp(word, "vertex") != 0)
                continue;
            corners++;
            double value;
            for (int i = 0; i < 3; i++)
                if (!(word = text_next_word(&line)) || !text_number(word, &value))
                    return level_fail(l, "%s:%zu: expected a number, got \"%.40s\"", l->path, number, word ? word : "");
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
    char *copy = heap_copy(file->data, file->size + 1);
    bool sound = check_text(l, file->data, copy);
    free(copy);
    size_t indent = strspn(file->data, " \t\n");
    return sound && assimp_read(l, (blob){file->data + indent, file->size - indent}, "stl");
}

#include "tools/import/tiled/document.h"

#include "tools/import/file.h"

#include <string.h>

json_t *document_parse(level *l, const char *path, blob *file, const char *kind) {
    if (!file_as_text(l, path, file))
        return NULL;
    bool xml = file->data[strspn(file->data, " \t\n")] == '<';
    json_t *root = xml ? document_from_xml(l, path, *file) : file_as_json(l, path, *file);
    const char *type = json_string_value(json_object_get(root, "type"));
    // Old JSON files do not say what they are.
    if (type ? strcmp(type, kind) == 0 : json_object_get(root, "tilewidth") != NULL)
        return root;
    level_fail(l, "%s: expected a Tiled %s, and this is %s%.40s", path, kind, type ? "a " : "something else",
               type ? type : "");
    json_decref(root);
    return NULL;
}

// Tiled's files as one kind of tree. XML is brought into the layout of Tiled's JSON, with attributes left as text,
// so that all that follows is written once.
#pragma once

#include "tools/import/map/element.h"

// The tree of a map, tileset or template (the `kind`), in XML or JSON; NULL after a failure.
json_t *document_parse(level *l, const char *path, blob *file, const char *kind);
json_t *document_from_xml(level *l, const char *path, blob text);

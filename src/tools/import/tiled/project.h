// Custom properties as Tiled resolves them. A map stores only the values that differ from a class's defaults, and the
// classes are in the project file.
#pragma once

#include "tools/import/map/element.h"

// Start with the level alone. The file is looked for when the first class is met.
typedef struct {
    level *level;
    json_t *classes; // The defaults, by use and name.
} tiled_project;

void project_close(tiled_project *project);

// These give what property.h takes, and it lives as long as the element.

// `use` is "layer" or "tile".
json_t *project_properties(tiled_project *project, element e, const char *use);
// An object's own, over its template's, over its class's. Its tile's values replace those of the class.
json_t *project_object_properties(tiled_project *project, element object, element template, element tile);

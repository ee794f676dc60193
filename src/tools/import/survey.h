// The counts and bounds of an exported world, for the summary.
#pragma once

#include "engine/geom/vec.h"
#include "tools/archive/archive.h"

typedef struct {
    size_t bodies, shapes, triangles;
    bounds extent; // Zeros for a world without bodies.
} survey;

survey survey_archive(const archive *a);

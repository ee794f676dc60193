// The counts and bounds of an exported world, for the summary.
#pragma once

#include "clients/c/file_format.h"
#include "engine/geom/vec.h"

typedef struct {
    size_t bodies, shapes, triangles;
    bounds extent; // Zeros for a world without bodies.
} survey;

survey survey_archive(const world_file *a);

// A tour of the server: a picture, a sweep, a rewound shot and the query rate.
#pragma once

#include "clients/c/collided.h"

// Prints the tour, in the world "demo" on the server at `address`. `level` is a file, or NULL for a built-in arena;
// `colors` is auto, always or never.
bool demo_run(const char *address, const char *level, const char *colors, collided_error *error);

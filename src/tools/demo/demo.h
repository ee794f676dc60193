// A tour of the server: a picture, a sweep, a rewound shot and the query rate.
#pragma once

#include "tools/remote/remote.h"

// Prints the tour, in the world "demo" on the server at `address`. `level` is as for scene_load;
// `colors` is auto, always or never.
bool demo_run(const char *address, const flag_list *level, const char *colors, collided_error *error);

// A match between two teams of bots, for the viewer to show.
#pragma once

#include "tools/remote/remote.h"

// Plays in the world "demo" on the server at `address`, in real time, until SIGINT or SIGTERM. `level` is a file, or
// NULL for a built-in arena. Once the match is on, it prints where the viewer is: at `http_address`.
bool match_run(const char *address, const char *http_address, const flag_list *level, collided_error *error);

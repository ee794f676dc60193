// Plays copies of a recording against a server, each in worlds of its own.
//
// A copy sends the steps in the file's order, each when it is due. One world's requests share a connection, which
// keeps their order without waiting for replies. Only a create is waited for: what follows needs its epoch, and must
// not change its source before that is copied.
#pragma once

#include "tools/load/tally.h"
#include "tools/load/target.h"
#include "tools/replay/script.h"

typedef struct {
    load_target target;
    int64_t copies;
    double speed; // 0 for as fast as the server answers.
    double budget_ms;
} replay_plan;

// The caller frees the figures. NULL if it could not start.
tally *replay_run(const script *s, const replay_plan *plan, collided_error *error);

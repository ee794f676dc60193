// A world built aside and then swapped in, so that its name never holds half a level.
//
// stage_open makes a scratch world, which the caller fills by its name. stage_publish copies it to the target in
// one step. stage_close drops it; if this program dies first, its ttl does.
#pragma once

#include "tools/import/upload.h"

typedef struct {
    const char *world;
    bool replace;
    int dim;
    // Where these are zero, a world that is replaced passes on its own.
    double tolerance;
    int64_t history;
    bool durable;
} stage_target;

typedef struct {
    op_sink sink; // To the scratch world, with the server's limits.
    collided_client *client;
    stage_target target;
    char name[32];
    bool created;
    remote_reply reply;
} stage;

// Call stage_close whatever this returns. From here on Ctrl-C makes the next call fail instead of ending the program.
bool stage_open(stage *s, collided_client *client, stage_target target, collided_error *error);
bool stage_publish(stage *s, collided_error *error);
void stage_close(stage *s);

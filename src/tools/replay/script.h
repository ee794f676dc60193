// A recording, checked and indexed: the steps that a replay takes.
#pragma once

#include "tools/remote/remote.h"
#include "tools/replay/exchange.h"

#define NO_WORLD UINT32_MAX

typedef struct {
    recording_entry entry;
    uint64_t number;        // Among the file's entries, from 1.
    uint32_t world, source; // Names are numbered from 0. `source` is a create's `from`, or NO_WORLD.
    call_kind call;
} script_step;

typedef struct {
    script_step *steps;
    size_t count, opening_count; // The first steps rebuild the worlds that the server started with.
    size_t world_count;
    int64_t start, end; // The times of the traffic.
    bool durable;       // Some world is.
    uint64_t skipped;   // Requests to worlds whose beginning the recording lacks.
    char ending[256];   // How it ends, unless that was an orderly stop.

    char *bytes;
    size_t size;
    bool mapped;
    packer storage;
} script;

// A file that is cut short is read up to the cut. Close the script also after a failure.
bool script_open(script *s, const char *path, collided_error *error);
void script_close(script *s);

// What a local engine is made of.
#pragma once

#include "engine/base/random.h"
#include "engine/batch/batch.h"
#include "engine/library/collided_engine.h"

typedef struct {
    world_info info;
    world *world;
} local_world;

struct collided_engine {
    batch_host host;
    workspace *workspace;
    protocol_limits limits;
    rng random;

    local_world **worlds; // In byte order of their names.
    size_t world_count, world_capacity;

    // Of the running call.
    arena memory;
    failure failure;
    decoder decoder;
    record params;
    batch batch;
    buffer reply;

    uint64_t requests[METHODS], rows[OP_KINDS], errors[ERROR_CODES]; // For `status`.
};

// Runs the method on `e->params`. It packs the result or sets `e->failure`.
void engine_run_method(collided_engine *e, method m);

// The index of the first world whose name is not below this one.
size_t engine_world_index(const collided_engine *e, text name);
// NULL for an unknown name.
local_world *engine_find_world(const collided_engine *e, text name);
// Takes over the world, also when memory runs out and it returns NULL. One that had the name is destroyed.
local_world *engine_install_world(collided_engine *e, world *w, const world_info *info);
void engine_drop_world(collided_engine *e, size_t index);

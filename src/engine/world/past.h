// Carries a world's commits over to another world that has the same present and no commits.
//
// The past is told as writes: first those that lead from the present back to the oldest commit, then each commit and
// the writes that follow it, up to the present again. They give each body's pose in the world, and take no descendants
// along.
#pragma once

#include "engine/world/world.h"

typedef struct {
    // `old` is NULL for a body that appears, and `new` for one that goes. A body that jumped goes and appears.
    void (*change)(void *context, const body_spec *old, const body_spec *new);
    void (*commit)(void *context, int64_t tick);
    void *context;
} past_visitor;

// The world must have no open transaction. False if memory ran out.
bool world_visit_past(const world *w, const past_visitor *visitor);

// Makes those writes, and world_commit the commits. Together they are one transaction. Each returns false if memory ran
// out.
typedef struct {
    world *world, *present;
} past_builder;

bool past_begin(past_builder *b, world *w);
bool past_put(past_builder *b, const body_spec *spec);
bool past_remove(past_builder *b, uint64_t id);
// Keeps the transaction if it is `whole` and there is memory to, and returns whether it did.
bool past_end(past_builder *b, bool whole);

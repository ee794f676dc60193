// The world's brute-force twin: bodies in an array, a full copy for each commit, and every piece tested in turn.
#pragma once

#include "engine/world/query.h"

enum { MODEL_BODIES = 600, MODEL_COMMITS = 48, MODEL_HITS = 1 << 15 };

typedef struct {
    bool present;
    bool jumped;    // Removed or teleported since the commit before.
    body_spec spec; // Without a shape if it is `value`.
    shape value;
} model_body;

// Body n is at n - 1.
typedef struct {
    int64_t tick;
    model_body bodies[MODEL_BODIES];
} model_state;

typedef struct {
    world_settings settings;
    model_state now;
    model_state *commits[MODEL_COMMITS];
    int commit_count;
} model;

static inline const shape *model_shape(const model_body *b) {
    return b->spec.shape ? b->spec.shape : &b->value;
}

void model_commit(model *m, int64_t tick);
void model_drop_commits(model *m, int keep);
bool model_clamp(const model *m, double *at);
// `at` is NULL for the present.
model_body model_get(const model *m, uint64_t id, const double *at);
// All of a row's hits in order, whatever its mode and limit.
size_t model_query(const model *m, query_kind kind, const query *row, hit *hits);

// model_parents.c

parent_check model_check_parent(const model *m, uint64_t id, uint64_t parent);
// Marks the body and its descendants as teleported, or as removed.
void model_jump(model *m, uint64_t id, bool removed);
// Gives the body a parent, or none, and leaves it where it is in the world.
void model_reparent(model *m, uint64_t id, uint64_t parent);
// Works out every child's pose in the world and holds the world's against it. Where they agree but for rounding, the
// model takes the world's bits, so that queries can be compared exactly. Gives the difference, or NULL.
const char *model_follow(model *m, const world *w);

// A world: bodies, named shapes and committed ticks. It has no lock, clock or I/O.
//
// Writes come in transactions. The first write opens one; world_keep ends it, and world_undo takes all of it back.
// Neither can fail. A write that returns false ran out of memory, and the caller must then call world_undo.
// Between a write and a query, call world_settle. Any number of threads may use a const world at once.
//
// Input is already checked: numbers are finite and within the coordinate limit, ids are not 0, and z is 0 in 2D.
#pragma once

#include "engine/base/text.h"
#include "engine/tree/simd.h"
#include "engine/world/shape.h"

typedef struct world world;

typedef struct {
    int dim;
    double tolerance;
    uint32_t history;
    simd_level simd;
    uint64_t seed; // Keys the id tables against chosen collisions. No answer depends on it.
} world_settings;

// NULL if memory ran out.
world *world_create(const world_settings *settings);
// A world with the source's bodies and named shapes, and no ticks. They share memory, but neither sees the other's
// later changes. It rearranges the source, which must have no open transaction, so treat it as a write. It takes
// amortised time in proportion to the writes since the source was last copied, times a logarithm.
// `settings->dim` is the source's.
world *world_copy(world *source, const world_settings *settings);
void world_destroy(world *w);

const world_settings *world_settings_of(const world *w);
size_t world_body_count(const world *w);
// How many bodies have a parent, which bounds how many one row of a write can take along.
size_t world_child_count(const world *w);
// How many times a body has followed its parent in the open transaction.
size_t world_follow_count(const world *w);

// Writes

// Where a child stands in its parent's frame. The parent's scale does not apply.
typedef struct {
    vec position;
    rotation rotation;
} local_pose;

typedef struct {
    uint64_t id, owner;
    const shape *shape;
    pose pose; // In the world. Of a child's, world_put reads only the scale, and works out the rest from `local`.
    uint32_t layers;
    uint16_t material;
    vec one_way; // As given; zero for none.
    double one_way_margin;
    uint64_t parent;  // 0 for none.
    local_pose local; // Only with a parent.
    text label;       // Up to MAX_LABEL_BYTES.
} body_spec;

#define MAX_LABEL_BYTES 256

// The position and rotation as the protocol gives them: in the parent's frame if there is one, and else in the world.
static inline local_pose spec_given_pose(const body_spec *spec) {
    return spec->parent ? spec->local : (local_pose){spec->pose.position, spec->pose.rotation};
}

// The most bodies from a root down to a descendant, both counted.
#define MAX_CHAIN 16

typedef enum { PARENT_OK, PARENT_UNKNOWN, PARENT_CYCLE, PARENT_CHAIN_TOO_LONG } parent_check;

// Whether the body, which need not exist yet, may take this parent now. Ask before each write that gives one.
parent_check world_check_parent(const world *w, uint64_t id, uint64_t parent);

// Optional: says that so many puts follow, so that room is made once.
bool world_expect(world *w, size_t puts);
// A body that is replaced keeps its children. Here and in world_set, descendants follow at once, and `teleport` holds
// for them too. A child's pose in the world depends only on its parent's and on `local`, bit for bit.
bool world_put(world *w, const body_spec *spec, bool teleport);

// One value a row in each array. NULL leaves that property as it is.
typedef struct {
    size_t count;
    const uint64_t *id;
    const vec *position;      // For a child, in the frame of the parent that it has after the row,
    const rotation *rotation; // and so is this.
    const uint32_t *layers;
    const shape *const *shape;
    const uint8_t *teleport;
    const uint64_t *parent; // A position or rotation that is not given with it stays as it is in the world.
    const uint64_t *owner;
    const double *scale, *one_way_margin;
    const vec *one_way;
    const uint16_t *material;
    const text *label;
    size_t following; // Optional: how many more rows the next calls will bring.
} body_changes;

// Appends the ids that name no body to `missing`, which has room for every row, and adds to `missing_count`.
bool world_set(world *w, const body_changes *rows, uint64_t *missing, size_t *missing_count);
// Removes its descendants too.
bool world_remove(world *w, uint64_t id, bool *found);
bool world_define(world *w, const char *name, size_t name_size, const shape *s);
// An unknown name changes nothing.
bool world_undefine(world *w, const char *name, size_t name_size);
// `tick` is above the latest one. With a history of 0, only the tick's number is kept.
bool world_commit(world *w, int64_t tick);
// Roughly how many nanoseconds that would take now.
size_t world_commit_time(const world *w);
// For a world read back from storage, which has no commits: sets the number that the next tick must be above.
void world_restore_tick(world *w, int64_t tick);

// Brings the trees up to date with the writes so far. Next to free if there were none. False if memory ran out.
bool world_settle(world *w);
// Roughly how many nanoseconds world_settle and world_keep may take next: a small write can bring on a rebuild.
size_t world_settle_time(const world *w);
// The world must be settled.
void world_keep(world *w);
void world_undo(world *w);

// What the open transaction has touched, for storing it: each call gives a body's id, or else a shape's name.
// Either may come more than once. Read what they are now with world_get and world_shape.
// `reshaped` is false where that touch changed at most the given pose and the layers. A body that only followed its
// parent is left out.
typedef void world_change_visitor(void *context, uint64_t id, bool reshaped, const char *name, size_t name_size);
void world_visit_changes(const world *w, world_change_visitor *visit, void *context);

// Reading back. Shapes and labels are borrowed, until the world's next write.

// `spec.shape` may point at `storage`, so do not copy a view.
typedef struct {
    body_spec spec;
    shape storage;
} body_view;

bool world_get(const world *w, uint64_t id, body_view *out);
// `at` has been through world_clamp_time.
bool world_get_at(const world *w, uint64_t id, double at, body_view *out);
// In the world. False if there is no such body.
bool world_position_of(const world *w, uint64_t id, vec *out);
// 0 if the body has none, or does not exist.
uint64_t world_parent_of(const world *w, uint64_t id);
// Where a child of this body, which exists, would stand in the world.
pose world_child_pose(const world *w, uint64_t parent, const local_pose *local, double scale);
// Whether `id` is `root` or one of its descendants. False for an id of 0.
bool world_in_subtree(const world *w, uint64_t id, uint64_t root);
// Steps through the descendants of `root`, each after its parent but otherwise in no fixed order: start with `root`
// for `id`. 0 at the end.
uint64_t world_next_descendant(const world *w, uint64_t root, uint64_t id);
// The lowest `limit` ids above `after`, in order. The first call on a large world sorts its ids.
size_t world_scan(const world *w, uint64_t after, uint64_t *ids, size_t limit, bool *more);
// Every body, in no order. The visitor returns false to stop.
void world_visit_bodies(const world *w, bool (*visit)(void *context, const body_spec *spec), void *context);
// Every body that was removed since the oldest kept commit, and some that were not. Ids may repeat.
void world_visit_departed(const world *w, void (*visit)(void *context, uint64_t id), void *context);

// NULL for an unknown name.
const shape *world_shape(const world *w, const char *name, size_t name_size);
// Whether a body's shape was given by a name that means such a shape now.
bool shape_goes_by_name(const shape *s, const world *w);
// The named shape that follows `name` in byte order, or the first for a NULL name. NULL at the end.
const shape *world_shape_after(const world *w, const char *name, size_t name_size);

// False if nothing was committed yet.
bool world_latest_tick(const world *w, int64_t *tick);
// Clamps a time to the kept commits. False if none is kept.
bool world_clamp_time(const world *w, double *at);

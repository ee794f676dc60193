// Parents and children.
//
// Every body is stored with its pose in the world, so queries and the history know nothing of parents. A write to a
// parent rewrites its descendants' poses, each from its parent's and its own local pose.
//
// A parent's children form a doubly linked list, by id, whose links are part of the bodies. So they are undone, shared
// with copies and freed like any other property, and adding or removing a child touches at most two other bodies.
//
// The functions that take a slot want an open body, and return false if memory ran out.
#pragma once

#include "engine/world/edit.h"

// NULL if there is none.
static inline const body *find_body(const world *w, uint64_t id) {
    uint32_t slot;
    const tier *holder = tier_find(w->top, id, &slot);
    return holder ? holder->bodies + slot : NULL;
}

static inline body_links links_of(const world *w, uint64_t id) {
    const body *b = find_body(w, id);
    return b ? body_links_of(b) : (body_links){0};
}

// Stores a body that has, or had, a parent or children. The slot is NO_SLOT for a new one.
bool hierarchy_store(world *w, uint32_t slot, const body_spec *spec, change_scope scope, bool teleport);
// Brings the descendants to where the body now has them. `turned` is false if its rotation is as it was.
bool hierarchy_follow(world *w, uint32_t slot, bool turned, bool teleport);
// Removes the body and its descendants.
bool hierarchy_remove(world *w, uint32_t slot);

// Where a child of this body stands in the world.
pose hierarchy_world_pose(const body *parent, const local_pose *local, double scale, int dim);
// A pose in the world, as seen from a body.
local_pose hierarchy_local_pose(const world *w, uint64_t parent, const pose *in_world);

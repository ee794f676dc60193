// A world's named shapes, in byte order. A set is immutable and a change makes a new one that shares most of its
// nodes (a treap with path copying), so copying a world and undoing a write each only keep a pointer.
#pragma once

#include "engine/world/shape.h"

// NULL is the empty set.
typedef struct names names;

names *names_retain(names *set);
void names_release(names *set);

// The set with `named` under its name, or without the name if `named` is NULL. `priority` is random.
// False if memory ran out.
bool names_change(names *set, const char *name, size_t size, const shape *named, uint64_t priority, names **out);

const shape *names_find(const names *set, const char *name, size_t size);
// The first for a NULL name.
const shape *names_after(const names *set, const char *name, size_t size);

// Visits the shapes of `to` that `from` lacks, in order, and then the shapes of `from` whose names `to` lacks. It skips
// the nodes that the sets share, so its time follows the changes that led from one to the other.
void names_visit_changes(const names *from, const names *to, void (*visit)(void *context, const shape *named),
                         void *context);

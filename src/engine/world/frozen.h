// What a world shares with its copies. A frozen tier is an immutable, reference-counted state of a world: its bodies
// and named shapes, held as changes to the frozen tier below. NULL stands for the empty world.
#pragma once

#include "engine/world/world.h"

typedef struct tier tier;

// Both ignore NULL.
tier *tier_retain(tier *t);
void tier_release(tier *t);
// As retain_if_alive. It also fails for a tier that its last user is taking back to write to.
bool tier_retain_if_alive(tier *t);

// The host's, for what it knows about the content. A tier that has one stays frozen for as long as that costs little.
const attachment_slot *tier_attachment(const tier *t);
tier *tier_below(const tier *t);

// The bodies that may differ from the tier below, in order. Free `*ids` with memory_free. False if memory ran out.
bool tier_changed_ids(const tier *t, uint64_t **ids, size_t *count);
// The names that may differ from the tier below: those that it has, in byte order, then those that it lacks, likewise.
void tier_visit_changed_names(const tier *t, void (*visit)(void *context, const shape *named), void *context);

// Gives a reference to the world's present state. Like world_copy, it is a write. False if memory ran out.
bool world_freeze(world *w, tier **out);
// Whether the world's present state is a frozen tier already, which `out` then borrows.
bool world_is_frozen(const world *w, tier **out);
// For what a reader has worked out about the world's present state. NULL while a transaction is open.
const attachment_slot *world_attachment(const world *w);
// About how many bytes of shapes the world's writes have let go of, ever. A frozen state may still hold those.
uint64_t world_released_bytes(const world *w);
// A world in a frozen state, with no ticks. NULL if memory ran out.
world *world_over(tier *frozen, const world_settings *settings);
// Ends a world, and returns what was written to it as one tier, directly over the one that the world is on.
tier *world_into_tier(world *w);

// Making a world's top tier immutable, keeping the stack below it shallow, and merging what is no longer shared.
#include "engine/world/frozen.h"

#include <assert.h>

#include "engine/base/memory.h"
#include "engine/world/id_order.h"
#include "engine/world/state.h"

enum {
    // Tiers this small together are always merged: a walk of one more tree costs a query more than their copy costs.
    TINY_STACK = 32,
    // A tier that is this many times larger than the rest of a merge is left out of it. So each merge grows a body's
    // tier by a quarter at least, a body is copied O(log n) times, and a stack stays about log4(n) deep.
    DOMINANCE = 4,
    // Under this many bodies of its own, a world gains too little from one tier to give up a level that the host knows.
    LARGE_TOP = 4096,
};

bool tier_retain_if_alive(tier *t) {
    return retain_if_alive(&t->references);
}

const attachment_slot *tier_attachment(const tier *t) {
    return &t->attachment;
}

tier *tier_below(const tier *t) {
    return t->below;
}

static names *names_of(const tier *frozen) {
    return frozen ? frozen->names : NULL;
}

bool tier_changed_ids(const tier *t, uint64_t **ids, size_t *count) {
    if (!(*ids = memory_alloc((t->slots.count + t->hidden.count) * sizeof **ids)))
        return false;
    *count = id_map_list(&t->slots, *ids);
    for (size_t i = 0; i < t->hidden.capacity; i++) {
        uint64_t id = t->hidden.entries[i].id;
        if (id && id_map_get(&t->slots, id) == ID_ABSENT)
            (*ids)[(*count)++] = id;
    }
    if (sort_ids(*ids, *count))
        return true;
    memory_free(*ids);
    *ids = NULL;
    return false;
}

void tier_visit_changed_names(const tier *t, void (*visit)(void *context, const shape *named), void *context) {
    names_visit_changes(names_of(t->below), t->names, visit, context);
}

static void count_name(void *count, const shape *named) {
    (void)named;
    ++*(size_t *)count;
}

// Completes a tier that is about to be shared.
static void seal(tier *t, names *set, tier_totals totals) {
    t->names = names_retain(set);
    t->totals = totals;
    t->weight = t->slots.count + t->hidden.count;
    tier_visit_changed_names(t, count_name, &t->weight);
}

static void seal_top(world *w) {
    assert(!w->undo.count);
    attachment_drop(&w->top->world_attachment);
    seal(w->top, w->names, (tier_totals){w->body_count, w->child_count, w->history.number});
}

// The lowest tier that is worth merging with all those above it.
static const tier *lowest_to_merge(const tier *stack) {
    const tier *lowest = stack;
    size_t total = 0, largest = 0;
    for (const tier *t = stack; t; t = t->below) {
        total += t->weight;
        largest = t->weight > largest ? t->weight : largest;
        if (total <= TINY_STACK || largest <= DOMINANCE * (total - largest))
            lowest = t;
    }
    return lowest;
}

static bool absorb_from(tier *target, const tier *lowest, const tier *t) { // NOLINT(misc-no-recursion)
    return (t == lowest || absorb_from(target, lowest, t->below)) && tier_absorb(target, t);
}

// Gives a shallower stack that shows the same, borrowed from `stack`, which remembers it: however many worlds stand on
// one stack, it is merged once. NULL if memory ran out.
static tier *shallow(tier *stack) {
    const tier *lowest = lowest_to_merge(stack);
    tier *known = lowest == stack ? stack : atomic_load(&stack->merged);
    if (known)
        return known;
    tier *merged = tier_create(lowest->below, stack->dim, stack->slots.seed);
    if (merged && absorb_from(merged, lowest, stack)) {
        seal(merged, stack->names, stack->totals);
        if (atomic_compare_exchange_strong(&stack->merged, &known, merged))
            return merged;
    }
    tier_release(merged);
    return known;
}

bool world_is_frozen(const world *w, tier **out) {
    *out = w->top->below;
    return !w->top->slots.count && !w->top->hidden.count && w->names == names_of(*out);
}

// Only tiers that were frozen before are merged. A merge that took in the top too could not be shared with the other
// worlds on that stack, and each would pay for it again.
static bool freeze_top(world *w) {
    tier *top = w->top, *old = top->below, *below = old ? shallow(old) : NULL;
    tier *fresh = below || !old ? tier_create(top, top->dim, w->settings.seed) : NULL;
    if (!fresh)
        return false;
    top->below = tier_retain(below);
    tier_release(old);
    seal_top(w);
    tier_release(top);
    w->top = fresh;
    return true;
}

bool world_freeze(world *w, tier **out) {
    tier *frozen;
    bool good = world_is_frozen(w, &frozen) || freeze_top(w);
    *out = good ? tier_retain(w->top->below) : NULL;
    return good;
}

tier *world_into_tier(world *w) {
    seal_top(w);
    tier *frozen = tier_retain(w->top);
    world_destroy(w);
    return frozen;
}

// A tier that the host knows may be wanted again, by the next match on that level or the next snapshot. It is given up
// when a quarter of its bodies are hidden, when the world is much larger, or when it adds little to the tier below.
static bool worth_thawing(const tier *below, const tier *top) {
    size_t dead = top->hidden.count + (size_t)(top->released_bytes - below->released_bytes) / sizeof(body);
    return !attachment_get(&below->attachment) || 4 * dead >= below->weight ||
           top->slots.count >= below->slots.count + LARGE_TOP || (below->below && below->weight <= TINY_STACK);
}

void world_thaw(world *w) {
    for (tier *below; (below = w->top->below);) {
        // With no reference left, the host's table cannot hand the tier out while its attachment is taken away.
        unsigned only_ours = 1;
        if (atomic_load_explicit(&below->references, memory_order_relaxed) != 1 || !worth_thawing(below, w->top) ||
            !atomic_compare_exchange_strong(&below->references, &only_ours, 0))
            return;
        attachment_drop(&below->attachment);
        atomic_store(&below->references, 1);
        if (!tier_absorb(below, w->top))
            return;
        tier_release(atomic_exchange(&below->merged, NULL));
        names_release(below->names);
        below->names = NULL;
        tier_retain(below);
        tier_release(w->top);
        w->top = below;
    }
}

#include "engine/world/past.h"

#include <stdlib.h>

#include "engine/world/edit.h"

// A state in which a body appeared, or to which it jumped.
typedef struct {
    uint64_t since;
    const body *state;
} arrival;

typedef struct {
    const world *world;
    const past_visitor *visitor;
    uint64_t oldest_phase;
    arrival *arrivals; // After the oldest commit, in order of time.
    size_t arrival_count, arrival_capacity;
    id_map rewound; // The bodies that have been led back to the oldest commit.
} past_walk;

static bool note_if_arrival(past_walk *walk, const body *state, uint64_t since) {
    if (since % 2 || since <= walk->oldest_phase)
        return true;
    if (!memory_reserve(&walk->arrivals, &walk->arrival_capacity, walk->arrival_count + 1, sizeof(arrival)))
        return false;
    walk->arrivals[walk->arrival_count++] = (arrival){since, state};
    return true;
}

static int compare_arrivals(const void *left, const void *right) {
    const arrival *a = left, *b = right;
    return (a->since > b->since) - (a->since < b->since);
}

// Such a state is either still the body's, or among the retired.
static bool find_arrivals(past_walk *walk) {
    const world *w = walk->world;
    for (const tier *t = w->top; t; t = t->below)
        for (uint32_t slot = 0; slot < t->used; slot++)
            if (t->states[slot].since > walk->oldest_phase && t->bodies[slot].id &&
                !tier_hides(w->top, t, t->bodies[slot].id) &&
                !note_if_arrival(walk, t->bodies + slot, t->states[slot].since))
                return false;
    for (const retiree *r = w->history.retired.first; r; r = r->next)
        if (!note_if_arrival(walk, &r->body, r->since))
            return false;
    if (walk->arrival_count)
        qsort(walk->arrivals, walk->arrival_count, sizeof(arrival), compare_arrivals);
    return true;
}

static bool rewind_body(past_walk *walk, uint64_t id) {
    if (id_map_get(&walk->rewound, id) != ID_ABSENT)
        return true;
    if (!id_map_reserve(&walk->rewound, 1))
        return false;
    id_map_put(&walk->rewound, id, 0);
    body_view now, then;
    bool is = world_get(walk->world, id, &now);
    bool was = world_get_at(walk->world, id, (double)walk->world->history.kept[0]->tick, &then);
    if (is || was)
        walk->visitor->change(walk->visitor->context, is ? &now.spec : NULL, was ? &then.spec : NULL);
    return true;
}

static bool rewind_all(past_walk *walk) {
    const history *h = &walk->world->history;
    bool good = true;
    for (size_t i = 1; i < h->count; i++)
        for (uint32_t k = 0; good && k < h->kept[i]->count; k++)
            good = rewind_body(walk, h->kept[i]->after[k].id);
    for (size_t k = 0; good && k < h->pending_count; k++)
        good = rewind_body(walk, h->pending[k].before->id);
    for (size_t k = 0; good && k < walk->arrival_count; k++)
        good = rewind_body(walk, walk->arrivals[k].state->id);
    return good;
}

static void tell(const past_walk *walk, const body *before, const body *after) {
    body_view old, new;
    if (before)
        body_describe(before, &old);
    if (after)
        body_describe(after, &new);
    walk->visitor->change(walk->visitor->context, before ? &old.spec : NULL, after ? &new.spec : NULL);
}

// The changes on the way to a commit, or since the latest for NULL.
static void tell_changes(const past_walk *walk, const commit *c) {
    const world *w = walk->world;
    const change *changes = c ? c->changes : w->history.pending;
    for (size_t k = 0; k < (c ? c->count : w->history.pending_count); k++) {
        const body *after = NULL;
        uint32_t slot;
        if (!changes[k].holds && c) {
            after = c->after + k;
        } else if (!changes[k].holds) {
            const tier *holder = tier_find(w->top, changes[k].before->id, &slot);
            after = holder->bodies + slot;
        }
        tell(walk, changes[k].before, after);
    }
}

bool world_visit_past(const world *w, const past_visitor *visitor) {
    const history *h = &w->history;
    assert(!w->undo.count);
    if (!h->count)
        return true;
    past_walk walk = {w, visitor, 2 * (h->number + 1 - h->count), .rewound.seed = w->settings.seed};
    bool good = find_arrivals(&walk) && rewind_all(&walk);
    for (size_t i = 1, next = 0; good && i <= h->count; i++) {
        visitor->commit(visitor->context, h->kept[i - 1]->tick);
        tell_changes(&walk, i < h->count ? h->kept[i] : NULL);
        for (; next < walk.arrival_count && walk.arrivals[next].since == walk.oldest_phase + 2 * i; next++)
            tell(&walk, NULL, walk.arrivals[next].state);
    }
    id_map_clear(&walk.rewound);
    memory_free(walk.arrivals);
    return good;
}

bool past_begin(past_builder *b, world *w) {
    assert(!w->history.count);
    *b = (past_builder){w, world_copy(w, &w->settings)};
    w->history.ticked = false;
    return b->present;
}

// Of a past state's links only the parent is ever read. The state that the writes end in needs them all, and has the
// present parent.
static body_links links_for(const past_builder *b, const body_spec *spec) {
    uint32_t slot;
    const tier *holder = tier_find(b->present->top, spec->id, &slot);
    body_links present = holder ? body_links_of(holder->bodies + slot) : (body_links){.parent = 0};
    return present.parent == spec->parent ? present : (body_links){.parent = spec->parent};
}

bool past_put(past_builder *b, const body_spec *spec) {
    body_links links = links_for(b, spec);
    uint32_t slot;
    return open_body(b->world, spec->id, false, &slot) && store_body(b->world, &slot, spec, &links, CHANGED_ANYTHING);
}

bool past_remove(past_builder *b, uint64_t id) {
    uint32_t slot;
    if (!open_body(b->world, id, true, &slot))
        return false;
    if (slot != NO_SLOT)
        remove_body(b->world, slot);
    return true;
}

bool past_end(past_builder *b, bool whole) {
    world_destroy(b->present);
    whole = whole && world_settle(b->world);
    if (whole)
        world_keep(b->world);
    else
        world_undo(b->world);
    return whole;
}

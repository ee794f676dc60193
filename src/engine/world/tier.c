#include "engine/world/tier.h"

#include "engine/base/memory.h"
#include "engine/world/placement.h"

tier *tier_create(tier *below, int dim, uint64_t seed) {
    tier *t = memory_alloc(sizeof *t);
    if (t)
        *t = (tier){.references = 1,
                    .dim = dim,
                    .below = tier_retain(below),
                    .slots.seed = seed,
                    .hidden.seed = seed,
                    .trees = {{.dim = dim}, {.dim = dim}},
                    .released_bytes = below ? below->released_bytes : 0,
                    .writes_to_review = LEAST_WRITES_TO_REVIEW};
    return t;
}

tier *tier_retain(tier *t) {
    if (t)
        atomic_fetch_add_explicit(&t->references, 1, memory_order_relaxed);
    return t;
}

void tier_release(tier *t) {
    if (!t || atomic_fetch_sub_explicit(&t->references, 1, memory_order_acq_rel) != 1)
        return;
    attachment_drop(&t->attachment);
    attachment_drop(&t->world_attachment);
    tier_release(t->merged);
    names_release(t->names);
    for (uint32_t slot = 0; slot < t->used; slot++)
        body_release(t->bodies + slot);
    id_map_clear(&t->slots);
    id_map_clear(&t->hidden);
    tree_clear(t->trees + HOME_STILL);
    tree_clear(t->trees + HOME_LIVE);
    memory_free(t->bodies);
    memory_free(t->states);
    memory_free(t->queue);
    tier_release(t->below);
    memory_free(t);
}

bool tier_reserve(tier *t, size_t more) {
    size_t needed = t->used - t->free_count + more, state_capacity = t->capacity;
    if (needed > t->capacity &&
        !(needed <= TREE_MAX_ITEMS && memory_reserve(&t->states, &state_capacity, needed, sizeof *t->states) &&
          memory_reserve_aligned(&t->bodies, &t->capacity, needed, sizeof *t->bodies)))
        return false;
    return id_map_reserve(&t->slots, more);
}

uint32_t tier_occupy(tier *t, const body *b, uint64_t since, uint32_t change) {
    uint32_t slot;
    if (t->free_count) {
        slot = t->free_slot;
        t->free_slot = t->states[slot].change;
        t->free_count--;
    } else {
        slot = t->used++;
    }
    t->bodies[slot] = *b;
    t->states[slot] = (slot_state){.since = since, .change = change, .home = HOME_NONE};
    return slot;
}

void tier_vacate(tier *t, uint32_t slot) {
    if (t->states[slot].home != HOME_NONE)
        tree_remove(t->trees + t->states[slot].home, slot);
    body_release(t->bodies + slot);
    t->bodies[slot] = (body){0};
    t->states[slot] = (slot_state){.change = t->free_slot, .home = HOME_NONE};
    t->free_slot = slot;
    t->free_count++;
}

const tier *tier_find(const tier *top, uint64_t id, uint32_t *slot) {
    for (const tier *t = top; t; t = t->below) {
        if ((*slot = id_map_get(&t->slots, id)) != NO_SLOT)
            return t;
        if (id_map_get(&t->hidden, id) != ID_ABSENT)
            break;
    }
    return NULL;
}

// Copies the bodies that have this home into slots, which it lists, and into that tree.
static bool copy_bodies(tier *target, const tier *upper, body_home home, uint32_t *slots, size_t *count) {
    size_t first = *count;
    for (uint32_t slot = 0; slot < upper->used; slot++) {
        const slot_state *state = upper->states + slot;
        if (state->home != home)
            continue;
        body_retain(upper->bodies + slot);
        slots[*count] = tier_occupy(target, upper->bodies + slot, state->since, state->change);
        target->states[slots[(*count)++]].active = state->active;
    }
    return tier_house(target, slots + first, *count - first, home);
}

static void hide(tier *t, uint64_t id) {
    uint32_t slot = id_map_get(&t->slots, id);
    if (slot == NO_SLOT) {
        id_map_put(&t->hidden, id, 0);
    } else {
        id_map_erase(&t->slots, id);
        tier_vacate(t, slot);
    }
}

bool tier_absorb(tier *target, const tier *upper) {
    uint32_t *slots = memory_alloc(upper->slots.count * sizeof *slots);
    size_t count = 0;
    bool ok = slots && tier_reserve(target, upper->slots.count) &&
              (!target->below || id_map_reserve(&target->hidden, upper->hidden.count)) &&
              copy_bodies(target, upper, HOME_STILL, slots, &count) &&
              copy_bodies(target, upper, HOME_LIVE, slots, &count);
    for (size_t i = 0; ok && i < upper->hidden.capacity; i++)
        if (upper->hidden.entries[i].id)
            hide(target, upper->hidden.entries[i].id);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            id_map_put(&target->slots, target->bodies[slots[i]].id, slots[i]);
        else
            tier_vacate(target, slots[i]);
    }
    if (ok)
        target->released_bytes = upper->released_bytes;
    memory_free(slots);
    tier_maintain(target);
    return ok;
}

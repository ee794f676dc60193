#include "engine/world/placement.h"

#include "engine/base/memory.h"

enum {
    // When this many bodies are added at once, they are assumed to be static, and go to the still tree.
    LEAST_SCENERY = 256,
    // A body has rested if it did not move while the live bodies were written this many times each, on average.
    WRITES_TO_REST = 16,
    // Lists up to this long are made on the stack.
    FEW = 4,
};

static build_quality quality_of(body_home home) {
    return home == HOME_STILL ? BUILD_BEST : BUILD_QUICK;
}

static uint32_t seen_layers(const body *b) {
    return b->id ? b->layers : 0;
}

void tier_refresh(tier *t, uint32_t slot) {
    const body *b = t->bodies + slot;
    const slot_state *state = t->states + slot;
    if (state->home == HOME_NONE)
        return;
    // A body that is about to leave its tree need not find a better place in it.
    tree_update(t->trees + state->home, slot, body_box(b, t->dim), seen_layers(b), !state->queued);
}

bool tier_house(tier *t, const uint32_t *slots, size_t count, body_home home) {
    if (!count)
        return true;
    tree_entry few[FEW] = {0}, *entries = count <= FEW ? few : memory_alloc(count * sizeof *entries);
    if (!entries)
        return false;
    for (size_t i = 0; i < count; i++)
        entries[i] = entry_of(slots[i], body_box(t->bodies + slots[i], t->dim), seen_layers(t->bodies + slots[i]));
    bool added = tree_add(t->trees + home, entries, count, quality_of(home));
    if (entries != few)
        memory_free(entries);
    for (size_t i = 0; added && i < count; i++) {
        slot_state *state = t->states + slots[i];
        if (state->home != HOME_NONE)
            tree_remove(t->trees + state->home, slots[i]);
        state->home = (uint8_t)home;
    }
    return added;
}

bool tier_settle(tier *t) {
    // Those that have not moved come first.
    size_t unmoved = 0;
    for (size_t i = 0; i < t->queue_count; i++) {
        uint32_t slot = t->queue[i];
        if (!t->states[slot].active) {
            t->queue[i] = t->queue[unmoved];
            t->queue[unmoved++] = slot;
        }
    }
    size_t scenery = unmoved >= LEAST_SCENERY + t->trees[HOME_LIVE].count / 4 ? unmoved : 0;
    if (t->queue_count && !(tier_house(t, t->queue, scenery, HOME_STILL) &&
                            tier_house(t, t->queue + scenery, t->queue_count - scenery, HOME_LIVE)))
        return false;
    tier_maintain(t);
    return true;
}

size_t tier_settle_time(const tier *t, size_t writes) {
    const size_t best_build = 300, quick_build = 40; // For each body.
    const tree *still = t->trees + HOME_STILL, *live = t->trees + HOME_LIVE;
    // Moves within the live tree leave the still one alone.
    size_t for_still = t->queue_count + (writes > t->moves ? writes - t->moves : 0);
    if ((int64_t)writes >= t->writes_to_review && live->count > t->moves)
        for_still += live->count - t->moves;
    return best_build * (t->queue_count + (tree_rebuild_is_near(still, for_still) ? still->count : 0)) +
           quick_build * (tree_rebuild_is_near(live, writes) ? live->count : 0);
}

void tier_maintain(tier *t) {
    for (size_t i = 0; i < t->queue_count; i++)
        t->states[t->queue[i]].queued = false;
    t->queue_count = 0;
    if (t->in_bulk)
        tree_shifted(t->trees + HOME_LIVE);
    t->in_bulk = false;
    t->moves = 0;
    tree_maintain(t->trees + HOME_STILL, quality_of(HOME_STILL));
    tree_maintain(t->trees + HOME_LIVE, quality_of(HOME_LIVE));
}

void tier_review(tier *t, size_t writes) {
    if ((t->writes_to_review -= (int64_t)writes) > 0)
        return;
    const tree *live = t->trees + HOME_LIVE;
    uint32_t *slots = memory_alloc(live->count * sizeof *slots);
    if (!slots)
        return;
    size_t rested = 0;
    tree_items(live, slots);
    for (size_t i = 0; i < live->count; i++) {
        slot_state *state = t->states + slots[i];
        if (!state->active)
            slots[rested++] = slots[i];
        state->active = false;
    }
    tier_house(t, slots, rested, HOME_STILL);
    memory_free(slots);
    tier_maintain(t);
    t->writes_to_review = LEAST_WRITES_TO_REVIEW + (int64_t)live->count * WRITES_TO_REST;
}

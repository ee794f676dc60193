// Making, copying and ending worlds.
#include "engine/base/memory.h"
#include "engine/world/state.h"

static world *create(const world_settings *settings, tier *below, uint64_t commit_number) {
    world *w = memory_zeroed(1, sizeof *w);
    if (!w || !(w->top = tier_create(below, settings->dim, settings->seed))) {
        memory_free(w);
        return NULL;
    }
    w->settings = *settings;
    w->random.state = settings->seed;
    history_init(&w->history, settings, commit_number);
    return w;
}

world *world_create(const world_settings *settings) {
    return create(settings, NULL, 0);
}

// Leaves all that the world shows in frozen tiers, under an empty top.
static bool freeze(world *w) {
    tier *top = w->top, *middle = top->below;
    if (!top->slots.count && !top->hidden.count)
        return true;
    tier *frozen;
    if (middle && middle->below) {
        frozen = tier_create(middle->below, top->dim, w->settings.seed);
        if (!frozen || !tier_absorb(frozen, middle) || !tier_absorb(frozen, top)) {
            tier_release(frozen);
            return false;
        }
    } else {
        frozen = tier_retain(top);
    }
    tier *fresh = tier_create(frozen, top->dim, w->settings.seed);
    tier_release(frozen);
    if (!fresh)
        return false;
    tier_release(top);
    w->top = fresh;
    return true;
}

world *world_copy(world *source, const world_settings *settings) {
    // The copy's commits come after any that a shared body's `since` can name.
    world *w = freeze(source) ? create(settings, source->top->below, source->history.number + 1) : NULL;
    if (w) {
        w->body_count = source->body_count;
        w->child_count = w->undo.child_count = source->child_count;
        w->names = names_retain(source->names);
    }
    return w;
}

void world_destroy(world *w) {
    if (!w)
        return;
    world_undo(w);
    history_clear(&w->history);
    tier_release(w->top);
    names_release(w->names);
    shape_release(w->capsule);
    memory_free(w->undo.steps);
    memory_free(w->undo.saved);
    memory_free(w);
}

const world_settings *world_settings_of(const world *w) {
    return &w->settings;
}

size_t world_body_count(const world *w) {
    return w->body_count;
}

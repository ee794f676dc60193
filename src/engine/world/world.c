// Making, copying and ending worlds.
#include <assert.h>

#include "engine/base/memory.h"
#include "engine/world/state.h"

world *world_over(tier *frozen, const world_settings *settings) {
    world *w = memory_zeroed(1, sizeof *w);
    if (!w || !(w->top = tier_create(frozen, settings->dim, settings->seed))) {
        memory_free(w);
        return NULL;
    }
    w->settings = *settings;
    w->random.state = settings->seed;
    // The new world's commits come after any that a shared body's `since` can name.
    history_init(&w->history, settings, frozen ? frozen->totals.commits + 1 : 0);
    if (frozen) {
        assert(frozen->dim == settings->dim);
        w->body_count = frozen->totals.bodies;
        w->child_count = w->undo.child_count = frozen->totals.children;
        w->names = names_retain(frozen->names);
    }
    return w;
}

world *world_create(const world_settings *settings) {
    return world_over(NULL, settings);
}

world *world_copy(world *source, const world_settings *settings) {
    tier *frozen;
    world *w = world_freeze(source, &frozen) ? world_over(frozen, settings) : NULL;
    tier_release(frozen);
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

uint64_t world_released_bytes(const world *w) {
    return w->top->released_bytes;
}

const attachment_slot *world_attachment(const world *w) {
    return w->undo.count ? NULL : &w->top->world_attachment;
}

// Ending a transaction: keeping it, or taking it back.
#include <assert.h>

#include "engine/base/memory.h"
#include "engine/world/placement.h"
#include "engine/world/shape_content.h"
#include "engine/world/state.h"

// A world keeps room for a transaction as large as its moving bodies make likely, and for this many steps more.
#define SPARE_STEPS 1024

bool world_settle(world *w) {
    if (!w->unsettled)
        return true;
    if (!tier_settle(w->top))
        return false;
    tree_maintain(&w->history.retired.tree, BUILD_QUICK);
    w->unsettled = false;
    return true;
}

size_t world_settle_time(const world *w) {
    return tier_settle_time(w->top, w->undo.count);
}

static void clear_undo_log(world *w) {
    undo_log *log = &w->undo;
    size_t most = SPARE_STEPS + 4 * (size_t)w->top->trees[HOME_LIVE].count;
    memory_trim(&log->steps, &log->capacity, most);
    memory_trim(&log->saved, &log->saved_capacity, most);
    memory_trim(&w->top->queue, &w->top->queue_capacity, most);
    log->count = log->saved_count = log->follow_count = 0;
    log->child_count = w->child_count;
    log->needs_cleanup = log->renamed = false;
    w->unsettled = false;
}

// A write has replaced a shape by `next`. Counts that user's share of its bytes as released. Either may be NULL.
static inline void count_release(world *w, const shape *old, const shape *next) {
    if (old && old != next && old->type >= SHAPE_HULL)
        w->top->released_bytes += shape_data_size(old, w->settings.dim) / old->references;
}

static void release_replaced(world *w) {
    undo_log *log = &w->undo;
    const body *saved = log->saved, *bodies = w->top->bodies;
    for (const undo_step *step = log->steps, *end = step + log->count; step < end; step++) {
        if (step->kind == UNDO_EDIT) {
            saved++;
        } else if (step->kind == UNDO_REPLACE) {
            count_release(w, saved->shape, bodies[step->slot].shape);
            body_release(saved++);
        } else if (step->kind == UNDO_REMOVE) {
            count_release(w, bodies[step->slot].shape, NULL);
            tier_vacate(w->top, step->slot);
        } else if (step->kind == UNDO_NAME) {
            count_release(w, names_find(log->names, step->named->name, step->named->name_size), NULL);
            shape_release(step->named);
        }
    }
    if (log->renamed)
        names_release(log->names);
    tier_maintain(w->top);
}

void world_keep(world *w) {
    size_t writes = w->undo.count;
    assert(!w->unsettled);
    if (!writes)
        return;
    attachment_drop(&w->top->world_attachment);
    if (w->undo.needs_cleanup)
        release_replaced(w);
    history_expire(&w->history);
    tier_review(w->top, writes);
    clear_undo_log(w);
    world_thaw(w);
}

static void undo_addition(world *w, const undo_step *step) {
    tier *t = w->top;
    uint64_t id = t->bodies[step->slot].id;
    if (step->kind == UNDO_COPY_UP)
        id_map_erase(&t->hidden, id);
    else
        w->body_count--;
    id_map_erase(&t->slots, id);
    tier_vacate(t, step->slot);
}

static void undo(world *w, const undo_step *step) {
    tier *t = w->top;
    switch ((undo_kind)step->kind) {
    case UNDO_MOVE:
        t->bodies[step->slot].position = step->position;
        break;
    case UNDO_REPLACE:
    case UNDO_EDIT:
        if (step->kind == UNDO_REPLACE)
            body_release(t->bodies + step->slot);
        t->bodies[step->slot] = w->undo.saved[--w->undo.saved_count];
        break;
    case UNDO_REMOVE:
        t->bodies[step->slot].id = step->id;
        id_map_put(&t->slots, step->id, step->slot);
        w->body_count++;
        break;
    case UNDO_ADD:
    case UNDO_COPY_UP:
        undo_addition(w, step);
        return;
    case UNDO_RECORD:
        history_unrecord(&w->history, t->states + step->slot, step->since, step->change);
        return;
    case UNDO_COMMIT:
        history_uncommit(&w->history, step->ticked, step->tick);
        return;
    case UNDO_NAME:
        shape_release(step->named);
        return;
    }
    tier_refresh(t, step->slot);
}

void world_undo(world *w) {
    undo_log *log = &w->undo;
    if (!log->count && !w->unsettled)
        return;
    for (size_t i = log->count; i-- > 0;)
        undo(w, log->steps + i);
    assert(log->saved_count == 0);
    w->child_count = log->child_count;
    if (log->renamed) {
        names_release(w->names);
        w->names = log->names;
    }
    tier_maintain(w->top);
    tree_refit(&w->history.retired.tree);
    clear_undo_log(w);
}

void world_visit_changes(const world *w, world_change_visitor *visit, void *context) {
    const undo_log *log = &w->undo;
    for (size_t i = 0; i < log->count; i++) {
        const undo_step *step = log->steps + i;
        if (step->kind == UNDO_NAME)
            visit(context, 0, false, step->named->name, step->named->name_size);
        else if (step->kind == UNDO_REMOVE)
            visit(context, step->id, true, NULL, 0);
        else if (step->scope != CHANGED_NOTHING && w->top->bodies[step->slot].id)
            visit(context, w->top->bodies[step->slot].id, step->scope == CHANGED_ANYTHING, NULL, 0);
    }
}

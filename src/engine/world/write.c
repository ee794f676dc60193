// The writes of world.h.
#include "engine/world/hierarchy.h"

bool world_expect(world *w, size_t puts) {
    // Puts that replace need no slots, so room is made only where most must be new.
    return room_for_steps(w, puts + STEPS_A_WRITE) &&
           (puts <= w->body_count || (tier_reserve(w->top, puts) && room_in_queue(w->top, puts)));
}

// Makes the body in an open slot, or a new one for NO_SLOT, what the spec says.
static bool write_spec(world *w, uint32_t slot, const body_spec *spec, change_scope scope, bool teleport) {
    tier *t = w->top;
    if (!spec->parent && (slot == NO_SLOT || !t->bodies[slot].linked))
        return store_body(w, &slot, spec, NULL, scope);
    return hierarchy_store(w, slot, spec, scope, teleport);
}

bool world_put(world *w, const body_spec *spec, bool teleport) {
    uint32_t slot;
    return open_body(w, spec->id, teleport, &slot) && write_spec(w, slot, spec, CHANGED_ANYTHING, teleport);
}

// Whether the rows give more than a pose, layers and a shape, which can be changed in place.
static bool needs_rewrite(const body_changes *rows) {
    return rows->parent || rows->owner || rows->scale || rows->one_way || rows->one_way_margin || rows->material ||
           rows->label;
}

// Sets any properties, by reading the body's spec, changing it and putting it back.
static bool rewrite_body(world *w, uint32_t slot, const body_changes *rows, size_t row, bool teleport) {
    body_view view;
    body_describe(w->top->bodies + slot, &view);
    body_spec *spec = &view.spec;
    if (rows->parent && rows->parent[row] != spec->parent) {
        spec->parent = rows->parent[row];
        if (spec->parent)
            spec->local = hierarchy_local_pose(w, spec->parent, &spec->pose);
    }
    if (rows->position)
        spec->pose.position = spec->local.position = rows->position[row];
    if (rows->rotation)
        spec->pose.rotation = spec->local.rotation = rows->rotation[row];
    if (rows->scale)
        spec->pose.scale = rows->scale[row];
    if (rows->shape)
        spec->shape = rows->shape[row];
    if (rows->layers)
        spec->layers = rows->layers[row];
    if (rows->owner)
        spec->owner = rows->owner[row];
    if (rows->material)
        spec->material = rows->material[row];
    if (rows->one_way)
        spec->one_way = rows->one_way[row];
    if (rows->one_way_margin)
        spec->one_way_margin = rows->one_way_margin[row];
    if (rows->label)
        spec->label = rows->label[row];
    change_scope scope = rows->shape || needs_rewrite(rows) ? CHANGED_ANYTHING : CHANGED_POSE_OR_LAYERS;
    return write_spec(w, slot, spec, scope, teleport);
}

// Sets the pose, layers or shape of a body that has no parent.
static bool edit_body(world *w, uint32_t slot, const body_changes *rows, size_t row) {
    tier *t = w->top;
    if (!reshape_body(w, slot, rows->shape ? rows->shape[row] : NULL, rows->rotation ? rows->rotation + row : NULL,
                      rows->shape ? CHANGED_ANYTHING : CHANGED_POSE_OR_LAYERS))
        return false;
    body *b = t->bodies + slot;
    if (rows->position)
        b->position = rows->position[row];
    if (rows->shape || rows->rotation || rows->position)
        tier_moved(t, slot);
    if (rows->layers && rows->layers[row] != b->layers) {
        b->layers = rows->layers[row];
        tier_refresh(t, slot);
    }
    return true;
}

// The fast path for a world without commits: moves the rows from `row` on for as long as they name bodies of the live
// tree in slot order, with neither parent nor children. Returns the first row that it left.
static size_t shift_run(world *w, const body_changes *rows, size_t row) {
    tier *t = w->top;
    if (!t->in_bulk || rows->teleport || !room_for_steps(w, rows->count - row))
        return row;
    // Copies, which the stores below cannot alias.
    const body_changes given = *rows;
    const uint32_t used = t->used;
    const int dim = t->dim;
    tree live = t->trees[HOME_LIVE];
    body *bodies = t->bodies;
    slot_state *states = t->states;
    undo_step *step = w->undo.steps + w->undo.count;
    uint32_t slot = w->next_slot;
    for (; row < given.count && slot < used; row++, slot++, step++) {
        body *b = bodies + slot;
        if (b->id != given.id[row] || b->linked || states[slot].home != HOME_LIVE)
            break;
        step->kind = UNDO_MOVE;
        step->scope = CHANGED_POSE_OR_LAYERS;
        step->slot = slot;
        step->position = b->position;
        b->position = given.position[row];
        states[slot].active = true;
        tree_shift(&live, slot, body_box(b, dim));
    }
    w->undo.count = (size_t)(step - w->undo.steps);
    w->next_slot = slot;
    return row;
}

// Sets a body that has a parent or children.
static bool set_linked(world *w, uint32_t slot, const body_changes *rows, size_t row, bool teleport) {
    tier *t = w->top;
    if (t->bodies[slot].extras->links.parent)
        return rewrite_body(w, slot, rows, row, teleport);
    if (rows->position && !rows->rotation && !rows->layers && !rows->shape)
        translate_body(w, slot, rows->position[row], CHANGED_POSE_OR_LAYERS);
    else if (!edit_body(w, slot, rows, row))
        return false;
    if (!rows->position && !rows->rotation && !teleport)
        return true;
    size_t moves = t->moves;
    if (!hierarchy_follow(w, slot, rows->rotation, teleport))
        return false;
    // The remaining rows probably move as many descendants each.
    tier_expect_moves(t, 0, (t->moves - moves) * (rows->count - row - 1));
    return true;
}

bool world_set(world *w, const body_changes *rows, uint64_t *missing, size_t *missing_count) {
    tier *t = w->top;
    bool rewrite = needs_rewrite(rows);
    bool only_position = rows->position && !rows->rotation && !rows->layers && !rows->shape && !rewrite;
    bool in_order = only_position && !w->history.count;
    tier_expect_moves(t, rows->count, rows->following);
    for (size_t row = 0; row < rows->count; row++) {
        if (in_order) {
            size_t first = row;
            if ((row = shift_run(w, rows, row)) == rows->count)
                break;
            in_order = row > first || row == 0;
        }
        uint32_t slot;
        bool teleport = rows->teleport && rows->teleport[row];
        if (!open_body(w, rows->id[row], teleport, &slot))
            return false;
        if (slot == NO_SLOT)
            missing[(*missing_count)++] = rows->id[row];
        else if (only_position && !t->bodies[slot].linked)
            translate_body(w, slot, rows->position[row], CHANGED_POSE_OR_LAYERS);
        else if (!(rewrite                  ? rewrite_body(w, slot, rows, row, teleport)
                   : t->bodies[slot].linked ? set_linked(w, slot, rows, row, teleport)
                                            : edit_body(w, slot, rows, row)))
            return false;
    }
    return true;
}

bool world_remove(world *w, uint64_t id, bool *found) {
    uint32_t slot;
    if (!open_body(w, id, true, &slot))
        return false;
    if (!(*found = slot != NO_SLOT))
        return true;
    if (w->top->bodies[slot].linked)
        return hierarchy_remove(w, slot);
    remove_body(w, slot);
    return true;
}

// Takes the reference to `named`, which comes if `defined` and else goes.
static bool change_name(world *w, const shape *named, bool defined) {
    names *changed;
    if (!room_for_steps(w, 1) || !names_change(w->names, named->name, named->name_size, defined ? named : NULL,
                                               rng_next(&w->random), &changed)) {
        shape_release(named);
        return false;
    }
    add_step(w, UNDO_NAME, CHANGED_NOTHING, 0)->named = named;
    // Undoing goes back to the set before the first change, so the ones between need not be kept.
    if (!w->undo.renamed)
        w->undo.names = w->names;
    else
        names_release(w->names);
    w->undo.renamed = w->undo.needs_cleanup = true;
    w->names = changed;
    return true;
}

bool world_define(world *w, const char *name, size_t name_size, const shape *s) {
    const shape *named = shape_named(s, name, name_size);
    return named && change_name(w, named, true);
}

bool world_undefine(world *w, const char *name, size_t name_size) {
    const shape *named = names_find(w->names, name, name_size);
    return !named || change_name(w, shape_retain(named), false);
}

bool world_commit(world *w, int64_t tick) {
    undo_step step = {.kind = UNDO_COMMIT, .tick = w->history.tick, .ticked = w->history.ticked};
    if (!room_for_steps(w, 1) || !history_commit(&w->history, tick, w->top))
        return false;
    *add_step(w, UNDO_COMMIT, CHANGED_NOTHING, 0) = step;
    return true;
}

size_t world_commit_time(const world *w) {
    return w->history.pending_count * 100;
}

void world_restore_tick(world *w, int64_t tick) {
    w->history.ticked = true;
    w->history.tick = tick;
}

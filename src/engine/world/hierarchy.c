#include "engine/world/hierarchy.h"

enum { SIBLINGS_A_FETCH = 8 };

// Poses

static void unscaled_frame(const body *b, int dim, frame *out) {
    frame_init(out, &(pose){b->position, body_rotation(b), 1}, dim);
}

static inline vec child_position(const frame *parent, vec local) {
    return vec_add(parent->position, frame_turn(parent, local));
}

pose hierarchy_world_pose(const body *parent, const local_pose *local, double scale, int dim) {
    frame f;
    unscaled_frame(parent, dim, &f);
    return (pose){child_position(&f, local->position), rotation_compose(body_rotation(parent), local->rotation, dim),
                  scale};
}

pose world_child_pose(const world *w, uint64_t parent, const local_pose *local, double scale) {
    return hierarchy_world_pose(find_body(w, parent), local, scale, w->settings.dim);
}

local_pose hierarchy_local_pose(const world *w, uint64_t parent, const pose *in_world) {
    const body *b = find_body(w, parent);
    int dim = w->settings.dim;
    frame f;
    unscaled_frame(b, dim, &f);
    rotation inverse = rotation_inverse(body_rotation(b));
    return (local_pose){frame_to_local(&f, in_world->position), rotation_compose(inverse, in_world->rotation, dim)};
}

// The fast path for a world without commits: shifts the siblings from `next` on, for as long as they are in the live
// tree, have no children of their own, and lie in falling slots, as those that were put in a row do. Returns the first
// that it left.
static body_ref shift_siblings(world *w, const frame *parent, body_ref next) {
    tier *t = w->top;
    // Copies, which the stores below cannot alias.
    const frame f = *parent;
    const uint32_t used = t->used;
    const int dim = t->dim;
    tree live = t->trees[HOME_LIVE];
    body *bodies = t->bodies;
    slot_state *states = t->states;
    undo_step *first = w->undo.steps + w->undo.count, *step = first, *end = w->undo.steps + w->undo.capacity;
    // Counting down lets the processor fetch a body before the link to it has arrived.
    for (uint32_t slot = next.slot; next.id && slot < used && step < end; slot--, step++) {
        body *b = bodies + slot;
        if (b->id != next.id || states[slot].home != HOME_LIVE || b->extras->links.first_child.id)
            break;
        step->kind = UNDO_MOVE;
        step->scope = CHANGED_NOTHING;
        step->slot = slot;
        step->position = b->position;
        b->position = child_position(&f, b->extras->local.position);
        states[slot].active = true;
        tree_shift(&live, slot, body_box(b, dim));
        next = b->extras->links.next_sibling;
    }
    size_t count = (size_t)(step - first);
    w->undo.count += count;
    w->undo.follow_count += count;
    tier_expect_moves(t, count, 0);
    return next;
}

// Following the links would wait for memory twice a child, since a tick's pause leaves the caches cold. Siblings mostly
// lie in falling slots, so those from this one down are fetched together.
static inline __attribute__((always_inline)) void fetch_siblings(const tier *t, uint32_t first) {
    for (uint32_t slot = first, left = SIBLINGS_A_FETCH; slot < t->used && left; slot--, left--) {
        const body *b = t->bodies + slot;
        __builtin_prefetch(t->states + slot);
        if (b->id && b->extras) {
            __builtin_prefetch(b->extras);
            __builtin_prefetch(&b->extras->local.rotation);
        }
    }
}

// Recursion is at most MAX_CHAIN deep, here and below.
bool hierarchy_follow(world *w, uint32_t slot, bool turned, bool teleport) { // NOLINT(misc-no-recursion)
    tier *t = w->top;
    const body *parent = t->bodies + slot;
    const rotation parent_rotation = body_rotation(parent);
    frame f;
    unscaled_frame(parent, t->dim, &f);
    body_ref next = body_links_of(parent).first_child;
    if (!turned && t->in_bulk && !w->history.count)
        next = shift_siblings(w, &f, next);
    for (size_t count = 0; next.id; count++) {
        uint32_t child;
        if (count % SIBLINGS_A_FETCH == 0)
            fetch_siblings(t, next.slot);
        if (!reach_body(w, next.id, next.slot, &child) || !record_body(w, child, teleport))
            return false;
        const body_extras *extras = t->bodies[child].extras;
        vec position = child_position(&f, extras->local.position);
        tier_expect_moves(t, 1, 0);
        w->undo.follow_count++;
        if (turned) {
            rotation r = rotation_compose(parent_rotation, extras->local.rotation, t->dim);
            if (!reshape_body(w, child, NULL, &r, CHANGED_NOTHING))
                return false;
            t->bodies[child].position = position;
            tier_moved(t, child);
        } else {
            translate_body(w, child, position, CHANGED_NOTHING);
        }
        if (extras->links.first_child.id && !hierarchy_follow(w, child, turned, teleport))
            return false;
        next = extras->links.next_sibling;
    }
    return true;
}

// Links

// Makes `next` follow `previous` among a parent's children, or come first if `previous` is 0.
static bool set_next(world *w, uint64_t parent, uint64_t previous, body_ref next) {
    uint32_t slot;
    if (!reach_body(w, previous ? previous : parent, NO_SLOT, &slot))
        return false;
    body_links links = body_links_of(w->top->bodies + slot);
    *(previous ? &links.next_sibling : &links.first_child) = next;
    return relink_body(w, slot, &links);
}

static bool set_previous(world *w, body_ref sibling, uint64_t previous) {
    uint32_t slot;
    if (!sibling.id)
        return true;
    if (!reach_body(w, sibling.id, sibling.slot, &slot))
        return false;
    body_links links = body_links_of(w->top->bodies + slot);
    links.previous_sibling = previous;
    return relink_body(w, slot, &links);
}

// Closes the gap that a child with these links leaves.
static bool leave_parent(world *w, const body_links *old) {
    if (!old->parent)
        return true;
    w->child_count--;
    return set_next(w, old->parent, old->previous_sibling, old->next_sibling) &&
           set_previous(w, old->next_sibling, old->previous_sibling);
}

// Puts a child that has these links first among its siblings.
static bool join_parent(world *w, body_ref child, const body_links *links) {
    if (!links->parent)
        return true;
    w->child_count++;
    return set_next(w, links->parent, 0, child) && set_previous(w, links->next_sibling, child.id);
}

bool hierarchy_store(world *w, uint32_t slot, const body_spec *spec, change_scope scope, bool teleport) {
    assert(world_check_parent(w, spec->id, spec->parent) == PARENT_OK);
    body_links old = slot == NO_SLOT ? (body_links){0} : body_links_of(w->top->bodies + slot), links = old;
    body_spec placed = *spec;
    if (spec->parent)
        placed.pose = world_child_pose(w, spec->parent, &spec->local, spec->pose.scale);
    bool reparented = spec->parent != old.parent;
    if (reparented) {
        links = (body_links){.parent = spec->parent, .first_child = old.first_child};
        if (spec->parent)
            links.next_sibling = links_of(w, spec->parent).first_child;
    }
    if (!store_body(w, &slot, &placed, &links, scope))
        return false;
    if (reparented && !(leave_parent(w, &old) && join_parent(w, (body_ref){spec->id, slot}, &links)))
        return false;
    return !links.first_child.id || hierarchy_follow(w, slot, true, teleport);
}

// The links within the subtree are left as they are, since all of it goes.
static bool remove_subtree(world *w, uint32_t slot) { // NOLINT(misc-no-recursion)
    body_ref next = body_links_of(w->top->bodies + slot).first_child;
    remove_body(w, slot);
    while (next.id) {
        uint32_t child;
        if (!reach_body(w, next.id, next.slot, &child) || !record_body(w, child, true))
            return false;
        next = body_links_of(w->top->bodies + child).next_sibling;
        w->child_count--;
        if (!remove_subtree(w, child))
            return false;
    }
    return true;
}

bool hierarchy_remove(world *w, uint32_t slot) {
    body_links old = body_links_of(w->top->bodies + slot);
    return remove_subtree(w, slot) && leave_parent(w, &old);
}

// Reading

size_t world_child_count(const world *w) {
    return w->child_count;
}

size_t world_follow_count(const world *w) {
    return w->undo.follow_count;
}

uint64_t world_parent_of(const world *w, uint64_t id) {
    return w->child_count ? links_of(w, id).parent : 0;
}

// The most bodies in a chain from this one down.
static int height_of(const world *w, const body_links *links) { // NOLINT(misc-no-recursion)
    int below = 0;
    for (uint64_t id = links->first_child.id; id;) {
        body_links child = links_of(w, id);
        int height = height_of(w, &child);
        below = height > below ? height : below;
        id = child.next_sibling.id;
    }
    return 1 + below;
}

parent_check world_check_parent(const world *w, uint64_t id, uint64_t parent) {
    if (!parent)
        return PARENT_OK;
    body_links links = links_of(w, id);
    if (links.parent == parent)
        return PARENT_OK;
    if (parent != id && !find_body(w, parent))
        return PARENT_UNKNOWN;
    int above = 0;
    for (uint64_t ancestor = parent; ancestor; ancestor = links_of(w, ancestor).parent, above++)
        if (ancestor == id)
            return PARENT_CYCLE;
    return above + height_of(w, &links) > MAX_CHAIN ? PARENT_CHAIN_TOO_LONG : PARENT_OK;
}

bool world_in_subtree(const world *w, uint64_t id, uint64_t root) {
    while (id && id != root)
        id = links_of(w, id).parent;
    return id;
}

uint64_t world_next_descendant(const world *w, uint64_t root, uint64_t id) {
    if (!w->child_count)
        return 0;
    body_links links = links_of(w, id);
    if (links.first_child.id)
        return links.first_child.id;
    for (; id != root; id = links.parent, links = links_of(w, id))
        if (links.next_sibling.id)
            return links.next_sibling.id;
    return 0;
}

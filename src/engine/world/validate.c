#include "engine/world/validate.h"

#include "engine/tree/validate.h"
#include "engine/world/hierarchy.h"

#define REQUIRE(condition, fault)                                                                                      \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            return fault;                                                                                              \
    } while (0)

#define PASS_ON(call)                                                                                                  \
    do {                                                                                                               \
        const char *found_fault = (call);                                                                              \
        REQUIRE(!found_fault, found_fault);                                                                            \
    } while (0)

static const char *validate_trees(const tier *t) {
    size_t in_tree[2] = {0};
    for (uint32_t slot = 0; slot < t->used; slot++) {
        const body *b = t->bodies + slot;
        body_home home = t->states[slot].home;
        REQUIRE(home != HOME_NONE || !b->id, "a body is in no tree");
        if (home == HOME_NONE)
            continue;
        in_tree[home]++;
        REQUIRE(tree_holds(t->trees + home, slot, body_box(b, t->dim), b->id ? b->layers : 0),
                "a tree has other bounds or layers than its body");
    }
    for (int home = HOME_STILL; home <= HOME_LIVE; home++) {
        REQUIRE(t->trees[home].count == in_tree[home], "a tree has an item that is no body");
        PASS_ON(tree_validate(t->trees + home));
    }
    return NULL;
}

static const char *validate_tier(const tier *t, bool settled) {
    size_t filled = 0, queued = 0, vacant = 0;
    for (uint32_t slot = 0; slot < t->used; slot++) {
        uint64_t id = t->bodies[slot].id;
        uint32_t unused;
        queued += t->states[slot].queued;
        if (!id)
            continue;
        filled++;
        REQUIRE(id_map_get(&t->slots, id) == slot, "a body's id does not lead to its slot");
        REQUIRE(id_map_get(&t->hidden, id) != ID_ABSENT || !tier_find(t->below, id, &unused),
                "a body shows in two tiers");
    }
    REQUIRE(filled == t->slots.count, "an id leads to no body");
    for (uint32_t slot = t->free_slot; vacant < t->free_count; slot = t->states[slot].change, vacant++)
        REQUIRE(slot < t->used && !t->bodies[slot].id && t->states[slot].home == HOME_NONE, "a free slot is in use");
    REQUIRE(queued == t->queue_count && !(settled && queued), "the queue and the slots disagree");
    return settled ? validate_trees(t) : NULL;
}

static bool same_pose(pose a, pose b) {
    return vec_equal(a.position, b.position) && rotation_equal(a.rotation, b.rotation);
}

// Every link has its counterpart, so a parent's list holds exactly its children.
static const char *validate_links(const world *w, const body *b) {
    body_links links = body_links_of(b);
    REQUIRE(b->linked == (links.parent || links.first_child.id), "a body's `linked` is wrong");
    if (links.first_child.id) {
        body_links first = links_of(w, links.first_child.id);
        REQUIRE(first.parent == b->id && !first.previous_sibling, "a first child is not one");
    }
    if (!links.parent)
        return links.previous_sibling || links.next_sibling.id ? "a body without a parent has siblings" : NULL;
    const body *parent = find_body(w, links.parent);
    REQUIRE(parent, "a parent does not exist");
    body_ref leads_here =
        links.previous_sibling ? links_of(w, links.previous_sibling).next_sibling : body_links_of(parent).first_child;
    REQUIRE(leads_here.id == b->id, "a child is not in its parent's list");
    if (links.next_sibling.id) {
        body_links next = links_of(w, links.next_sibling.id);
        REQUIRE(next.parent == links.parent && next.previous_sibling == b->id, "a next sibling is not one");
    }
    int chain = 1;
    for (uint64_t id = links.parent; id; id = links_of(w, id).parent)
        REQUIRE(++chain <= MAX_CHAIN, "a chain of parents is too long");
    REQUIRE(same_pose(body_pose(b), hierarchy_world_pose(parent, &b->extras->local, b->scale, w->settings.dim)),
            "a child is not where its parent has it");
    return NULL;
}

static const char *validate_since(const history *h, const body *b, const slot_state *state) {
    REQUIRE(state->since <= history_now(h) + 1, "a body's state begins in the future");
    if (state->since > history_now(h))
        REQUIRE(state->change < h->pending_count && h->pending[state->change].before->id == b->id &&
                    !h->pending[state->change].holds,
                "a body that has moved since the latest commit is not among the pending changes");
    else if (h->count && state->since == 2 * h->number + 1)
        REQUIRE(commit_find(h->kept[h->count - 1], b->id) == state->change,
                "a body that moved on the way to the latest commit is not in it");
    return NULL;
}

static const char *validate_bodies(const world *w) {
    size_t bodies = 0, children = 0;
    for (const tier *t = w->top; t; t = t->below) {
        PASS_ON(validate_tier(t, t != w->top || !w->unsettled));
        for (uint32_t slot = 0; slot < t->used; slot++) {
            const body *b = t->bodies + slot;
            if (!b->id || tier_hides(w->top, t, b->id))
                continue;
            bodies++;
            children += body_links_of(b).parent != 0;
            PASS_ON(validate_links(w, b));
            PASS_ON(validate_since(&w->history, b, t->states + slot));
        }
    }
    REQUIRE(bodies == world_body_count(w) && children == world_child_count(w), "a count of bodies is wrong");
    return NULL;
}

static const char *validate_commit(const commit *c) {
    for (uint32_t number = 0; number < c->count; number++)
        REQUIRE(commit_find(c, c->after[number].id) == number, "a commit's index misses a change");
    size_t items = 0;
    if (c->count)
        PASS_ON(packed_tree_validate(&c->tree, &items));
    REQUIRE(items == c->count, "a commit's tree and its changes disagree");
    return NULL;
}

static const char *validate_retired(const retired_set *set, bool settled) {
    size_t count = 0;
    for (const retiree *r = set->first; r; r = r->next, count++) {
        REQUIRE(r->next ? r->next->previous == r && r->until <= r->next->until : set->last == r,
                "the retired states are out of order");
        REQUIRE(set->items[r->item].retiree == r, "a retired state's item leads elsewhere");
        REQUIRE(r->newer ? r->newer->older == r && r->until < r->newer->since
                         : id_map_get(&set->newest, r->body.id) == r->item,
                "a body's retired states are out of order");
    }
    REQUIRE(count == set->tree.count, "the retired states and their tree disagree");
    return settled ? tree_validate(&set->tree) : NULL;
}

static const char *validate_history(const world *w) {
    const history *h = &w->history;
    REQUIRE(h->count || !h->pending_count, "changes are pending without a commit");
    for (size_t i = 0; i < h->count; i++) {
        REQUIRE(i + 1 < h->count ? h->kept[i]->tick < h->kept[i + 1]->tick : h->kept[i]->tick == h->tick,
                "the commits' ticks do not rise to the latest");
        PASS_ON(validate_commit(h->kept[i]));
    }
    for (size_t i = 0; i < h->pending_count; i++)
        REQUIRE(h->pending[i].holds || find_body(w, h->pending[i].before->id), "a removed body's change does not hold");
    return validate_retired(&h->retired, !w->unsettled);
}

static const char *validate_undo_log(const world *w) {
    const undo_log *log = &w->undo;
    size_t saved = 0, removed = 0;
    for (size_t i = 0; i < log->count; i++) {
        const undo_step *step = log->steps + i;
        saved += step->kind == UNDO_EDIT || step->kind == UNDO_REPLACE;
        removed += step->kind == UNDO_REMOVE;
        REQUIRE(step->kind == UNDO_COMMIT || step->kind == UNDO_NAME || step->slot < w->top->used,
                "an undo step names no slot");
        REQUIRE(log->needs_cleanup || (step->kind != UNDO_REPLACE && step->kind != UNDO_REMOVE),
                "keeping the transaction would leak a body");
    }
    REQUIRE(saved == log->saved_count, "the undo steps and the saved bodies disagree");
    REQUIRE(w->top->slots.count + w->top->free_count + removed == w->top->used, "a slot is neither used nor free");
    return NULL;
}

const char *world_validate(const world *w) {
    PASS_ON(validate_bodies(w));
    PASS_ON(validate_history(w));
    return validate_undo_log(w);
}

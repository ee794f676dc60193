// Reading bodies, names and ticks back.
#include "engine/world/between.h"
#include "engine/world/id_order.h"
#include "engine/world/state.h"

bool world_get(const world *w, uint64_t id, body_view *out) {
    uint32_t slot;
    const tier *holder = tier_find(w->top, id, &slot);
    if (holder)
        body_describe(holder->bodies + slot, out);
    return holder;
}

bool world_position_of(const world *w, uint64_t id, vec *out) {
    uint32_t slot;
    const tier *holder = tier_find(w->top, id, &slot);
    if (holder)
        *out = holder->bodies[slot].position;
    return holder;
}

static past_body find_at(const world *w, uint64_t id, const moment *m) {
    uint32_t slot, number;
    const tier *holder = tier_find(w->top, id, &slot);
    if (holder && holder->states[slot].since <= m->phase)
        return (past_body){.state = holder->bodies + slot};
    if ((number = commit_find(m->commit, id)) != ID_ABSENT && moment_body(m, number).state)
        return moment_body(m, number);
    return (past_body){.state = retired_find(&w->history.retired, id, m->phase)};
}

bool world_get_at(const world *w, uint64_t id, double at, body_view *out) {
    moment m = history_moment(&w->history, at);
    past_body past = find_at(w, id, &m);
    if (!past.state)
        return false;
    body_describe(past.state, out);
    out->spec.shape =
        body_between(past.state, past.next, past.fraction, w->settings.dim, &out->spec.pose, &out->storage);
    if (out->spec.parent && past.next && past.fraction != 0 && body_links_of(past.next).parent == out->spec.parent) {
        local_pose *local = &out->spec.local;
        const local_pose *next = &past.next->extras->local;
        *local = (local_pose){vec_lerp(local->position, next->position, past.fraction),
                              rotation_between(local->rotation, next->rotation, past.fraction, w->settings.dim)};
    }
    return true;
}

// Puts a value at the root of a heap whose root is its greatest, and lets it sink.
static void sink(uint64_t *heap, size_t count, uint64_t value) {
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= value)
            break;
        heap[at] = heap[child];
    }
    heap[at] = value;
}

static void rise(uint64_t *heap, size_t at, uint64_t value) {
    for (; at > 0 && heap[(at - 1) / 2] < value; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = value;
}

// The lowest ids seen so far, in a heap.
typedef struct {
    const tier *top;
    uint64_t after, *ids;
    size_t limit, count;
    bool more;
} page;

// False if neither this id nor any higher one can change the page.
static bool offer(page *p, const tier *holder, uint64_t id) {
    bool full = p->count == p->limit, lower = p->count && id < p->ids[0];
    if (p->more && !lower)
        return false;
    if (id <= p->after || tier_hides(p->top, holder, id))
        return true;
    p->more |= full;
    if (!full)
        rise(p->ids, p->count++, id);
    else if (lower)
        sink(p->ids, p->count, id);
    return true;
}

static void scan_tier(page *p, const tier *t) {
    const id_order *order = id_map_order(&t->slots);
    for (size_t i = order ? id_order_after(order, p->after) : 0; order && i < order->count; i++)
        if (id_map_get(&t->slots, order->ids[i]) != NO_SLOT && !offer(p, t, order->ids[i]))
            break;
    const id_map *unsorted = order ? &order->added : &t->slots;
    for (size_t i = 0; i < unsorted->capacity; i++)
        offer(p, t, unsorted->entries[i].id);
}

size_t world_scan(const world *w, uint64_t after, uint64_t *ids, size_t limit, bool *more) {
    page p = {.top = w->top, .after = after, .ids = ids, .limit = limit};
    for (const tier *t = w->top; t; t = t->below)
        scan_tier(&p, t);
    for (size_t left = p.count; left-- > 1;) {
        uint64_t greatest = ids[0];
        sink(ids, left, ids[left]);
        ids[left] = greatest;
    }
    *more = p.more;
    return p.count;
}

void world_visit_bodies(const world *w, bool (*visit)(void *context, const body_spec *spec), void *context) {
    for (const tier *t = w->top; t; t = t->below) {
        for (uint32_t slot = 0; slot < t->used; slot++) {
            const body *b = t->bodies + slot;
            if (!b->id || tier_hides(w->top, t, b->id))
                continue;
            body_view view;
            body_describe(b, &view);
            if (!visit(context, &view.spec))
                return;
        }
    }
}

void world_visit_departed(const world *w, void (*visit)(void *context, uint64_t id), void *context) {
    const history *h = &w->history;
    for (size_t i = 1; i < h->count; i++)
        for (uint32_t number = 0; number < h->kept[i]->count; number++)
            if (h->kept[i]->changes[number].holds)
                visit(context, h->kept[i]->after[number].id);
    for (size_t i = 0; i < h->pending_count; i++)
        if (h->pending[i].holds)
            visit(context, h->pending[i].before->id);
}

const shape *world_shape(const world *w, const char *name, size_t name_size) {
    return names_find(w->names, name, name_size);
}

bool shape_goes_by_name(const shape *s, const world *w) {
    const shape *meant = s->name ? world_shape(w, s->name, s->name_size) : NULL;
    return meant && shape_equal(meant, s, w->settings.dim);
}

const shape *world_shape_after(const world *w, const char *name, size_t name_size) {
    return names_after(w->names, name, name_size);
}

bool world_latest_tick(const world *w, int64_t *tick) {
    *tick = w->history.tick;
    return w->history.ticked;
}

bool world_clamp_time(const world *w, double *at) {
    return history_clamp(&w->history, at);
}

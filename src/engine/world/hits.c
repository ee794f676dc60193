#include "engine/base/memory.h"
#include "engine/world/search.h"
#include "engine/world/sort.h"

// The protocol's order. It goes on among the parts of a body, so that no tie is left to the order of the walk.
static inline bool hit_before(const void *first, const void *second, int kind) {
    const hit *a = first, *b = second;
    if (a->t != b->t)
        return a->t < b->t;
    if (a->body != b->body)
        return a->body < b->body;
    if (kind != QUERY_RAY && a->depth != b->depth)
        return a->depth > b->depth;
    return a->part != b->part ? a->part < b->part : a->second < b->second;
}

static bool reserve(search *s, void *array, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity)
        return true;
    s->scratch->grown = true;
    if (memory_reserve(array, capacity, needed, size))
        return true;
    s->status = QUERY_NO_MEMORY;
    return false;
}

// Room to sort an array, with a pointer to each element. NULL if memory ran out.
static const void **pointers_to(search *s, const void *array, size_t count, size_t size) {
    query_scratch *scratch = s->scratch;
    if (!reserve(s, &scratch->order, &scratch->order_capacity, 2 * count + 1, sizeof *scratch->order))
        return NULL;
    for (size_t i = 0; i < count; i++)
        scratch->order[i] = (const char *)array + i * size;
    return scratch->order;
}

// Writes the row's first hits, in order, to the answers from `at` on, and returns how many. Where a ray meets an edge
// or corner, only the first of the facets there counts.
static size_t put_in_order(search *s, const query_state *k, size_t at) {
    hit_list *answers = &s->scratch->answers;
    const void **order = pointers_to(s, k->list.hits, k->list.count, sizeof(hit));
    if (!order || !reserve(s, &answers->hits, &answers->capacity, at + k->list.count, sizeof(hit)))
        return 0;
    order = sort_pointers(order, k->list.count, hit_before, (int)s->kind);
    size_t count = 0;
    const hit *rim = NULL;
    for (size_t i = 0; i < k->list.count && count < k->wanted; i++) {
        const hit *h = order[i];
        if (h->on_rim && rim && rim->t == h->t && rim->body == h->body)
            continue;
        if (h->on_rim)
            rim = h;
        answers->hits[at + count++] = *h;
    }
    return count;
}

// Puts the row's list in order, and drops the hits that are past its limit.
static size_t sort_list(search *s, query_state *k) {
    size_t count = put_in_order(s, k, QUERY_ROWS);
    memcpy(k->list.hits, s->scratch->answers.hits + QUERY_ROWS, count * sizeof(hit));
    return k->list.count = count;
}

// From now on the row looks no further than the last hit that it can keep.
static void prune(search *s, query_state *k) {
    size_t count = sort_list(s, k);
    s->hit_count -= k->wanted - count;
    if (count == k->wanted)
        hits_narrow(s, k, k->list.hits[count - 1].t);
}

static void add_to_list(search *s, query_state *k, const hit *h) {
    hit_list *list = &k->list;
    // A body's parts are met one after another, so a hit that it already has is the last.
    bool one_a_body = s->kind != QUERY_RAY && k->composite;
    if (one_a_body && list->count && list->hits[list->count - 1].body == h->body) {
        hit *last = list->hits + list->count - 1;
        if (!hit_before(h, last, (int)s->kind))
            return;
        *last = *h;
    } else {
        if (list->count >= 2 * (size_t)k->wanted)
            prune(s, k);
        if (!reserve(s, &list->hits, &list->capacity, list->count + 1, sizeof(hit)))
            return;
        if (list->count < k->wanted && ++s->hit_count > s->budget->max_hits)
            s->status = QUERY_TOO_MANY_HITS;
        list->hits[list->count++] = *h;
    }
    if (one_a_body && s->kind != QUERY_OVERLAP) {
        k->piece_limit = lesser(h->t, k->limit);
        k->walker.clip = probe_key(s->probe_kind, k->piece_limit);
    }
}

void hits_offer(search *s, query_state *k, hit *h) {
    hit_name_body(h, k);
    hits_take(s, k, h);
}

void hits_take(search *s, query_state *k, const hit *h) {
    if (h->t > k->piece_limit)
        return;
    hits_note_back(s, k, h);
    if (k->wanted > 1) {
        add_to_list(s, k, h);
        return;
    }
    uint32_t row = k->walker.number;
    hit *best = s->scratch->answers.hits + row;
    if (s->scratch->count[row] && !hit_before(h, best, (int)s->kind))
        return;
    *best = *h;
    hits_note_best(s, k, h->t);
}

void hits_append(search *s, hit_list *list, const hit *h) {
    if (reserve(s, &list->hits, &list->capacity, list->count + 1, sizeof(hit)))
        list->hits[list->count++] = *h;
}

hit_list *hits_reopen(search *s, query_state *k) {
    uint32_t *single = s->scratch->count + k->walker.number;
    if (*single)
        hits_append(s, &k->list, s->scratch->answers.hits + k->walker.number);
    else if (k->list.count > 1)
        sort_list(s, k);
    *single = 0;
    return &k->list;
}

void hits_merge(search *s, hit_list *list, const hit *h) {
    s->work += list->count / 8;
    for (hit *old = list->hits; old < list->hits + list->count; old++) {
        if (old->body != h->body)
            continue;
        if (old->t == h->t && old->inside != h->inside ? h->inside : hit_before(h, old, (int)s->kind))
            *old = *h;
        return;
    }
    hits_append(s, list, h);
}

void hits_finish(search *s, size_t row_count, query_answers *out) {
    query_scratch *scratch = s->scratch;
    size_t at = QUERY_ROWS, total = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        const query_state *k = scratch->states + row;
        scratch->first[row] = row;
        if (k->list.count) {
            scratch->first[row] = (uint32_t)at;
            at += scratch->count[row] = (uint32_t)put_in_order(s, k, at);
        }
        total += scratch->count[row];
    }
    if (total > s->budget->max_hits)
        s->status = QUERY_TOO_MANY_HITS;
    *out = (query_answers){scratch->answers.hits, scratch->first, scratch->count};
}

void pieces_offer(search *s, const query_state *k, const convex *c, uint32_t part, bool second) {
    query_scratch *scratch = s->scratch;
    const body *b = k->body;
    if (scratch->piece_count >= s->budget->max_hits) {
        s->status = QUERY_TOO_MANY_HITS;
        return;
    }
    // The second half takes them in order.
    if (!reserve(s, &scratch->pieces, &scratch->piece_capacity, 2 * (scratch->piece_count + 1), sizeof(piece)))
        return;
    piece *p = scratch->pieces + scratch->piece_count++;
    *p = (piece){.convex = *c, .body = b->id, .owner = b->owner, .part = part, .layers = b->layers, .second = second};
    p->material = material_of(k, part);
    if (!b->extras)
        return;
    p->parent = b->extras->links.parent;
    vec given = b->extras->one_way;
    if (vec_reach(given) > 0) {
        vec direction = vec_divide(given, vec_reach(given));
        p->one_way = frame_turn(&k->frame, vec_scale(direction, 1 / vec_length(direction)));
        p->one_way_margin = b->extras->one_way_margin;
    }
}

static inline bool piece_before(const void *first, const void *second, int unused) {
    (void)unused;
    const piece *a = first, *b = second;
    return a->body != b->body ? a->body < b->body : a->part != b->part ? a->part < b->part : a->second < b->second;
}

const piece *pieces_finish(search *s) {
    piece *pieces = s->scratch->pieces;
    size_t count = s->scratch->piece_count;
    if (count < 2)
        return pieces;
    const void **order = pointers_to(s, pieces, count, sizeof(piece));
    if (!order)
        return NULL;
    order = sort_pointers(order, count, piece_before, 0);
    for (size_t i = 0; i < count; i++)
        pieces[count + i] = *(const piece *)order[i];
    return pieces + count;
}

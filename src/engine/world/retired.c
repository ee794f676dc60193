#include "engine/world/retired.h"

#include <assert.h>

#include "engine/base/memory.h"

void retired_init(retired_set *set, int dim, uint64_t phases, uint64_t seed) {
    *set = (retired_set){.span = phases / 32 + 1, .newest.seed = seed, .tree.dim = dim};
}

static void destroy(retiree *r) {
    body_release(&r->body);
    memory_free(r);
}

void retired_clear(retired_set *set) {
    for (retiree *r = set->first, *next; r; r = next) {
        next = r->next;
        destroy(r);
    }
    memory_free(set->items);
    id_map_clear(&set->newest);
    tree_clear(&set->tree);
    *set = (retired_set){.span = set->span, .newest = set->newest, .tree = set->tree};
}

// One bit for each span of time from `since` to `until`. Spans take the 32 bits in turn, round and round.
static uint32_t spans_of(const retired_set *set, uint64_t since, uint64_t until) {
    uint64_t first = since / set->span, more = until / set->span - first;
    if (more >= 31)
        return UINT32_MAX;
    uint64_t bits = ((2ull << more) - 1) << first % 32;
    return (uint32_t)(bits | bits >> 32);
}

static retiree *newest_of(const retired_set *set, uint64_t id) {
    uint32_t item = id_map_get(&set->newest, id);
    return item == ID_ABSENT ? NULL : set->items[item].retiree;
}

const body *retired_add(retired_set *set, const body *b, uint64_t since, uint64_t until) {
    assert(since <= until && (!set->last || set->last->until <= until));
    uint32_t item = set->free_count ? set->free_item : set->used;
    tree_entry entry = entry_of(item, body_box(b, set->tree.dim), spans_of(set, since, until));
    retiree *r = memory_alloc(sizeof *r);
    if (!r || !memory_reserve(&set->items, &set->capacity, item + 1, sizeof *set->items) ||
        !id_map_reserve(&set->newest, 1) || !tree_add(&set->tree, &entry, 1, BUILD_QUICK)) {
        memory_free(r);
        return NULL;
    }
    if (set->free_count) {
        set->free_item = set->items[item].next_free;
        set->free_count--;
    } else {
        set->used++;
    }
    *r = (retiree){*b, since, until, item, .previous = set->last, .older = newest_of(set, b->id)};
    body_retain(b);
    if (r->older)
        r->older->newer = r;
    *(set->last ? &set->last->next : &set->first) = r;
    set->last = set->items[item].retiree = r;
    id_map_put(&set->newest, b->id, item);
    return &r->body;
}

void retired_drop(retired_set *set, retiree *r) {
    assert(r == set->first || r == set->last);
    *(r->previous ? &r->previous->next : &set->first) = r->next;
    *(r->next ? &r->next->previous : &set->last) = r->previous;
    if (r->older)
        r->older->newer = r->newer;
    if (r->newer)
        r->newer->older = r->older;
    else if (r->older)
        id_map_put(&set->newest, r->body.id, r->older->item);
    else
        id_map_erase(&set->newest, r->body.id);
    tree_remove(&set->tree, r->item);
    set->items[r->item].next_free = set->free_item;
    set->free_item = r->item;
    set->free_count++;
    destroy(r);
}

const body *retired_find(const retired_set *set, uint64_t id, uint64_t phase) {
    const retiree *r = newest_of(set, id);
    while (r && r->since > phase)
        r = r->older;
    return r && phase <= r->until ? &r->body : NULL;
}

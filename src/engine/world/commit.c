#include "engine/world/commit.h"

#include <assert.h>

#include "engine/base/memory.h"
#include "engine/world/between.h"

static uint32_t *index_entry(const commit *c, uint64_t id) {
    uint32_t at = (uint32_t)mix64(id ^ c->seed) & c->index_mask;
    while (c->index[at] && c->after[c->index[at] - 1].id != id)
        at = (at + 1) & c->index_mask;
    return c->index + at;
}

uint32_t commit_find(const commit *c, uint64_t id) {
    return *index_entry(c, id) - 1;
}

static const body *present_state(const change *ch, const tier *top) {
    uint32_t slot = ch->slot;
    if (slot < top->used && top->bodies[slot].id == ch->before->id)
        return top->bodies + slot;
    const tier *holder = tier_find(top, ch->before->id, &slot);
    assert(holder); // A body that was removed holds, and is not asked for.
    return holder->bodies + slot;
}

static tree_entry record(commit *c, uint32_t number, const change *ch, const tier *top) {
    const body *before = ch->before;
    body *after = c->after + number;
    c->changes[number] = *ch;
    assert(commit_find(c, before->id) == ID_ABSENT);
    *index_entry(c, before->id) = number + 1;
    if (ch->holds) {
        *after = (body){.id = before->id};
        return entry_of(number, body_box(before, top->dim), before->layers);
    }
    *after = *present_state(ch, top);
    body_retain(after);
    return entry_of(number, body_swept_box(before, after, top->dim), before->layers | after->layers);
}

commit *commit_create(int64_t tick, const change *changes, uint32_t count, const tier *top) {
    size_t index_size = 1, head = 128;
    _Static_assert(sizeof(commit) <= 128, "the bodies follow on a cache line");
    while (index_size < 3 * (size_t)count)
        index_size *= 2;
    commit *c = memory_aligned(head + count * (sizeof(body) + sizeof(change)) + index_size * sizeof(uint32_t));
    if (!c)
        return NULL;
    *c = (commit){.tick = tick, .index_mask = (uint32_t)index_size - 1, .seed = top->slots.seed};
    c->after = (body *)((char *)c + head);
    c->changes = (change *)(c->after + count);
    c->index = memset(c->changes + count, 0, index_size * sizeof(uint32_t));
    if (!count)
        return c;
    tree_entry *entries = memory_alloc(count * sizeof *entries);
    for (; entries && c->count < count; c->count++)
        entries[c->count] = record(c, c->count, changes + c->count, top);
    bool built = entries && tree_build(entries, count, top->dim, BUILD_QUICK, &c->tree);
    memory_free(entries);
    if (built)
        return c;
    commit_destroy(c);
    return NULL;
}

void commit_destroy(commit *c) {
    // An atomic count waits for its memory before the next is begun, and an old commit is in no cache.
    for (uint32_t i = 0; i < c->count; i++)
        __builtin_prefetch(c->after[i].extras, 1);
    for (uint32_t i = 0; i < c->count; i++)
        body_release(c->after + i);
    memory_free(c->tree.nodes);
    memory_free(c);
}

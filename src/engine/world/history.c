#include "engine/world/history.h"

#include <assert.h>

#include "engine/base/memory.h"

void history_init(history *h, const world_settings *settings, uint64_t number) {
    *h = (history){.length = settings->history, .number = number};
    retired_init(&h->retired, settings->dim, 2 * (uint64_t)settings->history + 2, settings->seed);
}

void history_clear(history *h) {
    for (size_t i = 0; i < h->count; i++)
        commit_destroy(h->kept[i]);
    memory_free(h->kept);
    memory_free(h->pending);
    retired_clear(&h->retired);
}

bool history_record(history *h, tier *top, uint32_t slot, bool holds) {
    slot_state *state = top->states + slot;
    assert(history_must_record(h, state, holds));
    if (state->since > history_now(h)) {
        // It has been recorded since the latest commit, and now turns out to jump.
        assert(state->change < h->pending_count && h->pending[state->change].before->id == top->bodies[slot].id);
        h->pending[state->change].holds = true;
        state->since = history_now(h);
        return true;
    }
    if (h->pending_count == h->pending_capacity &&
        !memory_reserve(&h->pending, &h->pending_capacity, h->pending_count + 1, sizeof *h->pending))
        return false;
    // The latest commit has its state if it changed on the way there. Otherwise it has rested since, and retires.
    const body *before = state->since > 2 * h->number
                             ? h->kept[h->count - 1]->after + state->change
                             : retired_add(&h->retired, top->bodies + slot, state->since, 2 * h->number);
    if (!before)
        return false;
    assert(before->id == top->bodies[slot].id);
    state->since = history_now(h) + !holds;
    state->change = (uint32_t)h->pending_count;
    h->pending[h->pending_count++] = (change){before, slot, holds};
    return true;
}

void history_unrecord(history *h, slot_state *state, uint64_t since, uint32_t change_number) {
    assert(h->pending_count > 0);
    if (since > history_now(h))
        h->pending[change_number].holds = false;
    else
        h->pending_count--;
    if (since <= 2 * h->number)
        retired_drop(&h->retired, h->retired.last);
    state->since = since;
    state->change = change_number;
}

bool history_commit(history *h, int64_t tick, const tier *top) {
    assert(!h->ticked || tick > h->tick);
    if (h->length) {
        if (!memory_reserve(&h->kept, &h->capacity, h->count + 1, sizeof *h->kept) ||
            !(h->kept[h->count] = commit_create(tick, h->pending, (uint32_t)h->pending_count, top)))
            return false;
        h->count++;
        h->number++;
        h->pending_count = 0;
    }
    h->ticked = true;
    h->tick = tick;
    return true;
}

void history_uncommit(history *h, bool ticked, int64_t tick) {
    h->ticked = ticked;
    h->tick = tick;
    if (!h->length)
        return;
    // Later writes were undone first, and the list of changes still has the room that it had then.
    assert(h->count > 0 && h->pending_count == 0 && h->kept[h->count - 1]->count <= h->pending_capacity);
    commit *c = h->kept[--h->count];
    h->number--;
    if ((h->pending_count = c->count))
        memcpy(h->pending, c->changes, c->count * sizeof *c->changes);
    commit_destroy(c);
}

// How many commits come before this tick.
static size_t count_before(const history *h, int64_t tick) {
    // Most games commit every tick, and then there is nothing to search for.
    uint64_t later = (uint64_t)(h->tick - tick) + 1;
    if (later < h->count && h->kept[h->count - later - 1]->tick == tick - 1)
        return h->count - later;
    size_t low = 0, high = h->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (h->kept[middle]->tick < tick)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t count_expired(const history *h) {
    int64_t oldest = h->tick - h->length;
    return !h->count || h->kept[0]->tick >= oldest ? 0 : count_before(h, oldest);
}

void history_expire(history *h) {
    size_t expired = count_expired(h);
    if (!expired)
        return;
    assert(expired < h->count);
    for (size_t i = 0; i < expired; i++)
        commit_destroy(h->kept[i]);
    h->count -= expired;
    memmove(h->kept, h->kept + expired, h->count * sizeof *h->kept);
    retired_set *retired = &h->retired;
    while (retired->first && retired->first->until < 2 * (h->number + 1 - h->count))
        retired_drop(retired, retired->first);
    if (retired->first)
        tree_maintain(&retired->tree, BUILD_QUICK);
    else
        retired_clear(retired);
}

bool history_clamp(const history *h, double *at) {
    if (!h->count)
        return false;
    *at = lesser(greater(*at, (double)h->kept[count_expired(h)]->tick), (double)h->tick);
    return true;
}

moment history_moment(const history *h, double at) {
    size_t next = count_before(h, (int64_t)floor(at) + 1);
    assert(next > 0);
    if (next == h->count)
        return (moment){2 * h->number, h->kept[h->count - 1], 0};
    double from = (double)h->kept[next - 1]->tick, to = (double)h->kept[next]->tick;
    return (moment){2 * (h->number - (h->count - next)) + 1, h->kept[next], (at - from) / (to - from)};
}

#include "server/viewer/sampler.h"

#include "common/system/clock.h"
#include "engine/base/random.h"

enum {
    LARGE_OP = 32,
    BURST = 64, // The samples that a group may take in a period while its queries are few.
    // A group gets so many samples in each period, and a twentieth of the time to have them explained.
    SAMPLES_A_PERIOD = 18,
    TIME_SHARE = 20
};
#define PERIOD (100 * CLOCK_MILLISECOND)

#define RELAXED(operation, ...) atomic_##operation##_explicit(__VA_ARGS__, memory_order_relaxed)

// The first of the rows from `row` up to `end` to take, or else `end`. Threads that race here only disturb the choice.
static uint64_t choose(sample_group *group, uint64_t row, uint64_t end) {
    uint64_t next = RELAXED(load, &group->next);
    if (next >= end || RELAXED(load, &group->allowance) <= 0)
        return end;
    row = next > row ? next : row;
    RELAXED(fetch_sub, &group->allowance, 1);
    // Uneven steps, or a tick's rows and the stride could fall into step, and show the same few for ever.
    RELAXED(store, &group->next, row + 1 + mix64(row) % (2 * (uint64_t)RELAXED(load, &group->stride) - 1));
    return row;
}

bool sampler_is_committed(const sampler *s, const world *w) {
    double tick = latest_tick(w);
    return !isnan(tick) && (isnan(s->written_after) || s->written_after < tick);
}

void sampler_date(const sampler *s, const world *w, sample *taken) {
    taken->tick = latest_tick(w);
    taken->revision = *s->revision;
    taken->writes = s->observer.writes;
    // A query that saw just what a commit holds can be explained at that tick, whatever is written next.
    double at = taken->tick;
    if (!taken->row.rewound && sampler_is_committed(s, w) && world_clamp_time(w, &at)) {
        taken->row.rewound = true;
        taken->row.at = at;
    }
}

// Room for a sample, with the mutex held; or NULL.
static sample *claim(sampler *s) {
    pthread_mutex_lock(&s->mutex);
    if (s->pending_count == MOST_PENDING) {
        pthread_mutex_unlock(&s->mutex);
        return NULL;
    }
    return &s->pending[s->pending_count++];
}

// Finishes a claimed sample, and lets go of the mutex.
static void submit(sampler *s, const world *w, sample *taken, unsigned group) {
    taken->group = group;
    sampler_date(s, w, taken);
    pthread_mutex_unlock(&s->mutex);
}

static void on_queries(batch_observer *observer, const world *w, const observed_queries *queries) {
    sampler *s = (sampler *)observer;
    unsigned group = queries->kind * GROUPS_A_KIND + queries->rows[0].rewound * 2u + (queries->op_rows > LARGE_OP);
    uint64_t first = RELAXED(fetch_add, &s->groups[group].rows, queries->count), end = first + queries->count;
    for (uint64_t row = first; row < end && (row = choose(&s->groups[group], row, end)) < end; row++) {
        sample *room = claim(s);
        if (!room)
            return;
        sample_query(room, w, queries, row - first);
        submit(s, w, room, group);
    }
}

// The same for a move or a push, if it is to be sampled.
static sample *claim_motion(sampler *s, int kind) {
    sample_group *group = &s->groups[kind * GROUPS_A_KIND];
    uint64_t row = RELAXED(fetch_add, &group->rows, 1);
    return choose(group, row, row + 1) == row ? claim(s) : NULL;
}

static void on_move(batch_observer *observer, const world *w, const move_request *request, const move_result *result) {
    sampler *s = (sampler *)observer;
    sample *room = result->state == MOVER_MOVED ? claim_motion(s, SAMPLE_MOVE) : NULL;
    if (!room)
        return;
    sample_move(room, w, request, result);
    submit(s, w, room, SAMPLE_MOVE * GROUPS_A_KIND);
}

static void on_push(batch_observer *observer, const world *w, const push_request *request, const push_result *result) {
    sampler *s = (sampler *)observer;
    sample *room = claim_motion(s, SAMPLE_PUSH);
    if (!room)
        return;
    sample_push(room, w, request, result);
    submit(s, w, room, SAMPLE_PUSH * GROUPS_A_KIND);
}

static void on_writing(batch_observer *observer, const world *w, const uint64_t *ids, size_t count) {
    sampler *s = (sampler *)observer;
    s->written_after = fmax(s->written_after, latest_tick(w));
    if (s->overflowed)
        return;
    buffer_append(&s->changed, ids, count * sizeof *ids);
    // By then, reading every body is less work.
    s->overflowed = s->changed.failed || s->changed.size / sizeof(uint64_t) > 4 * world_body_count(w) + 4096;
}

void sampler_init(sampler *s, const uint64_t *revision) {
    s->revision = revision;
    s->observer = (batch_observer){.queried = on_queries, .moved = on_move, .pushed = on_push, .writing = on_writing};
    s->overflowed = true;
    s->pending = s->storage[0];
    s->taken = s->storage[1];
    s->paced_at = clock_now();
    pthread_mutex_init(&s->mutex, NULL);
    for (sample_group *group = s->groups; group < s->groups + SAMPLE_GROUPS; group++) {
        atomic_init(&group->stride, 1);
        atomic_init(&group->allowance, BURST);
    }
}

void sampler_free(sampler *s) {
    for (size_t i = 0; i < s->pending_count; i++)
        shape_release(s->pending[i].hull);
    buffer_free(&s->changed);
    pthread_mutex_destroy(&s->mutex);
}

uint64_t sampler_rows(sampler *s) {
    uint64_t rows = 0;
    for (size_t i = 0; i < SAMPLE_GROUPS; i++)
        rows += RELAXED(load, &s->groups[i].rows);
    return rows;
}

sample *sampler_take(sampler *s, size_t *count) {
    pthread_mutex_lock(&s->mutex);
    sample *full = s->pending;
    *count = s->pending_count;
    s->pending = s->taken;
    s->taken = full;
    s->pending_count = 0;
    pthread_mutex_unlock(&s->mutex);
    return full;
}

void sampler_charge(sampler *s, const sample *explained, int64_t nanoseconds) {
    s->groups[explained->group].time_owed += nanoseconds * TIME_SHARE;
}

void sampler_pace(sampler *s, int64_t now) {
    int64_t elapsed = now - s->paced_at;
    if (elapsed < PERIOD)
        return;
    s->paced_at = now;
    for (sample_group *group = s->groups; group < s->groups + SAMPLE_GROUPS; group++) {
        uint64_t rows = RELAXED(load, &group->rows), recent = rows - group->paced_rows;
        uint32_t stride = (uint32_t)lesser((double)recent / SAMPLES_A_PERIOD + 1, 1e9);
        group->paced_rows = rows;
        group->time_owed = group->time_owed > elapsed ? group->time_owed - elapsed : 0;
        RELAXED(store, &group->stride, stride);
        if (stride == 1)
            RELAXED(store, &group->next, rows);
        RELAXED(store, &group->allowance, group->time_owed ? 0 : stride == 1 ? BURST : 2 * SAMPLES_A_PERIOD);
    }
}

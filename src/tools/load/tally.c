#include "tools/load/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

tally *tally_create(int64_t budget) {
    tally *t = calloc(1, sizeof *t);
    if (!t)
        return NULL;
    pthread_mutex_init(&t->lock, NULL);
    t->budget = budget;
    t->interval_length = CLOCK_SECOND / 8;
    return t;
}

static void widen_intervals(tally *t) {
    for (size_t i = 1; i < t->interval_count; i++) {
        histogram_merge(&t->intervals[i / 2].latency, &t->intervals[i].latency);
        t->intervals[i / 2].errors += t->intervals[i].errors;
        memset(&t->intervals[i], 0, sizeof(interval));
    }
    t->interval_count = (t->interval_count + 1) / 2;
    t->interval_length *= 2;
}

static interval *interval_at(tally *t, int64_t time) {
    int64_t offset = time > t->start ? time - t->start : 0;
    while (offset / t->interval_length >= TALLY_INTERVALS)
        widen_intervals(t);
    size_t index = (size_t)(offset / t->interval_length);
    if (index >= t->interval_count)
        t->interval_count = index + 1;
    return &t->intervals[index];
}

static void count_error(tally *t, const collided_error *error) {
    size_t i = 0;
    while (i < t->error_kind_count && strcmp(t->error_kinds[i].first.code, error->code) != 0)
        i++;
    if (i == TALLY_ERROR_KINDS)
        t->error_kinds[--i].first = (collided_error){.code = "other", .message = "errors of further kinds"};
    else if (i == t->error_kind_count)
        t->error_kinds[t->error_kind_count++].first = *error;
    t->error_kinds[i].count++;
    t->errors++;
}

void tally_add(tally *t, const tick_outcome *tick) {
    int64_t latency = tick->ended - tick->due;
    pthread_mutex_lock(&t->lock);
    interval *then = interval_at(t, tick->due);
    t->ticks++;
    t->queries += tick->queries;
    t->late_ticks += tick->error || latency > t->budget;
    if (!tick->error || strcmp(tick->error->code, "not_sent") != 0)
        histogram_add(&t->lag, tick->lag);
    // A quick refusal must not flatter the latency, nor a slow failure be left out of it.
    if (!tick->error || latency > t->budget) {
        histogram_add(&t->latency, latency);
        histogram_add(&then->latency, latency);
    }
    if (tick->error) {
        count_error(t, tick->error);
        then->errors++;
    }
    pthread_mutex_unlock(&t->lock);
}

void tally_add_thread(tally *t, int64_t waited, uint64_t lost_connections, uint64_t redirections) {
    double seconds = seconds_of(clock_now() - t->start);
    pthread_mutex_lock(&t->lock);
    t->seconds = fmax(t->seconds, seconds);
    t->busy = fmax(t->busy, seconds > 0 ? 1 - seconds_of(waited) / seconds : 0);
    t->lost_connections += lost_connections;
    t->redirections += redirections;
    pthread_mutex_unlock(&t->lock);
}

bool tally_blames_tester(const tally *t) {
    int64_t lag = histogram_quantile(&t->lag, 0.99);
    return t->busy > 0.9 || (lag > t->budget / 4 && lag > histogram_quantile(&t->latency, 0.99) / 2);
}

bool tally_within_budget(const tally *t) {
    return t->ticks && !t->errors && !t->lost_connections && !t->wrong && t->late_ticks <= t->ticks / 100;
}

#include "engine/base/random.h"
#include "tools/load/tally.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b) {
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

Test(histogram, quantiles_are_never_below_the_sorted_value_nor_a_percent_above) {
    enum { COUNT = 10000 };
    static int64_t values[COUNT];
    static histogram halves[2];
    rng dice = {1};
    for (int i = 0; i < COUNT; i++) {
        values[i] = (int64_t)exp(rng_between(&dice, 0, 28));
        histogram_add(&halves[i % 2], values[i]);
    }
    histogram_merge(&halves[0], &halves[1]);
    qsort(values, COUNT, sizeof *values, ascending);
    for (int rank = 1; rank <= COUNT; rank += 3) {
        int64_t found = histogram_quantile(&halves[0], (double)rank / COUNT), exact = values[rank - 1];
        cr_assert(found >= exact && found <= exact + exact / 128, "rank %d: %ld for %ld", rank, found, exact);
    }
    cr_assert_eq(histogram_quantile(&halves[0], 1), values[COUNT - 1]);
}

Test(histogram, holds_durations_beyond_its_range) {
    static histogram h;
    cr_assert_eq(histogram_quantile(&h, 0.5), 0);
    histogram_add(&h, -5);
    histogram_add(&h, INT64_MAX);
    cr_assert_eq(histogram_quantile(&h, 0.5), 0);
    cr_assert_eq(histogram_quantile(&h, 1), INT64_MAX);
}

static void add_ticks(tally *t, int count, int64_t milliseconds, int64_t lag, const collided_error *error) {
    for (int i = 0; i < count; i++)
        tally_add(t, &(tick_outcome){0, lag * CLOCK_MILLISECOND, milliseconds * CLOCK_MILLISECOND, 0, error});
}

Test(tally, one_tick_in_a_hundred_may_be_late) {
    tally *t = tally_create(5 * CLOCK_MILLISECOND);
    cr_assert_not(tally_within_budget(t));
    add_ticks(t, 99, 5, 0, NULL);
    add_ticks(t, 1, 6, 0, NULL);
    cr_assert(tally_within_budget(t));
    add_ticks(t, 1, 6, 0, NULL);
    cr_assert_not(tally_within_budget(t));
    free(t);
}

Test(tally, failures_never_improve_the_latency) {
    tally *t = tally_create(5 * CLOCK_MILLISECOND);
    add_ticks(t, 10, 4, 0, NULL);
    add_ticks(t, 1000, 0, 0, &(collided_error){.code = "no_world"});
    add_ticks(t, 1, 900, 0, &(collided_error){.code = "no_reply"});
    cr_assert_geq(histogram_quantile(&t->latency, 0.5), 4 * CLOCK_MILLISECOND);
    cr_assert_eq(t->latency.max, 900 * CLOCK_MILLISECOND);
    cr_assert(t->errors == 1001 && t->late_ticks == 1001 && t->error_kind_count == 2);
    free(t);
}

Test(tally, blames_the_tester_only_for_its_own_delays) {
    tally *t = tally_create(5 * CLOCK_MILLISECOND);
    add_ticks(t, 100, 500, 10, NULL);
    cr_assert_not(tally_blames_tester(t));
    add_ticks(t, 100, 500, 400, NULL);
    cr_assert(tally_blames_tester(t));
    free(t);
}

Test(tally, a_long_run_keeps_every_tick_in_its_stretch) {
    tally *t = tally_create(CLOCK_SECOND);
    for (int64_t second = 0; second < 1000; second++)
        tally_add(t, &(tick_outcome){.due = second * CLOCK_SECOND, .ended = second * CLOCK_SECOND + 1});
    cr_assert(t->interval_length == 8 * CLOCK_SECOND && t->interval_count == 125);
    for (size_t i = 0; i < t->interval_count; i++)
        cr_assert_eq(t->intervals[i].latency.count, 8);
    free(t);
}

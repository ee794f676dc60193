#include <criterion/criterion.h>

#include "engine/base/random.h"
#include "server/net/cadence.h"

enum { WINDOW = 200000, TICK = 16666667, MESSAGES = 2000 };

typedef struct {
    double met;     // The share of the messages that came while the loop polled.
    double polling; // The share of the time.
} outcome;

// Each message is up to `jitter` behind its time, and every `stumble`th is a third of a period late.
static outcome play(int64_t period, int64_t jitter, int stumble, int64_t window) {
    rng r = {1};
    cadence c = {0};
    polling_span due = {0};
    int64_t met = 0, polled = 0, now = 0;
    for (int i = 1; i <= MESSAGES; i++) {
        now = i * period + (int64_t)rng_between(&r, 0, (double)jitter) + (stumble && i % stumble == 0 ? period / 3 : 0);
        met += now >= due.from && now < due.until;
        if (now > due.from)
            polled += (now < due.until ? now : due.until) - due.from;
        due = cadence_note(&c, now, window);
        cr_assert(!due.from || due.from > now);
    }
    return (outcome){(double)met / MESSAGES, (double)polled / (double)now};
}

Test(cadence, a_steady_tick_is_met_at_little_cost) {
    outcome o = play(TICK, 150000, 0, WINDOW);
    cr_expect_gt(o.met, 0.99);
    cr_expect_lt(o.polling, 0.03);
}

Test(cadence, a_late_tick_costs_only_itself_and_the_next) {
    cr_expect_gt(play(TICK, 0, 20, WINDOW).met, 0.89);
}

Test(cadence, messages_at_random_times_are_hardly_polled_for) {
    cr_expect_lt(play(TICK, TICK, 0, WINDOW).polling, 0.001);
}

Test(cadence, no_period_makes_it_poll_more_than_a_tenth_of_the_time) {
    for (int64_t period = WINDOW; period < 100 * TICK; period += period / 4)
        for (int64_t jitter = 0; jitter < period && jitter <= 4 * WINDOW; jitter += WINDOW)
            cr_expect_leq(play(period, jitter, 7, WINDOW).polling, 0.1);
}

Test(cadence, a_window_of_zero_turns_it_off) {
    cr_expect_eq(play(TICK, 0, 0, 0).polling, 0);
}

Test(cadence, a_new_tick_rate_is_learned) {
    cadence c = {0};
    polling_span due = {0};
    int64_t now = 0;
    for (int i = 0; i < 110; i++)
        due = cadence_note(&c, now += i < 100 ? TICK : 2 * TICK, WINDOW);
    cr_expect(due.from < now + 2 * TICK && now + 2 * TICK < due.until);
}

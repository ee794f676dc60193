#include "server/net/cadence.h"

#include <stdlib.h>

enum {
    // In windows. The timer's own wake-up is as slow as the one that it spares the message, so it is set well ahead.
    EARLY = 2,
    LATE = 1,
    // So polling takes at most a tenth of the time.
    SHORTEST_PERIOD = 10 * (EARLY + LATE),
    // A message that is on time earns 1. Those that come at random seldom earn enough, and one late tick is forgiven.
    TRUST_TO_POLL = 3,
    MOST_TRUST = 8,
    COST_OF_A_MISS = 2,
    // The period moves by this part of each error, which evens out the jitter.
    SMOOTHING = 8,
};

polling_span cadence_note(cadence *c, int64_t arrived, int64_t window) {
    int64_t gap = arrived - c->last, error = gap - c->period;
    c->last = arrived;
    if (llabs(error) <= EARLY * window) {
        c->period += error / SMOOTHING;
        c->trust += c->trust < MOST_TRUST;
    } else if ((c->trust -= COST_OF_A_MISS) <= 0) {
        c->period = gap;
        c->trust = 0;
    }
    if (!window || c->trust < TRUST_TO_POLL || c->period < SHORTEST_PERIOD * window)
        return (polling_span){0};
    return (polling_span){arrived + c->period - EARLY * window, arrived + c->period + LATE * window};
}

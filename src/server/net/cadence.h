// Learns the tick of a game from when its messages come, so that a loop can be awake for the next one.
#pragma once

#include <stdint.h>

// Times are by clock_now. Zero it before its first use.
typedef struct {
    int64_t last, period;
    int trust; // In the period.
} cadence;

// When to poll. Both are 0 for never.
typedef struct {
    int64_t from, until;
} polling_span;

// Takes the time of a message that ended an idle spell, and says when to poll for the next. `window` is --busy-poll.
polling_span cadence_note(cadence *c, int64_t arrived, int64_t window);

// One thread's share of the matches, played open loop: each tick is sent when it is due, answered or not, and timed
// from then. So a stall counts against every tick that falls into it, and not only the one that met it.
#pragma once

#include "tools/load/channels.h"
#include "tools/load/venue.h"
#include "tools/load/verify.h"

#include <stdatomic.h>

typedef struct timed_tick {
    tick tick;
    int64_t due, lag;
    collided_error refusal; // Has a code if it could not be sent.
    uint64_t life;          // The match's, when it was written.
    struct timed_tick *next;
} timed_tick;

typedef struct running_match {
    match match;
    int64_t phase; // When in the period its ticks are due.
    channel *channel;
    struct running_match *next_on_channel;
    collided_world *world;

    int64_t sent, planned; // Timed ticks. The set-up's, number 0, is not among them.
    timed_tick *oldest, *newest, *prepared, *spare;
    size_t in_flight;
    int64_t freed; // When it last stopped having too many in flight.

    uint64_t life; // Rises whenever its bodies have to be put again.
    bool fresh;
    int64_t unbroken; // Ticks in a row that succeeded.
    size_t queries;   // In the latest tick.
    collided_request *revival;
    int64_t next_revival;
    size_t source; // Which copy of the level.
} running_match;

typedef struct {
    const venue *venue;
    tally *figures;
    size_t window; // The most ticks of one match in flight. Later ones wait, while their clocks run.
    atomic_bool stop, finished;

    channel_set channels;
    running_match *matches; // In the order of their phases.
    size_t match_count, in_flight;
    int64_t horizon; // No tick that is due later is sent.
    bool gave_up;
    answer_sample sample;
    pthread_t thread;
} driver;

// Connects, and makes and fills the worlds of the matches that use connections `first` to `first + count - 1`. Set
// venue, figures, window and sample before. Close it also after a failure.
bool driver_open(driver *d, size_t first, size_t count, collided_error *error);
// A thread's function. It starts at figures->start.
void *driver_run(void *context);
void driver_close(driver *d);

// One copy of a recording being played: its worlds, and its requests in flight.
#pragma once

#include "tools/load/channels.h"
#include "tools/replay/player.h"

typedef struct {
    collided_world *route;
    uint32_t recorded_epoch, epoch;
    int64_t revisions_behind; // The recorded world had a past before the recording.
    size_t in_flight;
    bool held; // A create that makes or copies it is in flight.
} replayed_world;

typedef struct sent_step {
    struct sent_step *next;
    const script_step *step;
    recorded_exchange recorded;
    collided_request *request;
    collided_error refusal; // If there is no request.
    int64_t due, lag, revisions_behind;
} sent_step;

typedef struct {
    const script *script;
    const replay_plan *plan;
    tally *figures;
    uint64_t *first_difference; // The number of its entry, under the figures' lock.
    size_t number;
    channel *channels; // Its worlds are dealt out among them.
    size_t channel_count;

    replayed_world *worlds;
    size_t next, end; // The steps still to send.
    sent_step *oldest, *newest;
    size_t in_flight, bytes_in_flight;
    bool blocked;
    int64_t unblocked;     // When it last could go on after having to wait for a reply.
    collided_error mishap; // The first failure in the opening.
} replay_copy;

// The caller has set the members up to channel_count. False if memory ran out.
bool copy_open(replay_copy *c);
// When its next step is due; INT64_MAX if it has none, or must wait for a reply.
int64_t copy_next_due(replay_copy *c);
void copy_send(replay_copy *c, channel_set *set);
// Takes in the replies that have come.
void copy_collect(replay_copy *c);
// What is still in flight is counted as unanswered.
void copy_close(replay_copy *c);

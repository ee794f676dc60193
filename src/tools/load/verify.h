// Holds a sample of the answers against brute force. Answers are set aside during the run and checked after it, so
// that checking takes no time from the ticks.
//
// Brute force tests every piece of the level and every player's body, at the query's tick. It shares the tests of one
// pair of shapes with the server, and nothing else: no tree, history, lock or thread.
#pragma once

#include "tools/load/replica.h"
#include "tools/load/scenario.h"
#include "tools/load/tally.h"

typedef struct {
    const match *match;
    int64_t tick;
    question asked;

    size_t hit_count;
    bool cut_short; // There were more hits.
    uint64_t bodies[KEPT_HITS];
    double measure; // The first hit's t or distance.
    double at;
    vec position; // Of a mover.
    bool stuck;
    vec *feet; // Of each player, at the query's own tick and the three from the one that it is rewound to.
} kept_answer;

// An even sample of all that it is offered.
typedef struct {
    kept_answer *answers;
    size_t count, capacity;
    uint64_t offered;
    rng dice;
} answer_sample;

// Offers the answer to the tick's chosen query.
void verify_offer(answer_sample *sample, const match *m, const tick *t);
void verify_free(answer_sample *sample);
// False, with the reason, if the answer is wrong.
bool verify_answer(const replica *level, const kept_answer *answer, char reason[TALLY_TEXT]);
// Checks the sample, or as much of it as there is time for, and counts the outcome.
void verify_sample(const replica *level, const answer_sample *sample, double seconds, tally *figures);

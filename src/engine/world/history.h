// The past of a world, kept so that a commit costs only what changed and a query rolls nothing back.
//
// Time is counted in phases. With commits numbered from 1, phase 2n is commit n while it is the latest, and phase
// 2n + 1 is the stretch from commit n up to the next. In any phase, each body that existed is in exactly one place:
//
// - in the present trees, if it has not changed since: its slot's `since` is that phase or an earlier one;
// - in the commit that ends the stretch, or that is the latest, if it changed on the way to that commit;
// - among the retired, if it rested then and has changed since.
//
// An odd `since`, 2n + 1, says that the body is change number `change` of commit n, which may be the one to come.
#pragma once

#include "engine/world/commit.h"
#include "engine/world/retired.h"

typedef struct {
    uint32_t length; // In ticks.
    bool ticked;
    int64_t tick;
    uint64_t number; // The latest commit's.
    commit **kept;   // Oldest first. Those that have run out stay until history_expire.
    size_t count, capacity;
    change *pending;
    size_t pending_count, pending_capacity;
    retired_set retired;
} history;

// Its commits are numbered from `number` + 1.
void history_init(history *h, const world_settings *settings, uint64_t number);
void history_clear(history *h);

// The `since` of a body that is new, or has jumped.
static inline uint64_t history_now(const history *h) {
    return 2 * (h->number + 1);
}

// Whether history_record has anything to do before a write to this body.
static inline bool history_must_record(const history *h, const slot_state *state, bool holds) {
    return h->count && (state->since < history_now(h) || (holds && state->since > history_now(h)));
}

// Keeps what a write is about to overwrite. False if memory ran out.
bool history_record(history *h, tier *top, uint32_t slot, bool holds);
// Takes back the latest record, given the slot's `since` and `change` before it.
void history_unrecord(history *h, slot_state *state, uint64_t since, uint32_t change_number);

// False if memory ran out.
bool history_commit(history *h, int64_t tick, const tier *top);
// Takes back the latest commit, given `ticked` and `tick` before it.
void history_uncommit(history *h, bool ticked, int64_t tick);
// Frees what is too old. Nothing before it can be taken back.
void history_expire(history *h);

// False if no commit is kept.
bool history_clamp(const history *h, double *at);

typedef struct {
    uint64_t phase;
    const commit *commit;
    double fraction; // Of the way to that commit.
} moment;

// `at` has been clamped.
moment history_moment(const history *h, double at);

// A body in a moment: at `fraction` of the way from `state` to `next`.
typedef struct {
    const body *state, *next;
    double fraction;
} past_body;

// `state` is NULL if the commit does not speak for that body in this moment.
static inline past_body moment_body(const moment *m, uint32_t number) {
    const change *ch = m->commit->changes + number;
    const body *after = m->commit->after + number;
    if (m->phase % 2 == 0)
        return (past_body){.state = ch->holds ? NULL : after};
    return (past_body){ch->before, after, ch->holds ? 0 : m->fraction};
}

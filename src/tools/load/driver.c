#include "tools/load/driver.h"

#include <sys/prctl.h>

// How long after the end ticks that are overdue may still be sent, and how long replies are awaited after a stop.
#define GRACE (2 * CLOCK_SECOND)
#define REVIVAL_PAUSE (200 * CLOCK_MILLISECOND)

// So many are sent between two looks at the replies.
enum { BURST = 4 };

static int64_t due_time(const driver *d, const running_match *m, int64_t index) {
    return d->figures->start + m->phase + clock_span((double)index / d->venue->plan->rate);
}

static const char *world_name(const running_match *m, char name[WORLD_NAME_MAX]) {
    const load_plan *plan = m->match.plan;
    return target_world_name(&plan->target, "match", plan->scenario->one_world ? 0 : m->match.number, name);
}

static void recycle(running_match *m, timed_tick *t) {
    t->next = m->spare;
    m->spare = t;
}

// Writes the next tick. False if memory ran out.
static bool prepare(driver *d, running_match *m, int64_t number) {
    timed_tick *t = m->spare = m->spare ? m->spare : calloc(1, sizeof *t);
    if (!t || !(t->tick.batch || (t->tick.batch = collided_batch_new(m->world))))
        return false;
    m->spare = t->next;
    collided_batch_clear(t->tick.batch);
    t->tick = (tick){.batch = t->tick.batch, .number = number, .fresh = m->fresh};
    if (d->sample.capacity)
        t->tick.chosen = 1 + rng_below(&d->sample.dice, (uint32_t)m->queries);
    t->life = m->life;
    t->next = NULL;
    t->refusal.code[0] = '\0';
    m->match.plan->scenario->write_tick(&m->match, &t->tick);
    m->queries = t->tick.queries;
    m->fresh = false;
    m->prepared = t;
    return true;
}

static void give_up_tick(driver *d, running_match *m, const collided_error *why) {
    tally_add(d->figures, &(tick_outcome){.due = due_time(d, m, m->sent++), .ended = clock_now(), .error = why});
}

static void send_tick(driver *d, running_match *m) {
    int64_t due = due_time(d, m, m->sent), lag = clock_now() - (due > m->freed ? due : m->freed);
    if (!m->prepared && !prepare(d, m, m->sent + 1)) {
        give_up_tick(d, m, &(collided_error){.code = "not_sent", .message = "the tester ran out of memory"});
        return;
    }
    timed_tick *t = m->prepared;
    t->due = due;
    t->lag = lag;
    m->prepared = NULL;
    *(m->oldest ? &m->newest->next : &m->oldest) = t;
    m->newest = t;
    m->in_flight++;
    d->in_flight++;
    m->sent++;
    collided_batch_send(t->tick.batch, &t->refusal);
    channels_watch(&d->channels, m->channel);
}

static bool may_send(const driver *d, const running_match *m, int64_t now) {
    if (m->sent >= m->planned || m->in_flight >= d->window || d->gave_up)
        return false;
    return due_time(d, m, m->sent) <= (now < d->horizon ? now : d->horizon);
}

static void start_afresh(running_match *m) {
    m->life++;
    m->fresh = true;
    if (m->prepared)
        recycle(m, m->prepared);
    m->prepared = NULL;
}

// A world that died with its node is made again, as a game would, from whichever copy of the level is left.
static void revive(driver *d, running_match *m) {
    const load_plan *plan = m->match.plan;
    if (m->revival || clock_now() < m->next_revival)
        return;
    char name[WORLD_NAME_MAX];
    packer params = {0};
    open_map map = pack_open_map(&params);
    pack_text(pack_key(&map, "world"), world_name(m, name));
    pack_text(pack_key(&map, "from"), target_world_name(&plan->target, "level", m->source % d->venue->copies, name));
    pack_uint(pack_key(&map, "history"), plan->scenario->history);
    pack_bool(pack_key(&map, "durable"), plan->target.durable);
    pack_number(pack_key(&map, "ttl"), LEFTOVER_TTL);
    pack_bool(pack_key(&map, "reuse"), true);
    m->revival = channel_send(m->world, "create", &params, true, NULL);
    pack_free(&params);
}

static void end_revival(running_match *m) {
    const msgpack_object *info = collided_request_wait(m->revival, NULL);
    if (info) {
        channel_rebind(m->world, (uint32_t)object_uint(object_get(info, "epoch")));
        start_afresh(m);
    } else {
        m->source++;
        m->next_revival = clock_now() + REVIVAL_PAUSE;
    }
    collided_request_free(m->revival);
    m->revival = NULL;
}

// Returns how many queries were answered, and sets *error if one was not.
static size_t count_answers(const tick *t, const collided_error **error) {
    size_t answered = t->queries;
    const collided_result *result;
    for (size_t op = 0; (result = collided_batch_result(t->batch, op)); op++) {
        answered -= result->error && answered;
        *error = *error ? *error : result->error;
    }
    return answered;
}

static void end_tick(driver *d, running_match *m, timed_tick *t) {
    const scenario *game = m->match.plan->scenario;
    collided_error refusal = t->refusal;
    bool applied = !refusal.code[0] && collided_batch_wait(t->tick.batch, &refusal);
    tick_outcome outcome = {.due = t->due, .lag = t->lag, .ended = clock_now(), .error = applied ? NULL : &refusal};
    outcome.queries = applied ? count_answers(&t->tick, &outcome.error) : 0;
    tally_add(d->figures, &outcome);
    if (t->life != m->life)
        return;
    if (applied && game->read_tick)
        game->read_tick(&m->match, &t->tick);
    // After a failure, what the world holds is unknown until its history has turned over.
    m->unbroken = outcome.error ? 0 : m->unbroken + 1;
    const collided_result *chosen = collided_batch_result(t->tick.batch, t->tick.asked.op);
    // So is its history once a durable world has changed nodes.
    if (t->tick.asked.at.rewind && chosen && chosen->at > t->tick.asked.at.tick && m->match.plan->target.durable)
        m->unbroken = 0;
    if (m->unbroken > (int64_t)game->history + 1)
        verify_offer(&d->sample, &m->match, &t->tick);
    if (!applied && (strcmp(refusal.code, "no_world") == 0 || strcmp(refusal.code, "stale_epoch") == 0))
        revive(d, m);
    else if (!applied && (t->tick.fresh || game->read_tick))
        start_afresh(m);
}

static void collect_match(driver *d, running_match *m) {
    bool ended = false;
    if (m->revival && channel_request_ended(m->revival))
        end_revival(m);
    for (timed_tick *t; (t = m->oldest) && channel_batch_ended(t->tick.batch); ended = true) {
        m->oldest = t->next;
        if (m->in_flight-- == d->window)
            m->freed = clock_now();
        d->in_flight--;
        end_tick(d, m, t);
        recycle(m, t);
    }
    // The schedule has passed over the ticks that were held back.
    while (ended && may_send(d, m, m->freed))
        send_tick(d, m);
    // Making up a tick is the game's work, so where there is time it is done before the clock starts.
    if (ended && !m->prepared && !m->in_flight && m->sent < m->planned)
        prepare(d, m, m->sent + 1);
}

static void collect_channel(void *context, channel *stirred) {
    for (running_match *m = stirred->owner; m; m = m->next_on_channel)
        collect_match(context, m);
}

// Counts the ticks that were due, but are still unanswered or unsent.
static void count_leftovers(driver *d) {
    static const collided_error unanswered = {.code = "no_reply", .message = "the run ended before the reply came"};
    static const collided_error unsent = {.code = "not_sent", .message = "earlier ticks were unanswered until the end"};
    for (running_match *m = d->matches; m < d->matches + d->match_count; m++) {
        for (const timed_tick *t = m->oldest; t; t = t->next)
            tally_add(d->figures, &(tick_outcome){t->due, t->lag, clock_now(), 0, &unanswered});
        while (m->sent < m->planned && due_time(d, m, m->sent) <= d->horizon)
            give_up_tick(d, m, &unsent);
    }
}

// The matches take turns, in the order of their phases.
static int64_t turn_time(const driver *d, uint64_t turn) {
    return due_time(d, &d->matches[turn % d->match_count], (int64_t)(turn / d->match_count));
}

static void play(driver *d) {
    int64_t end = d->horizon, last_moment = INT64_MAX;
    for (uint64_t turn = 0;;) {
        int64_t now = clock_now();
        if ((d->stop || load_interruption()) && last_moment == INT64_MAX) {
            d->horizon = now < end ? now : end;
            last_moment = now + GRACE;
        }
        d->gave_up = now > d->horizon + GRACE;
        for (int burst = 0; burst < BURST && turn_time(d, turn) <= (now < d->horizon ? now : d->horizon); burst++) {
            running_match *m = &d->matches[turn++ % d->match_count];
            while (may_send(d, m, now))
                send_tick(d, m);
            // Sending can end requests too, as when it finds the connection broken.
            collect_channel(d, m->channel);
        }
        bool scheduled = turn_time(d, turn) <= d->horizon && !d->gave_up;
        if (now >= last_moment || (!scheduled && !d->in_flight && now >= d->horizon))
            return;
        channels_wait(&d->channels, scheduled ? turn_time(d, turn) : now < d->horizon ? d->horizon : INT64_MAX);
    }
}

void *driver_run(void *context) {
    driver *d = context;
    prctl(PR_SET_TIMERSLACK, 1);
    uint64_t lost, redirections, earlier_redirections;
    channels_count(&d->channels, &lost, &earlier_redirections);
    d->horizon = d->figures->start + clock_span(d->venue->plan->seconds);
    play(d);
    count_leftovers(d);
    channels_count(&d->channels, &lost, &redirections);
    tally_add_thread(d->figures, d->channels.waited, lost, redirections - earlier_redirections);
    d->finished = true;
    return NULL;
}

static bool set_up_match(driver *d, running_match *m, collided_error *error) {
    const load_plan *plan = m->match.plan;
    char name[WORLD_NAME_MAX], source[WORLD_NAME_MAX];
    collided_world_options options = {
        .from = target_world_name(&plan->target, "level", m->source % d->venue->copies, source),
        .history = plan->scenario->history,
        .durable = plan->target.durable,
        .ttl = LEFTOVER_TTL,
        .reuse = true};
    if (!(m->world = collided_world_create(m->channel->client, world_name(m, name), &options, error)))
        return false;
    m->match.players = calloc((size_t)plan->players + 1, plan->scenario->player_size + 1);
    if (!m->match.players || !prepare(d, m, 0))
        return remote_error(error, "", "out of memory");
    timed_tick *first = m->prepared;
    m->prepared = NULL;
    recycle(m, first);
    if (!collided_batch_run(first->tick.batch, error))
        return false;
    if (plan->scenario->read_tick)
        plan->scenario->read_tick(&m->match, &first->tick);
    prepare(d, m, 1);
    channels_watch(&d->channels, m->channel);
    return true;
}

static int by_phase(const void *a, const void *b) {
    int64_t first = ((const running_match *)a)->phase, second = ((const running_match *)b)->phase;
    return (first > second) - (first < second);
}

// Matches do not keep time with each other, so each has a random phase.
static void add_match(driver *d, size_t number, size_t connection, channel *c) {
    const load_plan *plan = d->venue->plan;
    running_match *m = &d->matches[d->match_count++];
    *m = (running_match){
        .match = {plan, &d->venue->outline, number, {mix64((uint64_t)plan->seed) + mix64(number + 1)}, NULL},
        .channel = c,
        .source = connection,
        .fresh = true,
        .unbroken = INT32_MAX};
    double phase = rng_between(&m->match.dice, 0, fmin(1, plan->seconds * plan->rate));
    m->phase = clock_span(phase / plan->rate);
    m->planned = (int64_t)ceil(plan->seconds * plan->rate - phase);
}

bool driver_open(driver *d, size_t first, size_t count, collided_error *error) {
    const load_plan *plan = d->venue->plan;
    size_t matches = (size_t)plan->matches, connections = (size_t)plan->connections;
    d->matches = calloc((matches / connections + 1) * count, sizeof *d->matches);
    if (!d->matches)
        return remote_error(error, "", "out of memory");
    if (!channels_open(&d->channels, &plan->target.remote, first, count, error))
        return false;
    d->channels.collect = collect_channel;
    d->channels.context = d;
    for (size_t i = 0; i < count; i++)
        for (size_t number = first + i; number < matches; number += connections)
            add_match(d, number, first + i, &d->channels.channels[i]);
    qsort(d->matches, d->match_count, sizeof *d->matches, by_phase);
    for (running_match *m = d->matches; m < d->matches + d->match_count; m++) {
        m->next_on_channel = m->channel->owner;
        m->channel->owner = m;
        if (load_interruption())
            return remote_error(error, "", "interrupted");
        if (!set_up_match(d, m, error))
            return false;
    }
    return true;
}

static void free_ticks(timed_tick *first) {
    for (timed_tick *t = first, *next; t; t = next) {
        next = t->next;
        collided_batch_free(t->tick.batch);
        free(t);
    }
}

void driver_close(driver *d) {
    for (size_t i = 0; i < d->match_count; i++) {
        running_match *m = &d->matches[i];
        free_ticks(m->oldest);
        free_ticks(m->prepared);
        free_ticks(m->spare);
        collided_request_free(m->revival);
        collided_world_free(m->world);
        free(m->match.players);
    }
    channels_close(&d->channels);
    free(d->matches);
    verify_free(&d->sample);
}

#include "tools/replay/copy.h"

#include "engine/base/random.h"
#include "tools/replay/compare.h"

#include <inttypes.h>
#include <stdio.h>

// At full speed a deeper queue would only add its own length to the latency.
enum { MOST_IN_FLIGHT = 1024, MOST_AT_FULL_SPEED = 8, MOST_BYTES_IN_FLIGHT = 16 << 20 };

// Copies start up to this far apart, as matches do not keep time with each other.
static const double STAGGER = 0.1;

bool copy_open(replay_copy *c) {
    c->worlds = calloc(c->script->world_count, sizeof *c->worlds);
    for (size_t i = 0; c->worlds && i < c->script->world_count; i++)
        if (!(c->worlds[i].route = channel_route(&c->channels[i % c->channel_count])))
            return false;
    return c->worlds;
}

static bool is_timed(const replay_copy *c, const script_step *step) {
    return step >= c->script->steps + c->script->opening_count;
}

static bool must_wait(const replay_copy *c, const script_step *step) {
    const replayed_world *source = step->source == NO_WORLD ? NULL : &c->worlds[step->source];
    return c->in_flight >= (c->plan->speed > 0 ? MOST_IN_FLIGHT : MOST_AT_FULL_SPEED) ||
           c->bytes_in_flight >= MOST_BYTES_IN_FLIGHT || c->worlds[step->world].held ||
           (source && (source->held || source->in_flight));
}

static int64_t due_time(const replay_copy *c, const script_step *step) {
    if (c->plan->speed == 0 || !is_timed(c, step))
        return c->figures->start;
    double offset = c->number ? rng_between(&(rng){c->number}, 0, STAGGER) : 0;
    double seconds = (seconds_of(step->entry.time - c->script->start) + offset) / c->plan->speed;
    return c->figures->start + clock_span(seconds < 1e9 ? seconds : 1e9);
}

int64_t copy_next_due(replay_copy *c) {
    if (c->next == c->end)
        return INT64_MAX;
    bool blocked = must_wait(c, &c->script->steps[c->next]);
    if (c->blocked && !blocked)
        c->unblocked = clock_now();
    c->blocked = blocked;
    return blocked ? INT64_MAX : due_time(c, &c->script->steps[c->next]);
}

static void pack_name(const replay_copy *c, packer *out, uint32_t world) {
    char name[WORLD_NAME_MAX];
    pack_text(out, target_world_name(&c->plan->target, "world", c->number * c->script->world_count + world, name));
}

static void pass_on(const open_map *map, const recorded_exchange *e, const char *key) {
    const msgpack_object *value = loose_get(e->params, key);
    if (value)
        msgpack_pack_object(MSGPACK(pack_key(map, key)), *value);
}

// A guard that held must hold again, and one that failed must fail.
static void pack_batch(const open_map *map, const recorded_exchange *e, const replayed_world *w) {
    const msgpack_object *epoch = loose_get(e->params, "epoch"), *revision = loose_get(e->params, "revision");
    int64_t expected = loose_whole(revision) - w->revisions_behind;
    if (epoch)
        pack_uint(pack_key(map, "epoch"), loose_whole(epoch) == w->recorded_epoch ? w->epoch : ~w->epoch);
    if (revision)
        pack_int(pack_key(map, "revision"), expected >= 0 ? expected : ((int64_t)1 << 53) - 1);
    pass_on(map, e, "ops");
}

// A ttl that ran out is not in the recording, and would not run out at the same step now. So no world expires during a
// replay, and a create that made a new world replaces whatever is there.
static void pack_create(const replay_copy *c, const open_map *map, const script_step *step,
                        const recorded_exchange *e) {
    static const double SPARE_SECONDS = 3600;
    bool makes = exchange_makes_world(e);
    double lasts = c->plan->speed > 0 ? seconds_of(c->script->end - c->script->start) / c->plan->speed : 0;
    if (step->source != NO_WORLD)
        pack_name(c, pack_key(map, "from"), step->source);
    pack_int(pack_key(map, "dim"), loose_whole(object_get(e->result, "dim")));
    pass_on(map, e, "tolerance");
    pass_on(map, e, "history");
    pass_on(map, e, "durable");
    pack_number(pack_key(map, "ttl"), SPARE_SECONDS + (lasts < 1e8 ? lasts : 1e8));
    pack_bool(pack_key(map, makes ? "replace" : "reuse"), true);
}

static void start_request(replay_copy *c, sent_step *sent) {
    const script_step *step = sent->step;
    replayed_world *w = &c->worlds[step->world];
    packer params = {.failed = !exchange_unpack(&step->entry, &sent->recorded)};
    open_map map = pack_open_map(&params);
    pack_name(c, pack_key(&map, "world"), step->world);
    if (step->call == CALL_BATCH)
        pack_batch(&map, &sent->recorded, w);
    else if (step->call == CALL_CREATE)
        pack_create(c, &map, step, &sent->recorded);
    sent->request = channel_send(w->route, call_names[step->call], &params, step->call == CALL_INFO, &sent->refusal);
    pack_free(&params);
    w->revisions_behind -= step->call == CALL_BATCH && !is_timed(c, step);
    sent->revisions_behind = w->revisions_behind;
}

static void hold_worlds(replay_copy *c, const sent_step *sent, bool held) {
    if (!exchange_makes_world(&sent->recorded))
        return;
    c->worlds[sent->step->world].held = held;
    if (sent->step->source != NO_WORLD)
        c->worlds[sent->step->source].held = held;
}

void copy_send(replay_copy *c, channel_set *set) {
    const script_step *step = &c->script->steps[c->next++];
    int64_t now = clock_now(), due = c->plan->speed > 0 ? due_time(c, step) : now;
    sent_step *sent = malloc(sizeof *sent);
    if (!sent) {
        remote_error(&c->mishap, "not_sent", "the tester ran out of memory");
        tally_add(c->figures, &(tick_outcome){.due = due, .ended = now, .error = &c->mishap});
        return;
    }
    *sent = (sent_step){.step = step, .due = due, .lag = now - (due > c->unblocked ? due : c->unblocked)};
    start_request(c, sent);
    hold_worlds(c, sent, true);
    *(c->oldest ? &c->newest->next : &c->oldest) = sent;
    c->newest = sent;
    c->in_flight++;
    c->bytes_in_flight += step->entry.request_size;
    c->worlds[step->world].in_flight++;
    channels_watch(set, &c->channels[step->world % c->channel_count]);
}

static void count_comparison(replay_copy *c, const sent_step *sent, const msgpack_object *result, const char *code) {
    char difference[DIFFERENCE_MAX], when[32];
    bool same = reply_matches(&sent->recorded, result, code, sent->revisions_behind, difference);
    const script_step *step = sent->step;
    tally *t = c->figures;
    pthread_mutex_lock(&t->lock);
    t->checked++;
    if (!same && (!t->wrong++ || step->number < *c->first_difference)) {
        *c->first_difference = step->number;
        time_t second = step->entry.time / CLOCK_SECOND;
        strftime(when, sizeof when, "%FT%T", gmtime_r(&second, &(struct tm){0}));
        snprintf(t->first_wrong, sizeof t->first_wrong, "entry %" PRIu64 " (%s.%03dZ), %s in %s: %s", step->number,
                 when, (int)(step->entry.time % CLOCK_SECOND / CLOCK_MILLISECOND), call_names[step->call],
                 quote(loose_text(loose_get(sent->recorded.params, "world"))).string, difference);
    }
    pthread_mutex_unlock(&t->lock);
}

static bool is_servers_answer(const char *code) {
    return strcmp(code, "unreachable") != 0 && strcmp(code, "no_reply") != 0 && strcmp(code, "unavailable") != 0;
}

static void end_step(replay_copy *c, sent_step *sent) {
    const recorded_exchange *e = &sent->recorded;
    replayed_world *w = &c->worlds[sent->step->world];
    const msgpack_object *result = sent->request ? collided_request_wait(sent->request, &sent->refusal) : NULL;
    tick_outcome outcome = {.due = sent->due, .lag = sent->lag, .ended = clock_now()};
    if (result && exchange_makes_world(e)) {
        w->recorded_epoch = (uint32_t)object_uint(object_get(e->result, "epoch"));
        w->epoch = (uint32_t)object_uint(object_get(result, "epoch"));
        w->revisions_behind = loose_whole(object_get(e->result, "revision"));
    }
    if (!is_timed(c, sent->step)) {
        if (!result && !c->mishap.code[0])
            c->mishap = sent->refusal;
        return;
    }
    outcome.queries = result ? exchange_queries(e) : 0;
    outcome.error = result || object_is(object_get(e->error, "code"), sent->refusal.code) ? NULL : &sent->refusal;
    tally_add(c->figures, &outcome);
    if (result || (sent->request && is_servers_answer(sent->refusal.code)))
        count_comparison(c, sent, result, sent->refusal.code);
}

static void forget(replay_copy *c, sent_step *sent) {
    hold_worlds(c, sent, false);
    c->in_flight--;
    c->bytes_in_flight -= sent->step->entry.request_size;
    c->worlds[sent->step->world].in_flight--;
    exchange_free(&sent->recorded);
    collided_request_free(sent->request);
    free(sent);
}

void copy_collect(replay_copy *c) {
    c->newest = NULL;
    for (sent_step **link = &c->oldest, *sent; (sent = *link);) {
        if (sent->request && !channel_request_ended(sent->request)) {
            c->newest = sent;
            link = &sent->next;
            continue;
        }
        *link = sent->next;
        end_step(c, sent);
        forget(c, sent);
    }
}

void copy_close(replay_copy *c) {
    static const collided_error unanswered = {.code = "no_reply", .message = "the run ended before the reply came"};
    for (sent_step *sent = c->oldest, *next; sent; sent = next) {
        next = sent->next;
        tally_add(c->figures, &(tick_outcome){sent->due, sent->lag, clock_now(), 0, &unanswered});
        forget(c, sent);
    }
    for (size_t i = 0; c->worlds && i < c->script->world_count; i++)
        collided_world_free(c->worlds[i].route);
    free(c->worlds);
}

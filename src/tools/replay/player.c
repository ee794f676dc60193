#include "tools/replay/player.h"

#include "tools/load/progress.h"
#include "tools/replay/copy.h"

#include <stdatomic.h>
#include <sys/prctl.h>
#include <unistd.h>

// How long replies are awaited after an interruption.
#define GRACE (2 * CLOCK_SECOND)

enum { MOST_CONNECTIONS = 256, WATCH_MICROSECONDS = 20000 };

// Without --budget, a request is late after a tick at 60 Hz.
static const double DEFAULT_BUDGET = 1.0 / 60;

// One thread's share of the copies.
typedef struct {
    channel_set channels;
    replay_copy *copies;
    size_t count;
    pthread_t thread;
    atomic_bool finished;
} player;

static void collect_channel(void *context, channel *stirred) {
    (void)context;
    copy_collect(stirred->owner);
}

// A server that is gone would make each further step wait for the timeout in turn.
static bool has_lost_server(tally *t) {
    bool lost = false;
    pthread_mutex_lock(&t->lock);
    for (size_t i = 0; i < t->error_kind_count; i++)
        lost |= strcmp(t->error_kinds[i].first.code, "unreachable") == 0;
    pthread_mutex_unlock(&t->lock);
    return lost;
}

static void play_steps(player *p) {
    for (int64_t last_moment = INT64_MAX;;) {
        int64_t now = clock_now(), wake = INT64_MAX;
        if (last_moment == INT64_MAX && (load_interruption() || has_lost_server(p->copies->figures)))
            last_moment = now + GRACE;
        bool busy = false;
        for (replay_copy *c = p->copies; c < p->copies + p->count; c++) {
            bool sending = last_moment == INT64_MAX && !c->mishap.code[0];
            if (sending && copy_next_due(c) <= now) {
                copy_send(c, &p->channels);
                copy_collect(c);
            }
            int64_t due = sending ? copy_next_due(c) : INT64_MAX;
            wake = due < wake ? due : wake;
            busy |= c->in_flight || due < INT64_MAX;
        }
        if (!busy || now >= last_moment)
            return;
        channels_wait(&p->channels, wake);
    }
}

static void *run_player(void *context) {
    player *p = context;
    prctl(PR_SET_TIMERSLACK, 1);
    p->channels.waited = 0;
    play_steps(p);
    uint64_t lost, redirections, unsent = 0;
    channels_count(&p->channels, &lost, &redirections);
    for (replay_copy *c = p->copies; !load_interruption() && c < p->copies + p->count; c++)
        unsent += c->end - c->next;
    static const collided_error stopped = {.code = "not_sent", .message = "the replay could not go on"};
    for (int64_t now = clock_now(); unsent; unsent--)
        tally_add(p->copies->figures, &(tick_outcome){.due = now, .ended = now, .error = &stopped});
    tally_add_thread(p->copies->figures, p->channels.waited, lost, redirections);
    p->finished = true;
    return NULL;
}

// Connects, and plays the opening. `model` is the first of its copies.
static bool open_player(player *p, replay_copy model, size_t count, collided_error *error) {
    const script *s = model.script;
    size_t each = MOST_CONNECTIONS / (size_t)model.plan->copies;
    each = each < 1 ? 1 : each < s->world_count ? each : s->world_count;
    if (!(p->copies = calloc(count, sizeof *p->copies)))
        return remote_error(error, "", "out of memory");
    if (!channels_open(&p->channels, &model.plan->target.remote, model.number * each, count * each, error))
        return false;
    p->channels.collect = collect_channel;
    for (; p->count < count; model.number++) {
        model.channels = p->channels.channels + p->count * each;
        model.channel_count = each;
        model.end = s->opening_count;
        replay_copy *c = &p->copies[p->count++];
        *c = model;
        for (size_t i = 0; i < each; i++)
            c->channels[i].owner = c;
        if (!copy_open(c))
            return remote_error(error, "", "out of memory");
    }
    play_steps(p);
    for (replay_copy *c = p->copies; c < p->copies + count; c++) {
        if (c->mishap.code[0])
            return remote_error(error, c->mishap.code, "%s", c->mishap.message);
        c->end = s->count;
    }
    return !load_interruption() || remote_error(error, "", "interrupted");
}

static bool run_players(player *players, size_t count, tally *figures, double seconds) {
    size_t started = 0;
    figures->start = clock_now();
    while (started < count && pthread_create(&players[started].thread, NULL, run_player, &players[started]) == 0)
        started++;
    progress_line line = progress_start(figures, "requests", seconds, false);
    for (size_t i = 0; i < started; i++) {
        for (; !players[i].finished; usleep(WATCH_MICROSECONDS))
            progress_update(&line);
        pthread_join(players[i].thread, NULL);
    }
    progress_end(&line);
    return started == count;
}

tally *replay_run(const script *s, const replay_plan *plan, collided_error *error) {
    size_t copies = (size_t)plan->copies, threads = (size_t)target_threads(&plan->target);
    threads = threads < copies ? threads : copies;
    uint64_t first_difference = 0;
    tally *figures = tally_create(clock_span(plan->budget_ms > 0 ? plan->budget_ms / 1000 : DEFAULT_BUDGET));
    player *players = calloc(threads, sizeof *players);
    bool sound = (figures && players) || remote_error(error, "", "out of memory"), began = false;
    for (size_t i = 0; figures && players && sound && i < threads; i++) {
        size_t first = copies * i / threads;
        replay_copy model = {
            .script = s, .plan = plan, .figures = figures, .first_difference = &first_difference, .number = first};
        sound = open_player(&players[i], model, copies * (i + 1) / threads - first, error);
        began |= players[i].count;
    }
    double seconds = plan->speed > 0 ? seconds_of(s->end - s->start) / plan->speed : 0;
    if (figures && players && sound && !run_players(players, threads, figures, seconds))
        sound = remote_error(error, "", "cannot start a thread");
    for (player *p = players; p && p < players + threads; p++) {
        for (size_t i = 0; i < p->count; i++)
            copy_close(&p->copies[i]);
        channels_close(&p->channels);
        free(p->copies);
    }
    free(players);
    target_drop_worlds(&plan->target, "world", began ? copies * s->world_count : 0);
    if (sound)
        return figures;
    free(figures);
    return NULL;
}

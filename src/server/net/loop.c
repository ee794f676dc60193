#include "server/net/loop.h"

#include <sched.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/system/clock.h"
#include "common/system/thread.h"
#include "engine/base/memory.h"
#include "server/net/cadence.h"
#include "server/net/connection.h"
#include "server/service/thread_workspace.h"

enum { TIMER_MS = 100, SPARE_IDLE_MS = 2000, KEPT_BYTES = 8 << 20, KEPT_ALWAYS = 16 << 10 };

// The memory limit for each loop below which its working memory would be too large a part of it.
enum { ROOM_FOR_WORKSPACE = 4 << 20 };

static void trim(loop *l, exchange *e, size_t kept) {
    buffer *buffers[] = {&e->input, &e->output, &e->sending, &e->request.reply};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        if (buffers[i]->capacity > kept)
            service_discard(l->service, buffers[i]);
    if (e->request.memory.capacity > kept || !kept)
        request_free(&e->request);
}

static void destroy_exchange(loop *l, exchange *e) {
    trim(l, e, 0);
    memory_free(e);
}

exchange *loop_lend(loop *l) {
    l->spares_used = true;
    if (l->spare_count)
        return l->spares[--l->spare_count];
    exchange *e = memory_zeroed(1, sizeof *e);
    if (e)
        e->request.service = l->service;
    return e;
}

void loop_take_back(loop *l, exchange *e) {
    if (l->spare_count == SPARE_EXCHANGES) {
        destroy_exchange(l, e);
        return;
    }
    // Under a memory limit, what all the spares keep stays a small part of it.
    const service_settings *settings = &l->service->settings;
    size_t share = settings->limits.memory_bytes / 256 / (size_t)settings->threads;
    trim(l, e, settings->limits.memory_bytes && share < KEPT_BYTES ? share + KEPT_ALWAYS : KEPT_BYTES);
    frame_restart(&e->frame);
    buffer_clear(&e->input);
    buffer_clear(&e->output);
    buffer_clear(&e->sending);
    e->consumed = 0;
    l->spares[l->spare_count++] = e;
}

static void end_if_drained(loop *l) {
    if (!l->stopping || l->connections || uv_is_closing((uv_handle_t *)&l->bell))
        return;
    uv_close((uv_handle_t *)&l->bell, NULL);
    uv_close((uv_handle_t *)&l->timer, NULL);
    uv_close((uv_handle_t *)&l->rest_timer, NULL);
    uv_close((uv_handle_t *)&l->alarm, NULL);
}

void loop_forget(loop *l, connection *c) {
    *(c->previous ? &c->previous->next : &l->connections) = c->next;
    if (c->next)
        c->next->previous = c->previous;
    l->load--;
    end_if_drained(l);
}

static void on_timer(uv_timer_t *timer) {
    loop *l = timer->data;
    uint64_t now = uv_now(&l->uv);
    for (connection *c = l->connections; c; c = c->next) {
        if (l->stopping && now >= l->stop_by && !c->away)
            connection_close(c);
        else
            connection_check_time(c, now);
    }
    if (now - l->spares_checked < SPARE_IDLE_MS)
        return;
    for (int i = 0; !l->spares_used && i < l->spare_count; i++)
        trim(l, l->spares[i], KEPT_ALWAYS);
    l->spares_used = false;
    l->spares_checked = now;
}

static void on_bell(uv_async_t *bell) {
    loop *l = bell->data;
    pthread_mutex_lock(&l->inbox_mutex);
    connection *next = l->inbox;
    bool stop = l->stop_asked && !l->stopping;
    l->inbox = NULL;
    pthread_mutex_unlock(&l->inbox_mutex);
    while (next) {
        connection *c = next;
        next = c->next_in_inbox;
        connection_resume(c);
    }
    if (!stop)
        return;
    l->stopping = true;
    l->stop_by = uv_now(&l->uv) + (uint64_t)(l->settings->drain_seconds * 1000);
    for (connection *c = l->connections; c; c = c->next)
        connection_drain(c);
    end_if_drained(l);
}

// The bell is rung under the mutex, so that the loop cannot take the news and end while the bell is still in use.
void loop_post(loop *l, connection *c) {
    pthread_mutex_lock(&l->inbox_mutex);
    c->next_in_inbox = NULL;
    *(l->inbox ? &l->inbox_last->next_in_inbox : &l->inbox) = c;
    l->inbox_last = c;
    uv_async_send(&l->bell);
    pthread_mutex_unlock(&l->inbox_mutex);
}

static void on_rested(uv_timer_t *timer) {
    loop *l = timer->data;
    connection *c = l->resting;
    l->resting = c->next_in_inbox;
    if (!l->resting)
        uv_timer_stop(timer);
    connection_resume(c);
}

void loop_rest(loop *l, connection *c) {
    if (!l->resting)
        uv_timer_start(&l->rest_timer, on_rested, 1, 1);
    c->next_in_inbox = NULL;
    *(l->resting ? &l->resting_last->next_in_inbox : &l->resting) = c;
    l->resting_last = c;
}

void loop_stop(loop *l) {
    pthread_mutex_lock(&l->inbox_mutex);
    l->stop_asked = true;
    uv_async_send(&l->bell);
    pthread_mutex_unlock(&l->inbox_mutex);
}

static void on_alarm(uv_poll_t *alarm, int status, int events) {
    (void)status, (void)events;
    const loop *l = alarm->data;
    uint64_t times;
    (void)!read(l->alarm_descriptor, &times, sizeof times);
}

static void set_alarm(const loop *l, int64_t time) {
    struct itimerspec when = {.it_value = {time / CLOCK_SECOND, time % CLOCK_SECOND}};
    timerfd_settime(l->alarm_descriptor, TFD_TIMER_ABSTIME, &when, NULL);
}

// Waking a sleeping core takes longer than answering a small batch. So the loop polls for the next message while each
// follows closely on the last reply, and about the time at which a steady tick is due. It never does while workers are
// busy: yielding to one would give it the core for a whole time slice, which a sleeper can cut short.
static void turn_until_stopped(loop *l) {
    int64_t window = clock_span(l->settings->poll_seconds);
    cadence ticks = {0};
    polling_span due = {0};
    for (bool alive = true, eager = false; alive;) {
        int64_t idle_from = clock_now();
        while (alive && l->read_at < idle_from) {
            int64_t now = clock_now();
            bool expected = (eager && now - idle_from < window) || (now >= due.from && now < due.until);
            bool polling = expected && !pool_is_busy(l->service->workers);
            if (polling)
                sched_yield();
            alive = uv_run(&l->uv, polling ? UV_RUN_NOWAIT : UV_RUN_ONCE);
        }
        eager = l->read_at - idle_from < window;
        if (alive && !eager && (due = cadence_note(&ticks, l->read_at, window)).from)
            set_alarm(l, due.from);
    }
}

static void *run(void *argument) {
    loop *l = argument;
    pthread_setname_np(pthread_self(), "loop");
    // Taken now, since a full server could not spare it for the loop's first query.
    const service_settings *settings = &l->service->settings;
    if (settings->limits.memory_bytes / (size_t)settings->threads >= ROOM_FOR_WORKSPACE)
        thread_workspace();
    turn_until_stopped(l);
    while (l->spare_count)
        destroy_exchange(l, l->spares[--l->spare_count]);
    return NULL;
}

static bool open_handles(loop *l) {
    if (uv_poll_init(&l->uv, &l->alarm, l->alarm_descriptor) != 0)
        return false;
    if (uv_async_init(&l->uv, &l->bell, on_bell) != 0) {
        uv_close((uv_handle_t *)&l->alarm, NULL);
        return false;
    }
    uv_timer_init(&l->uv, &l->timer);
    uv_timer_init(&l->uv, &l->rest_timer);
    l->bell.data = l->timer.data = l->rest_timer.data = l->alarm.data = l;
    uv_timer_start(&l->timer, on_timer, TIMER_MS, TIMER_MS);
    uv_poll_start(&l->alarm, UV_READABLE, on_alarm);
    return true;
}

static void close_loop(loop *l) {
    uv_loop_close(&l->uv);
    if (l->alarm_descriptor >= 0)
        close(l->alarm_descriptor);
}

bool loop_start(loop *l, service *s, const server_settings *settings) {
    *l = (loop){.service = s, .settings = settings, .inbox_mutex = PTHREAD_MUTEX_INITIALIZER};
    if (uv_loop_init(&l->uv) != 0)
        return false;
    l->alarm_descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (l->alarm_descriptor >= 0 && open_handles(l)) {
        if (thread_start(&l->thread, run, l))
            return true;
        l->stopping = true;
        end_if_drained(l);
    }
    uv_run(&l->uv, UV_RUN_DEFAULT);
    close_loop(l);
    return false;
}

void loop_join(loop *l) {
    pthread_join(l->thread, NULL);
    close_loop(l);
    pthread_mutex_destroy(&l->inbox_mutex);
}

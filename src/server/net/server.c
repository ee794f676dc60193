#include "server/net/server.h"

#include <errno.h>
#include <unistd.h>

#include "common/system/log.h"
#include "common/system/thread.h"
#include "engine/base/memory.h"
#include "server/net/connection.h"
#include "server/service/trim.h"

enum { TIMER_MS = 100 };
// So many connections over the limit are told why; more are closed without a word.
enum { MOST_REFUSED = 32 };

static const int signal_numbers[] = {SIGTERM, SIGINT, SIGHUP};
enum { SIGNALS = sizeof signal_numbers / sizeof *signal_numbers };

typedef struct {
    service *service;
    const server_settings *settings;
    listener *listener;
    loop *loops;
    int loop_count;

    uv_loop_t uv;
    uv_poll_t arrivals;
    uv_timer_t timer;
    uv_signal_t signals[SIGNALS];
    uv_async_t prepared; // before_stop has returned.
    pthread_t preparer;
    trimmer trimmer;
    bool stopping, preparing;
} server;

static void deal(server *self, int descriptor) {
    loop *idlest = self->loops;
    size_t all = 0, limit = self->service->settings.limits.connections;
    for (loop *l = self->loops; l < self->loops + self->loop_count; l++) {
        all += l->load;
        if (l->load < idlest->load)
            idlest = l;
    }
    size_t open = counters_open_connections(&self->service->counters);
    if ((open >= limit && all >= limit + MOST_REFUSED) || !connection_create(idlest, descriptor, open >= limit)) {
        log_warning("turned a connection away: %s", open >= limit ? "too many are open" : "out of memory");
        counters_add(&self->service->counters, COUNTER(connections_refused), 1);
        close(descriptor);
    }
}

// False if the rest have to wait, for want of descriptors or memory.
static bool accept_some(server *self, int most) {
    while (most--) {
        int descriptor = accept4(self->listener->descriptor, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (descriptor >= 0) {
            deal(self, descriptor);
        } else if (errno == EAGAIN) {
            break;
        } else if (errno != EINTR && errno != ECONNABORTED) {
            log_error("cannot accept a connection: %s", strerror(errno));
            return false;
        }
    }
    return true;
}

static void on_arrival(uv_poll_t *arrivals, int status, int events) {
    (void)status, (void)events;
    if (!accept_some(arrivals->data, 256))
        uv_poll_stop(arrivals);
}

static void on_timer(uv_timer_t *timer) {
    server *self = timer->data;
    if (!self->stopping)
        service_expire(self->service);
    trimmer_look(&self->trimmer, self->service->workers);
    if (!uv_is_active((uv_handle_t *)&self->arrivals))
        uv_poll_start(&self->arrivals, UV_READABLE, on_arrival);
}

static void on_prepared(uv_async_t *prepared) {
    uv_stop(prepared->loop);
}

static void *prepare_to_stop(void *argument) {
    server *self = argument;
    self->settings->before_stop(self->settings->context);
    uv_async_send(&self->prepared);
    return NULL;
}

static void on_signal(uv_signal_t *handle, int number) {
    server *self = handle->data;
    const server_settings *settings = self->settings;
    if (number == SIGHUP && settings->reload)
        settings->reload(settings->context);
    if (number == SIGHUP || self->stopping)
        return;
    log_info("stopping on %s", number == SIGTERM ? "SIGTERM" : "SIGINT");
    self->stopping = true;
    self->service->ready = false;
    if (!settings->before_stop)
        uv_stop(&self->uv);
    else if (!(self->preparing = thread_start(&self->preparer, prepare_to_stop, self)))
        prepare_to_stop(self);
}

static bool watch(server *self) {
    self->arrivals.data = self->timer.data = self;
    for (int i = 0; i < SIGNALS; i++) {
        self->signals[i].data = self;
        if (uv_signal_init(&self->uv, &self->signals[i]) ||
            uv_signal_start(&self->signals[i], on_signal, signal_numbers[i]))
            return false;
    }
    return !uv_async_init(&self->uv, &self->prepared, on_prepared) && !uv_timer_init(&self->uv, &self->timer) &&
           !uv_timer_start(&self->timer, on_timer, TIMER_MS, TIMER_MS) &&
           !uv_poll_init_socket(&self->uv, &self->arrivals, self->listener->descriptor) &&
           !uv_poll_start(&self->arrivals, UV_READABLE, on_arrival);
}

static bool start_loops(server *self) {
    int wanted = self->service->settings.threads;
    self->loops = memory_zeroed((size_t)wanted, sizeof *self->loops);
    while (self->loops && self->loop_count < wanted &&
           loop_start(&self->loops[self->loop_count], self->service, self->settings))
        self->loop_count++;
    return self->loop_count == wanted;
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    uv_close(handle, NULL);
}

static void stop(server *self) {
    // Closing libuv's handles gives signals their default action back, and a second one must not cut the stop short.
    sigset_t signals;
    sigemptyset(&signals);
    for (int i = 0; i < SIGNALS; i++)
        sigaddset(&signals, signal_numbers[i]);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    if (self->preparing)
        pthread_join(self->preparer, NULL);
    uv_walk(&self->uv, close_handle, NULL);
    uv_run(&self->uv, UV_RUN_DEFAULT);
    uv_loop_close(&self->uv);
    for (int i = 0; i < SIGNALS; i++)
        signal(signal_numbers[i], SIG_IGN);

    // Clients that the kernel has let in may have sent something already.
    if (self->stopping)
        accept_some(self, SOMAXCONN);
    close(self->listener->descriptor);
    for (int i = 0; i < self->loop_count; i++)
        loop_stop(&self->loops[i]);
    for (int i = 0; i < self->loop_count; i++)
        loop_join(&self->loops[i]);
    memory_free(self->loops);
    pool_drain(self->service->waiters);
    pool_drain(self->service->workers);
}

bool server_run(service *s, listener *socket, const server_settings *settings, failure *why) {
    server self = {.service = s, .settings = settings, .listener = socket};
    if (uv_loop_init(&self.uv) != 0) {
        close(socket->descriptor);
        return fail(why, ERROR_UNAVAILABLE, "cannot start an event loop");
    }
    bool started = watch(&self) && start_loops(&self);
    if (started) {
        s->ready = true;
        if (settings->ready)
            settings->ready(settings->context);
        uv_run(&self.uv, UV_RUN_DEFAULT);
    }
    stop(&self);
    return started || fail(why, ERROR_UNAVAILABLE,
                           "cannot start %d event loops: too little memory, or too few threads or descriptors",
                           s->settings.threads);
}

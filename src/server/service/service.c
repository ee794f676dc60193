#include "server/service/service.h"

#include <semaphore.h>
#include <unistd.h>

#include "common/system/clock.h"
#include "engine/base/memory.h"
#include "server/service/request.h"
#include "server/service/thread_workspace.h"
#include "server/service/worlds.h"

enum { MOST_WAITERS = 256, SLOW_TO_FREE = 4 << 20, ROOM_LOOK_MICROSECONDS = 20000 };

static void expire(task *t) {
    service *s = (service *)((char *)t - offsetof(service, expiry));
    worlds_expire(s);
    s->expiring = false;
}

service *service_create(const service_settings *settings) {
    service *s = memory_zeroed(1, sizeof *s);
    if (!s)
        return NULL;
    s->settings = *settings;
    s->started = clock_now();
    s->expiry.run = expire;
    pthread_mutex_init(&s->tokens.mutex, NULL);
    s->worlds = registry_create();
    // More workers than cores, so that a middling job seldom waits for others to end or to be demoted.
    s->workers = pool_create_fair("worker", 2 * settings->threads + 2);
    s->waiters = pool_create("waiter", MOST_WAITERS);
    if (s->worlds && s->workers && s->waiters)
        return s;
    service_destroy(s);
    return NULL;
}

void service_destroy(service *s) {
    pool_destroy(s->waiters);
    pool_destroy(s->workers);
    if (s->persistence)
        s->persistence->close(s->persistence);
    registry_destroy(s->worlds);
    pthread_mutex_destroy(&s->tokens.mutex);
    memory_free(s);
    thread_workspace_release();
}

session service_session(service *s) {
    return (session){.access = access_check(&s->tokens, text_of(""))};
}

typedef struct {
    request request;
    sem_t woken;
} blocking_call;

static void wake_caller(request *r) {
    sem_post(&((blocking_call *)r)->woken);
}

bool service_call(service *s, session *client, const char *message, size_t size, buffer *reply) {
    frame_limits limits = request_frame_limits(s, client);
    size_t values;
    failure why;
    buffer_clear(reply);
    if (!rpc_frame_whole((text){message, size}, &limits, &values, &why)) {
        request_refuse(s, (text){message, size}, &why, reply);
        return !reply->failed;
    }
    blocking_call call = {.request = {.service = s, .session = client, .wake = wake_caller}};
    sem_init(&call.woken, 0, 0);
    buffer_swap(reply, &call.request.reply);
    do {
        while (call.request.deferred && !service_has_room_for_replies(s))
            usleep(ROOM_LOOK_MICROSECONDS);
        bool done = request_start(&call.request, (text){message, size}, values);
        while (!done)
            done = sem_wait(&call.woken) == 0 && request_continue(&call.request);
    } while (call.request.deferred);
    buffer_swap(reply, &call.request.reply);
    request_free(&call.request);
    sem_destroy(&call.woken);
    return !reply->failed;
}

void service_expire(service *s) {
    if (s->expiring || !registry_expiry_due(s->worlds))
        return;
    s->expiring = true;
    pool_post(s->waiters, &s->expiry);
}

static void free_block(task *t) {
    memory_free(t);
}

void service_discard(service *s, buffer *b) {
    if (b->capacity >= SLOW_TO_FREE) {
        task *t = (task *)b->data;
        t->run = free_block;
        pool_post(s->workers, t);
        b->data = NULL;
    }
    buffer_free(b);
}

static void dispose(task *t) {
    entry_release((world_entry *)((char *)t - offsetof(world_entry, disposal)));
}

void service_release(service *s, world_entry *entry) {
    if (entry_release_unless_last(entry))
        return;
    entry->disposal.run = dispose;
    pool_post(s->workers, &entry->disposal);
}

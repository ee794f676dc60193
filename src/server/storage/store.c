#include "server/storage/store.h"

#include "common/system/condition.h"
#include "engine/base/memory.h"

#include <pthread.h>
#include <stdio.h>

struct store {
    store_backend *backend;
    store_observer *observe;
    void *context;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t submitted, finished;
    store_write *queue, **queue_end;
    bool stopping;
};

void store_set_outcome(store_write *group, store_outcome outcome, const char *problem) {
    for (store_write *w = group; w; w = w->next) {
        w->outcome = outcome;
        snprintf(w->problem, sizeof w->problem, "%s", problem);
    }
}

static void commit(store *s, store_write *group) {
    int64_t start = clock_now();
    s->backend->commit(s->backend, group);
    s->observe(s->context, group, clock_now() - start);
}

static void commit_group(store *s, store_write *group) {
    commit(s, group);
    if (group->outcome != STORE_FAILED || !group->next)
        return;
    for (store_write *w = group, *next; w; w = next) {
        next = w->next;
        w->next = NULL;
        commit(s, w);
        w->next = next;
    }
}

static void *write_groups(void *context) {
    store *s = context;
    pthread_mutex_lock(&s->mutex);
    while (s->queue || !s->stopping) {
        store_write *group = s->queue;
        if (!group) {
            pthread_cond_wait(&s->submitted, &s->mutex);
            continue;
        }
        s->queue = NULL;
        s->queue_end = &s->queue;
        pthread_mutex_unlock(&s->mutex);
        commit_group(s, group);
        pthread_mutex_lock(&s->mutex);
        for (store_write *w = group; w; w = w->next)
            w->finished = true;
        pthread_cond_broadcast(&s->finished);
    }
    pthread_mutex_unlock(&s->mutex);
    return NULL;
}

static void destroy(store *s) {
    s->backend->close(s->backend);
    pthread_cond_destroy(&s->finished);
    pthread_cond_destroy(&s->submitted);
    pthread_mutex_destroy(&s->mutex);
    memory_free(s);
}

store *store_start(store_backend *backend, store_observer *observe, void *context) {
    store *s = memory_zeroed(1, sizeof *s);
    if (!s) {
        backend->close(backend);
        return NULL;
    }
    s->backend = backend;
    s->observe = observe;
    s->context = context;
    s->queue_end = &s->queue;
    pthread_mutex_init(&s->mutex, NULL);
    pthread_cond_init(&s->submitted, NULL);
    condition_init(&s->finished);
    if (pthread_create(&s->thread, NULL, write_groups, s) == 0)
        return s;
    destroy(s);
    return NULL;
}

void store_stop(store *s) {
    pthread_mutex_lock(&s->mutex);
    s->stopping = true;
    pthread_cond_signal(&s->submitted);
    pthread_mutex_unlock(&s->mutex);
    pthread_join(s->thread, NULL);
    destroy(s);
}

void store_submit(store *s, store_write *write) {
    write->finished = false;
    write->next = NULL;
    pthread_mutex_lock(&s->mutex);
    *s->queue_end = write;
    s->queue_end = &write->next;
    pthread_cond_signal(&s->submitted);
    pthread_mutex_unlock(&s->mutex);
}

bool store_wait(store *s, const store_write *write, int64_t deadline) {
    pthread_mutex_lock(&s->mutex);
    while (!write->finished && condition_wait_until(&s->finished, &s->mutex, deadline))
        continue;
    bool finished = write->finished;
    pthread_mutex_unlock(&s->mutex);
    return finished;
}

store_outcome store_run(store *s, store_write *write) {
    store_submit(s, write);
    store_wait(s, write, CLOCK_NEVER);
    return write->outcome;
}

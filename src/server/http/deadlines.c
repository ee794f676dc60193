#include "server/http/deadlines.h"

#include <sys/socket.h>

#include "common/system/condition.h"
#include "engine/base/memory.h"

struct timed_socket {
    bool used, shut;
    int descriptor;
    int64_t deadline;
};

struct deadlines {
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    int64_t next; // When the thread looks again.
    bool stopping;
    size_t room;
    timed_socket sockets[];
};

static void shut(timed_socket *timed) {
    shutdown(timed->descriptor, SHUT_RDWR);
    timed->shut = true;
}

static void *enforce(void *context) {
    deadlines *all = context;
    pthread_mutex_lock(&all->mutex);
    while (!all->stopping) {
        int64_t now = clock_now();
        all->next = CLOCK_NEVER;
        for (timed_socket *timed = all->sockets; timed < all->sockets + all->room; timed++) {
            if (timed->used && timed->deadline <= now)
                shut(timed);
            else if (timed->used && timed->deadline < all->next)
                all->next = timed->deadline;
        }
        condition_wait_until(&all->changed, &all->mutex, all->next);
    }
    pthread_mutex_unlock(&all->mutex);
    return NULL;
}

static void release(deadlines *all) {
    pthread_cond_destroy(&all->changed);
    pthread_mutex_destroy(&all->mutex);
    memory_free(all);
}

deadlines *deadlines_create(size_t room) {
    deadlines *all = memory_zeroed(1, sizeof *all + room * sizeof *all->sockets);
    if (!all)
        return NULL;
    all->room = room;
    pthread_mutex_init(&all->mutex, NULL);
    condition_init(&all->changed);
    if (pthread_create(&all->thread, NULL, enforce, all) == 0)
        return all;
    release(all);
    return NULL;
}

void deadlines_destroy(deadlines *all) {
    if (!all)
        return;
    pthread_mutex_lock(&all->mutex);
    all->stopping = true;
    pthread_cond_signal(&all->changed);
    pthread_mutex_unlock(&all->mutex);
    pthread_join(all->thread, NULL);
    release(all);
}

timed_socket *deadlines_add(deadlines *all, int descriptor) {
    timed_socket *found = NULL, *nearest = NULL;
    size_t staying = 0;
    pthread_mutex_lock(&all->mutex);
    for (timed_socket *timed = all->sockets; timed < all->sockets + all->room; timed++) {
        found = found || timed->used ? found : timed;
        if (!timed->used || timed->shut)
            continue;
        staying++;
        if (timed->deadline < (nearest ? nearest->deadline : CLOCK_NEVER))
            nearest = timed;
    }
    if (nearest && staying + 1 >= all->room)
        shut(nearest);
    if (found)
        *found = (timed_socket){.used = true, .descriptor = descriptor, .deadline = CLOCK_NEVER};
    else
        shutdown(descriptor, SHUT_RDWR);
    pthread_mutex_unlock(&all->mutex);
    return found;
}

void deadlines_set(deadlines *all, timed_socket *timed, int64_t deadline) {
    if (!timed)
        return;
    pthread_mutex_lock(&all->mutex);
    timed->deadline = deadline;
    if (deadline < all->next)
        pthread_cond_signal(&all->changed);
    pthread_mutex_unlock(&all->mutex);
}

void deadlines_remove(deadlines *all, timed_socket *timed) {
    if (!timed)
        return;
    pthread_mutex_lock(&all->mutex);
    timed->used = false;
    pthread_mutex_unlock(&all->mutex);
}

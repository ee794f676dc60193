#include "server/service/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/system/thread.h"
#include "engine/base/memory.h"

enum { IDLE_SECONDS = 30, NICER_BY = 5 };

// A pool_share that still has ways to give out.
typedef struct share {
    struct share *next;
    void (*work)(void *context, int way);
    void *context;
    int helpers, joined, finished;
} share;

typedef struct {
    pool *pool;
    pthread_t thread;
    enum { SEAT_EMPTY, SEAT_TAKEN, SEAT_LEFT } state; // A thread that has left is still to be joined.
} seat;

struct pool {
    const char *name;
    pthread_mutex_t mutex;
    pthread_cond_t wanted, progress;
    task *first, *last;
    share *shares;
    int backlog; // Tasks and ways that no thread has taken yet.
    int most_threads, threads;
    atomic_int busy; // Changed under the mutex.
    bool closing;
    seat seats[];
};

static void unlist_share(pool *p, share *s) {
    share **link = &p->shares;
    while (*link != s)
        link = &(*link)->next;
    *link = s->next;
}

// Whole tasks go first: a shared one moves on without help.
static void run_next(pool *p) {
    task *t = p->first;
    share *s = t ? NULL : p->shares;
    int way = s ? ++s->joined : 0;
    if (t)
        p->first = t->next;
    else if (s && s->joined == s->helpers)
        unlist_share(p, s);
    p->backlog--;
    p->busy++;
    pthread_mutex_unlock(&p->mutex);
    if (t)
        t->run(t);
    else if (s)
        s->work(s->context, way);
    pthread_mutex_lock(&p->mutex);
    p->busy--;
    if (s)
        s->finished++;
    pthread_cond_broadcast(&p->progress);
}

static void *serve_tasks(void *argument) {
    seat *self = argument;
    pool *p = self->pool;
    pthread_setname_np(pthread_self(), p->name);
    // Where a loop and long work share a core, the loop comes first. On Linux each thread has a priority of its own.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, (id_t)getpid()) + NICER_BY);
    pthread_mutex_lock(&p->mutex);
    for (bool idle = false; p->backlog || !(p->closing || (idle && p->threads > 1));) {
        if (p->backlog) {
            run_next(p);
            idle = false;
            continue;
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += IDLE_SECONDS;
        idle = pthread_cond_timedwait(&p->wanted, &p->mutex, &until) == ETIMEDOUT;
    }
    p->threads--;
    self->state = SEAT_LEFT;
    pthread_cond_broadcast(&p->progress);
    pthread_mutex_unlock(&p->mutex);
    return NULL;
}

// A thread that cannot be started only slows things down, since one always stays.
static bool add_thread(pool *p) {
    seat *free_seat = p->seats;
    while (free_seat->state == SEAT_TAKEN)
        free_seat++;
    if (free_seat->state == SEAT_LEFT)
        pthread_join(free_seat->thread, NULL);
    *free_seat = (seat){.pool = p};
    if (!thread_start(&free_seat->thread, serve_tasks, free_seat))
        return false;
    free_seat->state = SEAT_TAKEN;
    p->threads++;
    return true;
}

static void announce(pool *p, int pieces) {
    p->backlog += pieces;
    while (p->threads - p->busy < p->backlog && p->threads < p->most_threads && add_thread(p))
        continue;
    while (pieces--)
        pthread_cond_signal(&p->wanted);
}

pool *pool_create(const char *name, int most_threads) {
    pool *p = memory_zeroed(1, sizeof *p + (size_t)most_threads * sizeof *p->seats);
    if (!p)
        return NULL;
    p->name = name;
    p->most_threads = most_threads;
    pthread_mutex_init(&p->mutex, NULL);
    pthread_cond_init(&p->wanted, NULL);
    pthread_cond_init(&p->progress, NULL);
    pthread_mutex_lock(&p->mutex);
    bool started = add_thread(p);
    pthread_mutex_unlock(&p->mutex);
    if (started)
        return p;
    pool_destroy(p);
    return NULL;
}

bool pool_is_busy(const pool *p) {
    return atomic_load_explicit(&p->busy, memory_order_relaxed) > 0;
}

void pool_drain(pool *p) {
    pthread_mutex_lock(&p->mutex);
    while (p->backlog || p->busy)
        pthread_cond_wait(&p->progress, &p->mutex);
    pthread_mutex_unlock(&p->mutex);
}

void pool_destroy(pool *p) {
    if (!p)
        return;
    pthread_mutex_lock(&p->mutex);
    p->closing = true;
    pthread_cond_broadcast(&p->wanted);
    while (p->threads)
        pthread_cond_wait(&p->progress, &p->mutex);
    pthread_mutex_unlock(&p->mutex);
    for (int i = 0; i < p->most_threads; i++)
        if (p->seats[i].state == SEAT_LEFT)
            pthread_join(p->seats[i].thread, NULL);
    pthread_cond_destroy(&p->wanted);
    pthread_cond_destroy(&p->progress);
    pthread_mutex_destroy(&p->mutex);
    memory_free(p);
}

void pool_post(pool *p, task *t) {
    t->next = NULL;
    pthread_mutex_lock(&p->mutex);
    *(p->first ? &p->last->next : &p->first) = t;
    p->last = t;
    announce(p, 1);
    pthread_mutex_unlock(&p->mutex);
}

void pool_share(pool *p, int helpers, void (*work)(void *context, int way), void *context) {
    if (helpers < 1) {
        work(context, 0);
        return;
    }
    pthread_mutex_lock(&p->mutex);
    share s = {.next = p->shares, .work = work, .context = context, .helpers = helpers};
    p->shares = &s;
    announce(p, helpers);
    pthread_mutex_unlock(&p->mutex);

    work(context, 0);

    pthread_mutex_lock(&p->mutex);
    if (s.joined < helpers) {
        unlist_share(p, &s);
        p->backlog -= helpers - s.joined;
    }
    while (s.finished < s.joined)
        pthread_cond_wait(&p->progress, &p->mutex);
    pthread_mutex_unlock(&p->mutex);
}

#include "server/service/pool.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/system/condition.h"
#include "common/system/thread.h"
#include "engine/base/memory.h"

enum { IDLE_SECONDS = 30 };
// Above the process's own nice value. Five steps are a third of the processor's time, and twelve a fifteenth.
enum { NICER_BY = 5, HEAVY_NICER_BY = 12 };
// Past so many long tasks at once, further ones keep their places. It bounds the threads.
enum { MOST_DEMOTED = 256 };
// Half a tick at 60 Hz: a task that takes longer is late for its game already.
#define LONG_TASK (8 * CLOCK_MILLISECOND)
// Processor time, which no game's tick takes. A low priority also yields to other programs, so on a busy machine it
// would make a tick that is merely late pass its time limit.
#define HEAVY_TASK (40 * CLOCK_MILLISECOND)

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
    pid_t id;
    int64_t busy_since;                               // 0 between tasks.
    bool heavy;                                       // As its task.
    bool demoted;                                     // It has given up its place, and leaves after this task.
    bool lowered;                                     // In priority, which a thread may not raise again.
    int64_t used_before;                              // Its processor time when it was demoted.
    enum { SEAT_EMPTY, SEAT_TAKEN, SEAT_LEFT } state; // A thread that has left is still to be joined.
} seat;

struct pool {
    const char *name;
    pthread_mutex_t mutex;
    pthread_cond_t wanted, progress;
    task *first, *last;
    share *shares;
    int backlog; // Tasks and ways that no thread has taken yet.
    int most_threads, threads, demoted, seat_count;
    atomic_int busy; // Changed under the mutex.
    bool closing;

    // Of a fair pool.
    int64_t last_posted;
    bool has_monitor, monitor_asleep;
    pthread_t monitor;
    pthread_cond_t monitor_wanted;

    seat seats[];
};

static void unlist_share(pool *p, share *s) {
    share **link = &p->shares;
    while (*link != s)
        link = &(*link)->next;
    *link = s->next;
}

// Whole tasks go first: a shared one moves on without help.
static void run_next(pool *p, seat *self) {
    task *t = p->first;
    share *s = t ? NULL : p->shares;
    int way = s ? ++s->joined : 0;
    if (t)
        p->first = t->next;
    else if (s && s->joined == s->helpers)
        unlist_share(p, s);
    p->backlog--;
    p->busy++;
    self->busy_since = clock_now();
    self->heavy = t && t->heavy;
    if (p->monitor_asleep)
        pthread_cond_signal(&p->monitor_wanted);
    pthread_mutex_unlock(&p->mutex);
    if (t)
        t->run(t);
    else if (s)
        s->work(s->context, way);
    pthread_mutex_lock(&p->mutex);
    p->busy--;
    self->busy_since = 0;
    if (s)
        s->finished++;
    pthread_cond_broadcast(&p->progress);
}

// On Linux each thread has a priority of its own.
static void lower_priority(pid_t thread, int by) {
    setpriority(PRIO_PROCESS, (id_t)thread, getpriority(PRIO_PROCESS, (id_t)getpid()) + by);
}

static bool is_needed(const pool *p, const seat *self, bool idle) {
    bool is_last = p->threads - p->demoted == !self->demoted;
    if (self->demoted && !is_last)
        return false;
    return p->backlog || !(p->closing || (idle && !is_last));
}

static void *serve_tasks(void *argument) {
    seat *self = argument;
    pool *p = self->pool;
    pthread_setname_np(pthread_self(), p->name);
    // Where a loop and long work share a core, the loop comes first.
    lower_priority(gettid(), NICER_BY);
    pthread_mutex_lock(&p->mutex);
    self->id = gettid();
    for (bool idle = false; is_needed(p, self, idle);) {
        if (p->backlog) {
            run_next(p, self);
            idle = false;
            continue;
        }
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_sec += IDLE_SECONDS;
        idle = pthread_cond_timedwait(&p->wanted, &p->mutex, &until) == ETIMEDOUT;
    }
    p->threads--;
    p->demoted -= self->demoted;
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

static void add_threads(pool *p, int wanted_idle) {
    while (p->threads - p->busy < wanted_idle && p->threads - p->demoted < p->most_threads && add_thread(p))
        continue;
}

static void announce(pool *p, int pieces) {
    p->backlog += pieces;
    add_threads(p, p->backlog);
    while (pieces--)
        pthread_cond_signal(&p->wanted);
}

static int64_t processor_time(pthread_t thread) {
    clockid_t clock;
    struct timespec used;
    if (pthread_getcpuclockid(thread, &clock) != 0 || clock_gettime(clock, &used) != 0)
        return 0;
    return used.tv_sec * CLOCK_SECOND + used.tv_nsec;
}

// A task is left alone until another one has come, for which it could be in the way.
static void demote_long_tasks(pool *p) {
    int64_t long_ago = clock_now() - LONG_TASK;
    int before = p->demoted;
    for (seat *s = p->seats; s < p->seats + p->seat_count; s++) {
        if (!s->busy_since || (s->busy_since > long_ago && !s->heavy) || s->lowered)
            continue;
        if (!s->demoted && p->demoted < MOST_DEMOTED && (p->first || p->last_posted > s->busy_since)) {
            s->used_before = processor_time(s->thread);
            s->demoted = true;
            p->demoted++;
        }
        if (s->demoted && (s->heavy || processor_time(s->thread) - s->used_before >= HEAVY_TASK)) {
            lower_priority(s->id, HEAVY_NICER_BY);
            s->lowered = true;
        }
    }
    // A demoted thread can only leave if another stays.
    if (p->demoted > before)
        add_threads(p, p->backlog ? p->backlog : p->threads == p->demoted);
}

// It sleeps once it has found the pool idle so often in a row, so that a stream of short tasks need not wake it.
static void *monitor_tasks(void *argument) {
    enum { IDLE_LOOKS = 64 };
    pool *p = argument;
    pthread_setname_np(pthread_self(), "monitor");
    pthread_mutex_lock(&p->mutex);
    for (int idle_looks = IDLE_LOOKS; !p->closing; idle_looks = p->busy || p->monitor_asleep ? 0 : idle_looks + 1) {
        demote_long_tasks(p);
        p->monitor_asleep = !p->busy && idle_looks >= IDLE_LOOKS;
        condition_wait_until(&p->monitor_wanted, &p->mutex,
                             p->monitor_asleep ? CLOCK_NEVER : clock_now() + LONG_TASK / 2);
    }
    pthread_mutex_unlock(&p->mutex);
    return NULL;
}

static pool *create(const char *name, int most_threads, bool fair) {
    int seats = most_threads + (fair ? MOST_DEMOTED : 0);
    pool *p = memory_zeroed(1, sizeof *p + (size_t)seats * sizeof *p->seats);
    if (!p)
        return NULL;
    p->name = name;
    p->most_threads = most_threads;
    p->seat_count = seats;
    pthread_mutex_init(&p->mutex, NULL);
    pthread_cond_init(&p->wanted, NULL);
    pthread_cond_init(&p->progress, NULL);
    condition_init(&p->monitor_wanted);
    pthread_mutex_lock(&p->mutex);
    bool started = add_thread(p) && (!fair || (p->has_monitor = thread_start(&p->monitor, monitor_tasks, p)));
    pthread_mutex_unlock(&p->mutex);
    if (started)
        return p;
    pool_destroy(p);
    return NULL;
}

pool *pool_create(const char *name, int most_threads) {
    return create(name, most_threads, false);
}

pool *pool_create_fair(const char *name, int most_threads) {
    return create(name, most_threads, true);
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
    pthread_cond_signal(&p->monitor_wanted);
    while (p->threads)
        pthread_cond_wait(&p->progress, &p->mutex);
    pthread_mutex_unlock(&p->mutex);
    if (p->has_monitor)
        pthread_join(p->monitor, NULL);
    for (int i = 0; i < p->seat_count; i++)
        if (p->seats[i].state == SEAT_LEFT)
            pthread_join(p->seats[i].thread, NULL);
    pthread_cond_destroy(&p->wanted);
    pthread_cond_destroy(&p->progress);
    pthread_cond_destroy(&p->monitor_wanted);
    pthread_mutex_destroy(&p->mutex);
    memory_free(p);
}

static void post(pool *p, task *t, bool heavy) {
    t->heavy = heavy;
    t->next = NULL;
    pthread_mutex_lock(&p->mutex);
    *(p->first ? &p->last->next : &p->first) = t;
    p->last = t;
    p->last_posted = clock_now();
    announce(p, 1);
    if (p->has_monitor && p->busy)
        demote_long_tasks(p);
    pthread_mutex_unlock(&p->mutex);
}

void pool_post(pool *p, task *t) {
    post(p, t, false);
}

void pool_post_heavy(pool *p, task *t) {
    post(p, t, true);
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

#include <criterion/criterion.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "server/service/lock.h"
#include "server/service/pool.h"

TestSuite(threads, .timeout = 60);

typedef struct {
    lock_waiter waiter;
    bool holds;
} contender;

static void grant(lock_waiter *waiter) {
    ((contender *)waiter)->holds = true;
}

Test(threads, the_lock_serves_in_order_and_readers_together) {
    const lock_mode modes[] = {LOCK_TO_READ, LOCK_TO_READ, LOCK_TO_WRITE, LOCK_TO_READ, LOCK_TO_READ, LOCK_TO_WRITE};
    const int admitted_after_releases[] = {2, 2, 3, 5, 5, 6};
    contender all[6];
    world_lock lock;
    lock_init(&lock);
    for (int i = 0; i < 6; i++) {
        all[i].waiter = (lock_waiter){.mode = modes[i], .granted = grant};
        all[i].holds = lock_take_or_queue(&lock, &all[i].waiter);
    }
    for (int releases = 0; releases < 6; releases++) {
        for (int i = 0; i < 6; i++)
            cr_assert_eq(all[i].holds, i < admitted_after_releases[releases], "%d after %d", i, releases);
        cr_assert_eq(lock_has_waiters(&lock), releases < 5);
        lock_release(&lock);
    }
    lock_take(&lock, LOCK_TO_WRITE);
    lock_release(&lock);
    lock_destroy(&lock);
}

static sem_t gate;

static void wait_at_gate(task *t) {
    (void)t;
    sem_wait(&gate);
}

static void open_gate(task *t) {
    (void)t;
    for (int i = 0; i < 7; i++)
        sem_post(&gate);
}

Test(threads, a_pool_grows_past_tasks_that_block) {
    pool *p = pool_create("test", 8);
    task tasks[8];
    sem_init(&gate, 0, 0);
    for (int i = 0; i < 8; i++) {
        tasks[i].run = i < 7 ? wait_at_gate : open_gate;
        pool_post(p, &tasks[i]);
    }
    pool_drain(p);
    cr_expect_neq(sem_trywait(&gate), 0);
    pool_destroy(p);
}

Test(threads, a_fair_pool_makes_room_beside_long_tasks) {
    pool *p = pool_create_fair("test", 1);
    task tasks[8];
    sem_init(&gate, 0, 0);
    for (int i = 0; i < 8; i++) {
        tasks[i].run = i < 7 ? wait_at_gate : open_gate;
        pool_post(p, &tasks[i]);
    }
    pool_drain(p);
    cr_expect_neq(sem_trywait(&gate), 0);
    pool_destroy(p);
}

typedef struct {
    task task;
    clock_t for_at_most; // Processor time.
    bool lowered;
} computation;

static void compute_until_lowered(task *t) {
    computation *c = (computation *)t;
    int at_first = getpriority(PRIO_PROCESS, (id_t)gettid());
    sem_post(&gate);
    for (clock_t start = clock(); !c->lowered && clock() - start < c->for_at_most;)
        c->lowered = getpriority(PRIO_PROCESS, (id_t)gettid()) > at_first;
}

static void do_nothing(task *t) {
    (void)t;
}

Test(threads, a_long_task_loses_priority_only_when_others_come) {
    if (getpriority(PRIO_PROCESS, 0) > 10)
        cr_skip_test("the priority cannot go lower");
    pool *p = pool_create_fair("test", 1);
    sem_init(&gate, 0, 0);
    for (int others = 0; others < 2; others++) {
        computation c = {{.run = compute_until_lowered}, others ? 20 * CLOCKS_PER_SEC : CLOCKS_PER_SEC / 8, false};
        task other = {.run = do_nothing};
        pool_post(p, &c.task);
        sem_wait(&gate);
        if (others)
            pool_post(p, &other);
        pool_drain(p);
        cr_expect_eq(c.lowered, others);
    }
    pool_destroy(p);
}

typedef struct {
    pthread_barrier_t everyone;
    atomic_int ways;
} meeting;

static void note_way(void *context, int way) {
    ((meeting *)context)->ways += 1 << way;
}

static void meet(void *context, int way) {
    pthread_barrier_wait(&((meeting *)context)->everyone);
    note_way(context, way);
}

Test(threads, shared_work_gives_each_helper_its_own_way) {
    pool *p = pool_create("test", 3);
    meeting m = {.ways = 0};
    pthread_barrier_init(&m.everyone, NULL, 4);
    pool_share(p, 3, meet, &m);
    cr_expect_eq(m.ways, 15);
    pool_destroy(p);
}

Test(threads, shared_work_does_not_wait_for_busy_helpers) {
    pool *p = pool_create("test", 1);
    task blocker = {.run = wait_at_gate};
    meeting m = {.ways = 0};
    sem_init(&gate, 0, 0);
    pool_post(p, &blocker);
    pool_share(p, 3, note_way, &m);
    sem_post(&gate);
    pool_destroy(p);
    cr_expect_eq(m.ways, 1);
}

#include "common/system/condition.h"
#include "server/storage/store.h"

#include <criterion/criterion.h>
#include <semaphore.h>

TestSuite(groups, .timeout = 60);

enum { WRITES = 6, TOO_BIG = 1000 };

static sem_t entered, released;
static int group_sizes[16], commits;

// A disk that takes as long over its first commit as the test likes, and has no room for a large record.
static void commit(store_backend *backend, store_write *group) {
    (void)backend;
    if (commits == 0) {
        sem_post(&entered);
        sem_wait(&released);
    }
    bool fits = true;
    for (store_write *w = group; w; w = w->next)
        fits &= w->record.size < TOO_BIG;
    store_set_outcome(group, fits ? STORE_DONE : STORE_FAILED, "full");
}

static void close_nothing(store_backend *backend) {
    (void)backend;
}

static void observe(void *context, const store_write *group, int64_t nanoseconds) {
    (void)context, (void)nanoseconds;
    for (const store_write *w = group; w; w = w->next)
        group_sizes[commits]++;
    commits++;
}

static void submit_during_a_commit(store_write *writes) {
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    store_backend backend = {commit, close_nothing};
    store *s = store_start(&backend, observe, NULL);
    store_submit(s, &writes[0]);
    sem_wait(&entered);
    for (int i = 1; i < WRITES; i++)
        store_submit(s, &writes[i]);
    cr_assert_not(store_wait(s, &writes[0], clock_now() + CLOCK_MILLISECOND));
    sem_post(&released);
    cr_assert(store_wait(s, &writes[WRITES - 1], CLOCK_NEVER));
    store_stop(s);
}

Test(groups, what_arrives_during_a_commit_shares_the_next) {
    store_write writes[WRITES] = {0};
    submit_during_a_commit(writes);
    cr_assert_eq(commits, 2);
    cr_assert_eq(group_sizes[1], WRITES - 1);
}

Test(groups, a_write_that_does_not_fit_fails_alone) {
    store_write writes[WRITES] = {[3].record.size = TOO_BIG};
    submit_during_a_commit(writes);
    for (int i = 0; i < WRITES; i++)
        cr_assert_eq(writes[i].outcome, i == 3 ? STORE_FAILED : STORE_DONE);
}

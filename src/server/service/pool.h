// Threads for work that does not belong on a loop. They start when needed, and end when they have long been idle.
#pragma once

#include <stdbool.h>

typedef struct task {
    struct task *next;
    void (*run)(struct task *self);
    bool heavy; // The pool sets it.
} task;

typedef struct pool pool;

// NULL if memory or threads ran out.
pool *pool_create(const char *name, int most_threads);
// The same for computation, of which nobody knows beforehand how long it takes. A task that has run for a while when
// others come is demoted: its place goes to a new thread, and if it goes on for long, its priority drops. So long tasks
// share the processor among themselves, and short ones neither queue behind them nor compete with them as equals.
pool *pool_create_fair(const char *name, int most_threads);
// Whether a task is running just now.
bool pool_is_busy(const pool *p);
// Returns when every task has run, also those that tasks post meanwhile.
void pool_drain(pool *p);
void pool_destroy(pool *p);

// Tasks start in order.
void pool_post(pool *p, task *t);
// For one that is known to take far longer than a tick, so that a fair pool need not wait to see.
void pool_post_heavy(pool *p, task *t);
// Calls `work` on this thread, and on up to `helpers` others that come free before it has returned here. Each call
// gets its own `way`, from 0 to `helpers`. Returns when all have.
void pool_share(pool *p, int helpers, void (*work)(void *context, int way), void *context);

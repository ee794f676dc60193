// A world's reader-writer lock. It serves in order of arrival, so nobody starves. It belongs to no thread: a request
// can wait for it without holding a thread, and can carry it from a loop to a worker.
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef enum { LOCK_TO_READ, LOCK_TO_WRITE } lock_mode;

typedef struct lock_waiter {
    struct lock_waiter *next;
    lock_mode mode;
    // Called once the lock is held, on the thread that let go of it. It must only pass the news on.
    void (*granted)(struct lock_waiter *waiter);
} lock_waiter;

typedef struct {
    pthread_mutex_t mutex;
    long holders; // Readers, or -1 for a writer.
    lock_waiter *first, *last;
} world_lock;

void lock_init(world_lock *lock);
void lock_destroy(world_lock *lock);

// True if the lock is now held. Otherwise the waiter is queued, and may be granted before this returns.
bool lock_take_or_queue(world_lock *lock, lock_waiter *waiter);
// Blocks, so not for a loop or a worker.
void lock_take(world_lock *lock, lock_mode mode);
void lock_release(world_lock *lock);
bool lock_has_waiters(world_lock *lock);

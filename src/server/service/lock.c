#include "server/service/lock.h"

#include <semaphore.h>
#include <stddef.h>

void lock_init(world_lock *lock) {
    *lock = (world_lock){.mutex = PTHREAD_MUTEX_INITIALIZER};
}

void lock_destroy(world_lock *lock) {
    pthread_mutex_destroy(&lock->mutex);
}

static bool admit(world_lock *lock, lock_mode mode) {
    if (mode == LOCK_TO_WRITE ? lock->holders != 0 : lock->holders < 0)
        return false;
    lock->holders += mode == LOCK_TO_WRITE ? -1 : 1;
    return true;
}

bool lock_take_or_queue(world_lock *lock, lock_waiter *waiter) {
    pthread_mutex_lock(&lock->mutex);
    bool taken = !lock->first && admit(lock, waiter->mode);
    if (!taken) {
        waiter->next = NULL;
        *(lock->first ? &lock->last->next : &lock->first) = waiter;
        lock->last = waiter;
    }
    pthread_mutex_unlock(&lock->mutex);
    return taken;
}

typedef struct {
    lock_waiter waiter;
    sem_t turn;
} sleeper;

static void wake_sleeper(lock_waiter *waiter) {
    sem_post(&((sleeper *)waiter)->turn);
}

void lock_take(world_lock *lock, lock_mode mode) {
    sleeper self = {.waiter = {.mode = mode, .granted = wake_sleeper}};
    sem_init(&self.turn, 0, 0);
    if (!lock_take_or_queue(lock, &self.waiter))
        while (sem_wait(&self.turn) != 0)
            continue;
    sem_destroy(&self.turn);
}

void lock_release(world_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    lock->holders = lock->holders < 0 ? 0 : lock->holders - 1;
    lock_waiter *next = lock->first;
    size_t admitted = 0;
    for (; lock->first && admit(lock, lock->first->mode); admitted++)
        lock->first = lock->first->next;
    pthread_mutex_unlock(&lock->mutex);
    while (admitted--) {
        lock_waiter *waiter = next;
        next = waiter->next;
        waiter->granted(waiter);
    }
}

bool lock_has_waiters(world_lock *lock) {
    pthread_mutex_lock(&lock->mutex);
    bool any = lock->first;
    pthread_mutex_unlock(&lock->mutex);
    return any;
}

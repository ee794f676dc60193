// Condition variables that time out by clock_now.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "common/system/clock.h"

#define CLOCK_NEVER INT64_MAX

static inline void condition_init(pthread_cond_t *condition) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

// False once the deadline has passed.
static inline bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t deadline) {
    if (deadline == CLOCK_NEVER)
        return pthread_cond_wait(condition, mutex) == 0;
    struct timespec until = {deadline / CLOCK_SECOND, deadline % CLOCK_SECOND};
    return pthread_cond_timedwait(condition, mutex, &until) == 0;
}

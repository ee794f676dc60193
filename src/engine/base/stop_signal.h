// Lets long work be stopped from outside. The work asks every few tens of microseconds, and if it is told to stop, it
// fails as it would for lack of memory. The caller knows which it was.
#pragma once

#include <stdbool.h>

typedef struct {
    bool (*should_stop)(void *context);
    void *context;
} stop_signal;

// NULL never stops.
static inline bool interrupted(const stop_signal *stop) {
    return stop && stop->should_stop(stop->context);
}

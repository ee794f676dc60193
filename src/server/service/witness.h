// Lets a recorder see every request and its reply, in the order in which they took effect. That is not the order in
// which they finish: a request takes its place while it still holds its world's lock.
#pragma once

#include "server/service/request.h"

// Both are called on any thread, and must not wait.
typedef struct witness {
    // The request comes after all that have a place so far. If it had one already, this one counts.
    void (*took_effect)(struct witness *w, request *r);
    // Every request ends here, with its failure or else its reply, which even a notification has.
    void (*finished)(struct witness *w, request *r);
} witness;

static inline void witness_effect(request *r) {
    if (r->service->witness)
        r->service->witness->took_effect(r->service->witness, r);
}

// A create or drop takes effect deep in calls that know of no request. It runs on one thread, which names the request
// before, and NULL after.
void witness_attend(request *r);
void witness_attended_effect(void);

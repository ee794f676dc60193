// Lets a recorder see every request and its reply, in the order in which they took effect. That is not the order in
// which they finish: a request takes its place while it still holds its world's lock.
#pragma once

#include "server/service/request.h"

// Both are called on any thread, and must not wait.
typedef struct record_hook {
    // The request comes after all that have a place so far. If it had one already, this one counts.
    void (*took_effect)(struct record_hook *hook, request *r);
    // Every request ends here, with its failure or else its reply, which even a notification has.
    void (*finished)(struct record_hook *hook, request *r);
} record_hook;

// `r` is NULL for what the server does of its own accord.
static inline void record_effect(request *r) {
    if (r && r->service->record_hook)
        r->service->record_hook->took_effect(r->service->record_hook, r);
}

// Gives freed memory back to the system. malloc keeps free pages that lie between blocks in use, so without this the
// process would stay at its peak size after worlds are dropped.
#pragma once

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "server/service/pool.h"

// Zeroed, it is ready.
typedef struct {
    task task;
    atomic_bool running;
    int64_t next_look;
    size_t
        least_excess; // Of resident over allocated memory, since the last trim: code, stacks and what cannot be freed.
} trimmer;

// Call it a few times a second, from one thread. If much has been freed, one of the workers gives it back.
void trimmer_look(trimmer *t, pool *workers);

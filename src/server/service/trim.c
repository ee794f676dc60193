#include "server/service/trim.h"

#include <malloc.h>

#include "common/system/clock.h"
#include "common/system/resources.h"
#include "engine/base/memory.h"

// A trim holds malloc's locks while it runs, and the pages cost faults when they are used again. So it waits until it
// stands to gain this much, and an eighth of what is in use.
enum { LEAST_GAIN = 16 << 20 };

static size_t excess(void) {
    size_t resident = resources_resident(), in_use = memory_in_use();
    return resident > in_use ? resident - in_use : 0;
}

static void trim(task *own) {
    trimmer *t = (trimmer *)own;
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    t->least_excess = excess();
    t->running = false;
}

void trimmer_look(trimmer *t, pool *workers) {
    if (t->running || clock_now() < t->next_look)
        return;
    t->next_look = clock_now() + CLOCK_SECOND;
    size_t now = excess();
    if (now < t->least_excess)
        t->least_excess = now;
    if (now - t->least_excess < LEAST_GAIN + memory_in_use() / 8)
        return;
    t->running = true;
    t->task.run = trim;
    pool_post(workers, &t->task);
}

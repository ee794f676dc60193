#include "server/service/trim.h"

#include <malloc.h>

#include "common/system/clock.h"
#include "common/system/resources.h"
#include "engine/base/memory.h"

// A trim holds malloc's locks while it runs, and the pages cost faults when they are used again. So it waits until it
// stands to gain this much, and an eighth of what is in use.
enum { LEAST_GAIN = 16 << 20 };

static size_t excess(size_t in_use) {
    size_t resident = resources_resident();
    return resident > in_use ? resident - in_use : 0;
}

static void trim(task *own) {
    trimmer *t = (trimmer *)own;
    size_t before = memory_in_use();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    // What was freed meanwhile may have missed this trim, so it must not count as beyond the next one's reach.
    size_t after = memory_in_use();
    t->least_excess = excess(before > after ? before : after);
    t->running = false;
}

void trimmer_look(trimmer *t, pool *workers) {
    if (t->running || clock_now() < t->next_look)
        return;
    t->next_look = clock_now() + CLOCK_SECOND;
    size_t now = excess(memory_in_use());
    if (now < t->least_excess)
        t->least_excess = now;
    if (now - t->least_excess < LEAST_GAIN + memory_in_use() / 8)
        return;
    t->running = true;
    t->task.run = trim;
    pool_post(workers, &t->task);
}

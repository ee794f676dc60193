#include "server/service/workspace.h"

#include <pthread.h>

#include "engine/base/memory.h"

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t key; // Only for its destructor.
static _Thread_local workspace *mine;

static void destroy(void *block) {
    workspace *space = block;
    if (space->queries)
        query_scratch_destroy(space->queries);
    if (space->moves)
        move_scratch_destroy(space->moves);
    memory_free(space);
}

static void create_key(void) {
    pthread_key_create(&key, destroy);
}

workspace *workspace_get(void) {
    if (mine)
        return mine;
    pthread_once(&once, create_key);
    workspace *space = memory_zeroed(1, sizeof *space);
    if (!space)
        return NULL;
    space->queries = query_scratch_create();
    space->moves = move_scratch_create();
    if (space->queries && space->moves && pthread_setspecific(key, space) == 0)
        return mine = space;
    destroy(space);
    return NULL;
}

void workspace_release(void) {
    if (!mine)
        return;
    pthread_setspecific(key, NULL);
    destroy(mine);
    mine = NULL;
}

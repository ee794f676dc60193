#include "engine/batch/workspace.h"

#include "engine/base/memory.h"

workspace *workspace_create(void) {
    workspace *space = memory_zeroed(1, sizeof *space);
    if (!space)
        return NULL;
    space->queries = query_scratch_create();
    space->moves = move_scratch_create();
    space->pushes = push_scratch_create(space->queries, space->moves);
    if (space->queries && space->moves && space->pushes)
        return space;
    workspace_destroy(space);
    return NULL;
}

void workspace_destroy(workspace *space) {
    if (space)
        push_scratch_destroy(space->pushes);
    if (space && space->queries)
        query_scratch_destroy(space->queries);
    if (space && space->moves)
        move_scratch_destroy(space->moves);
    memory_free(space);
}

// One thread's scratch memory for running ops. It grows to fit, so that a warm thread does not allocate.
#pragma once

#include "engine/push/push.h"

typedef struct {
    query_scratch *queries;
    move_scratch *moves;
    push_scratch *pushes;
    query rows[QUERY_ROWS];
    convex shapes[QUERY_ROWS];
} workspace;

// NULL if memory ran out.
workspace *workspace_create(void);
// Ignores NULL.
void workspace_destroy(workspace *space);

// One thread's memory for running ops. It is made on first use and freed when the thread ends.
#pragma once

#include "engine/move/move.h"

typedef struct {
    query_scratch *queries;
    move_scratch *moves;
    query rows[QUERY_ROWS];
    convex shapes[QUERY_ROWS];
} workspace;

// NULL if memory ran out.
workspace *workspace_get(void);
// Frees this thread's early.
void workspace_release(void);

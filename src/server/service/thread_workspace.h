// Each thread of the server keeps one workspace. It is made on first use and freed when the thread ends.
#pragma once

#include "engine/batch/workspace.h"

// NULL if memory ran out.
workspace *thread_workspace(void);
// Frees this thread's early.
void thread_workspace_release(void);

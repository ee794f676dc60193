// A progress bar on standard error. It shows only on a terminal, and only once the work has proved long.
#pragma once

#include <stddef.h>

void progress_start(void);
// A total of 0 shows the stage alone, at once, for long work that cannot report on itself.
void progress_show(const char *stage, size_t done, size_t total);
void progress_clear(void);

#include "tools/import/progress.h"

#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };

static bool enabled, shown;
static double next_draw;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void progress_start(void) {
    enabled = isatty(STDERR_FILENO);
    next_draw = now() + 0.25;
}

void progress_show(const char *stage, size_t done, size_t total) {
    if (!enabled || (total > 0 && now() < next_draw))
        return;
    shown = true;
    if (total == 0) {
        (void)fprintf(stderr, "\r%s...\033[K", stage);
        return;
    }
    next_draw = now() + 0.1;
    int filled = (int)(BAR_WIDTH * done / total);
    (void)fprintf(stderr, "\r%-8s [%.*s%*s] %3zu%%\033[K", stage, filled, "##############################",
                  BAR_WIDTH - filled, "", 100 * done / total);
}

void progress_clear(void) {
    if (shown)
        (void)fputs("\r\033[K", stderr);
    shown = false;
}

#include "tools/import/scene/guard.h"

#include "tools/import/heap.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const int crash_signals[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};
enum { CRASH_SIGNALS = sizeof crash_signals / sizeof *crash_signals };

static char *crash_message;
static struct {
    stack_t stack;
    struct sigaction actions[CRASH_SIGNALS];
    struct rlimit memory;
} before;

static void on_crash(int number) {
    (void)number;
    ssize_t written = write(STDERR_FILENO, crash_message, strlen(crash_message));
    (void)written;
    _exit(1);
}

void guard_begin(const level *l, const char *library, size_t file_size) {
    static char spare_stack[1 << 16];
    crash_message = heap_print("collided import: %s: damaged in a way that %s cannot read past\n", l->path, library);
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, &before.stack);
    for (int i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &(struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK},
                  &before.actions[i]);
    getrlimit(RLIMIT_DATA, &before.memory);
#ifndef COLLIDED_SANITIZED // A sanitizer's own mappings are far larger.
    struct rlimit cap = {((rlim_t)2 << 30) + 32 * (rlim_t)file_size, before.memory.rlim_max};
    if (cap.rlim_cur < before.memory.rlim_cur)
        setrlimit(RLIMIT_DATA, &cap);
#endif
    (void)file_size;
}

void guard_end(void) {
    setrlimit(RLIMIT_DATA, &before.memory);
    for (int i = 0; i < CRASH_SIGNALS; i++)
        sigaction(crash_signals[i], &before.actions[i], NULL);
    sigaltstack(&before.stack, NULL);
    free(crash_message);
}

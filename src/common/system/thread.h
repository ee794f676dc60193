// Starts the server's threads.
#pragma once

#include <pthread.h>
#include <stdbool.h>

// The thread takes no signals, and has a stack of 1 MiB, so that hundreds fit a small address space.
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

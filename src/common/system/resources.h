// How much memory and how many cores this process may use: the least of what the machine has and what its control
// groups allow, as a container's limits or systemd's MemoryMax and CPUQuota set them.
#pragma once

#include <stddef.h>

typedef struct {
    size_t memory_bytes;
    int cores; // A quota is rounded up.
} resources;

// `root` comes before /proc and /sys, and is "" but in tests.
resources resources_read(const char *root);
// The process's resident memory in bytes, or 0 if the system does not tell.
size_t resources_resident(void);

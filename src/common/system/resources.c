#include "common/system/resources.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The number at a place, from 0, in a file's first line. 0 if there is none, as for "max".
static double read_number(const char *folder, const char *name, int place) {
    char path[PATH_MAX + 32], line[128] = "", *at = line;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (file && !fgets(line, sizeof line, file))
        line[0] = '\0';
    if (file)
        fclose(file);
    double number = 0;
    for (int i = 0; i <= place; i++)
        number = strtod(at, &at);
    return number;
}

static void lower_memory(resources *out, double bytes) {
    if (bytes > 0 && bytes < (double)out->memory_bytes)
        out->memory_bytes = (size_t)bytes;
}

static void lower_cores(resources *out, double quota, double period) {
    if (quota > 0 && period > 0 && quota / period < out->cores)
        out->cores = (int)ceil(quota / period);
}

// The names of version 2, then those of version 1. A folder has the one or the other.
static void apply_group(resources *out, const char *folder) {
    lower_memory(out, read_number(folder, "memory.max", 0));
    lower_memory(out, read_number(folder, "memory.high", 0));
    lower_cores(out, read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1));
    lower_memory(out, read_number(folder, "memory.limit_in_bytes", 0));
    lower_cores(out, read_number(folder, "cpu.cfs_quota_us", 0), read_number(folder, "cpu.cfs_period_us", 0));
}

// A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH". The limits of the groups above hold too, and a container may
// see its own group at the top, whatever the path.
static void apply_line(resources *out, const char *root, char *line) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    char *path = strsep(&line, "\n"), folder[PATH_MAX];
    for (char *end = path ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        apply_group(out, folder);
    }
}

resources resources_read(const char *root) {
    cpu_set_t allowed;
    long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    resources out = {(size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE), cores < 1 ? 1 : (int)cores};
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    while (groups && fgets(line, sizeof line, groups))
        apply_line(&out, root, line);
    if (groups)
        fclose(groups);
    return out;
}

size_t resources_resident(void) {
    return (size_t)read_number("/proc/self", "statm", 1) * (size_t)sysconf(_SC_PAGESIZE);
}

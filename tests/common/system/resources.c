#include "common/system/resources.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static char root[] = "/tmp/collided-resources-XXXXXX";

static void make_root(void) {
    cr_assert(mkdtemp(root));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

TestSuite(resources, .init = make_root, .fini = remove_root, .timeout = 60);

static void write_file(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path + sizeof root, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

Test(resources, without_limits_they_are_the_machines) {
    resources machine = resources_read(root);
    cr_expect(machine.cores >= 1 && machine.memory_bytes > resources_resident() && resources_resident() > 0);
    write_file("proc/self/cgroup", "4:memory:/\n1:cpu,cpuacct:/\n0::/\n");
    write_file("sys/fs/cgroup/memory.max", "max\n");
    write_file("sys/fs/cgroup/cpu.max", "max 100000\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    resources found = resources_read(root);
    cr_expect(found.cores == machine.cores && found.memory_bytes == machine.memory_bytes);
}

Test(resources, the_least_limit_of_a_group_and_those_above_it_holds) {
    write_file("proc/self/cgroup", "0::/games.slice/collided.service\n");
    write_file("sys/fs/cgroup/games.slice/memory.max", "104857600\n");
    write_file("sys/fs/cgroup/games.slice/collided.service/memory.max", "209715200\n");
    write_file("sys/fs/cgroup/games.slice/collided.service/cpu.max", "50000 100000\n");
    write_file("sys/fs/cgroup/other.slice/memory.max", "4096\n");
    resources found = resources_read(root);
    cr_expect(found.cores == 1 && found.memory_bytes == 100 << 20);
}

Test(resources, a_container_with_version_1_sees_its_group_at_the_top) {
    write_file("proc/self/cgroup", "4:memory:/docker/1f\n1:cpu,cpuacct:/docker/1f\n");
    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "67108864\n");
    write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
    write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    resources found = resources_read(root);
    cr_expect(found.cores == 1 && found.memory_bytes == 64 << 20);
}

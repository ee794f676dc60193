#include "tools/load/target.h"

#include "common/system/clock.h"
#include "engine/base/random.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

static atomic_int interruption;

static void on_signal(int number) {
    interruption = number;
}

int load_interruption(void) {
    return interruption;
}

static void prepare_process(void) {
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &once, NULL);
    signal(SIGPIPE, SIG_IGN);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool start_own(load_target *target, collided_error *error) {
    if (target->durable) {
        // /tmp is often held in memory, where a sync costs nothing.
        const char *parent = getenv("TMPDIR");
        snprintf(target->folder, sizeof target->folder, "%s/collided-XXXXXX", parent && *parent ? parent : "/var/tmp");
        if (!mkdtemp(target->folder)) {
            remote_error(error, "", "cannot make the folder %s: %s", target->folder, strerror(errno));
            target->folder[0] = '\0';
            return false;
        }
    }
    // Ctrl-C reaches the whole process group. The server inherits this mask, and so outlives the run.
    sigset_t interrupt, before;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, &before);
    bool started = local_server_start(&target->own,
                                      target->durable ? (const char *[]){"--data", target->folder, NULL} : NULL, error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    target->remote.server = target->own.address;
    target->remote.token_file = NULL;
    return started;
}

bool target_open(load_target *target, collided_error *error) {
    uint64_t id;
    if (getrandom(&id, sizeof id, 0) != sizeof id)
        id = mix64((uint64_t)clock_now()) ^ (uint64_t)getpid();
    snprintf(target->prefix, sizeof target->prefix, "%s-%012" PRIx64, target->command, id >> 16);
    prepare_process();
    return target->remote.server || start_own(target, error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int target_close(load_target *target, int status) {
    if (target->own.process > 0 && !local_server_stop(&target->own))
        status = command_fail(target->command, "the server did not stop cleanly");
    if (target->folder[0])
        nftw(target->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return interruption ? 128 + interruption : status;
}

int64_t target_threads(const load_target *target) {
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const char *server = target->remote.server;
    bool near =
        strncmp(server, "127.", 4) == 0 || strncmp(server, "localhost", 9) == 0 || strncmp(server, "[::1]", 5) == 0;
    return near && cores > 1 ? cores / 2 : cores;
}

const char *target_words(const load_target *target) {
    return target->own.process ? "a server of its own on this machine" : target->remote.server;
}

const char *target_world_name(const load_target *target, const char *kind, size_t number, char name[WORLD_NAME_MAX]) {
    snprintf(name, WORLD_NAME_MAX, "%s-%s-%zu", target->prefix, kind, number);
    return name;
}

// A cluster may need a moment to find the world a new node.
static bool drop_world(collided_client *client, const char *name, double patience, collided_error *error) {
    packer params = {0};
    pack_map(&params, 1);
    pack_text(&params, "world");
    pack_text(&params, name);
    remote_reply reply = {0};
    bool gone;
    for (int64_t deadline = clock_now() + clock_span(patience);; usleep(100000)) {
        gone = remote_call(client, "drop", &params, &reply, error) || strcmp(error->code, "no_world") == 0;
        bool passing = !gone && (strcmp(error->code, "unavailable") == 0 || strcmp(error->code, "no_reply") == 0);
        if (!passing || clock_now() >= deadline)
            break;
    }
    collided_request_free(reply.request);
    pack_free(&params);
    return gone;
}

void target_drop_worlds(const load_target *target, const char *kind, size_t count) {
    if (count == 0)
        return;
    collided_error error;
    char name[WORLD_NAME_MAX];
    collided_client *client = remote_connect(&target->remote, &error);
    bool sound = client;
    for (size_t i = 0; sound && i < count; i++)
        sound = drop_world(client, target_world_name(target, kind, i, name), target->remote.timeout, &error);
    if (!sound && strcmp(error.code, "unauthorized") != 0)
        command_fail(target->command, "worlds named %s-%s-* may be left: %s", target->prefix, kind, error.message);
    collided_close(client);
}

// bench_service THREADS PASSES SETUP SCRIPT...: runs files of requests through the service, with no socket and no
// client to take up a core. After SETUP, the scripts are dealt out among THREADS callers, and a large query is split
// THREADS ways. Prints the nanoseconds of the fastest pass, and a hash of the replies.
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/system/clock.h"
#include "engine/wire/frame.h"
#include "server/service/service.h"

enum { MOST_SCRIPTS = 16 };

typedef struct {
    buffer bytes, messages, reply; // `messages` holds a `text` for each.
    uint64_t hash;
} script;

typedef struct {
    service *service;
    script *scripts;
    int first, stride, count;
    bool hashing;
    pthread_t thread;
} caller;

static void insist(bool condition, const char *problem) {
    if (condition)
        return;
    fprintf(stderr, "bench_service: %s\n", problem);
    exit(1);
}

static script read_script(const char *path) {
    script s = {0};
    FILE *file = fopen(path, "rb");
    insist(file, "cannot open a script");
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;)
        buffer_append(&s.bytes, block, size);
    insist(!ferror(file) && !s.bytes.failed, "cannot read a script");
    fclose(file);
    const frame_limits limits = {SIZE_MAX / 2, SIZE_MAX / 2, FRAME_MOST_DEPTH};
    for (size_t at = 0; at < s.bytes.size;) {
        framer scan = {0};
        failure why;
        insist(frame_scan(&scan, s.bytes.data + at, s.bytes.size - at, &limits, &why) == FRAME_WHOLE,
               "a script is not MessagePack");
        buffer_append(&s.messages, &(text){s.bytes.data + at, scan.scanned}, sizeof(text));
        at += scan.scanned;
    }
    insist(!s.messages.failed, "out of memory");
    return s;
}

static void play(service *server, script *s, bool hashing) {
    session client = service_session(server);
    const text *messages = (const text *)s->messages.data;
    for (size_t i = 0; i < s->messages.size / sizeof *messages; i++) {
        insist(service_call(server, &client, messages[i].data, messages[i].size, &s->reply), "out of memory");
        for (size_t at = 0; hashing && at < s->reply.size; at++)
            s->hash = s->hash * 31 + (unsigned char)s->reply.data[at];
    }
}

// A pass is over before the scheduler would have moved apart two threads that started on one core.
static void keep_to_core(int nth) {
    cpu_set_t allowed, chosen;
    insist(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "cannot tell which cores there are");
    nth %= CPU_COUNT(&allowed);
    CPU_ZERO(&chosen);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed) && nth-- == 0)
            CPU_SET(core, &chosen);
    sched_setaffinity(0, sizeof chosen, &chosen);
}

static void *play_share(void *context) {
    caller *c = context;
    if (c->count > 1) // A lone caller stays free, since the workers that it starts would keep to its core too.
        keep_to_core(c->first);
    for (int i = c->first; i < c->count; i += c->stride)
        play(c->service, &c->scripts[i], c->hashing);
    return NULL;
}

static int64_t time_pass(caller *callers, int threads, bool hashing) {
    int64_t began = clock_now();
    for (int i = 0; i < threads; i++) {
        callers[i].hashing = hashing;
        insist(pthread_create(&callers[i].thread, NULL, play_share, &callers[i]) == 0, "cannot start a thread");
    }
    for (int i = 0; i < threads; i++)
        pthread_join(callers[i].thread, NULL);
    return clock_now() - began;
}

static bool any_error(service *server) {
    counts seen;
    counters_read(&server->counters, &seen);
    for (int code = 0; code < ERROR_CODES; code++)
        if (seen.errors[code])
            return true;
    return false;
}

int main(int argc, char **argv) {
    const char *usage = "usage: bench_service THREADS PASSES SETUP SCRIPT...";
    int count = argc - 4;
    insist(count > 0 && count <= MOST_SCRIPTS, usage);
    int threads = (int)strtol(argv[1], NULL, 10), passes = (int)strtol(argv[2], NULL, 10);
    insist(threads > 0 && threads <= MOST_SCRIPTS && passes > 0, usage);
    service_settings settings = {.limits = PROTOCOL_LIMITS_DEFAULT, .simd = simd_best(), .threads = threads};
    settings.limits.query_seconds = 60;
    service *server = service_create(&settings);
    insist(server, "out of memory");

    script setup = read_script(argv[3]), scripts[MOST_SCRIPTS];
    caller callers[MOST_SCRIPTS];
    play(server, &setup, false);
    for (int i = 0; i < count; i++)
        scripts[i] = read_script(argv[4 + i]);
    for (int i = 0; i < threads; i++)
        callers[i] = (caller){.service = server, .scripts = scripts, .first = i, .stride = threads, .count = count};

    time_pass(callers, threads, true);
    int64_t best = INT64_MAX;
    for (int pass = 0; pass < passes; pass++) {
        int64_t time = time_pass(callers, threads, false);
        best = time < best ? time : best;
    }
    insist(!any_error(server), "a request failed");
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = hash * 31 + scripts[i].hash;
    printf("%" PRId64 " %" PRIx64 "\n", best, hash);
    service_destroy(server);
    return 0;
}

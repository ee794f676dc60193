// fail_allocations SCRIPT [FOLDER]: plays a file of requests again and again on a new service, and each time makes one
// allocation fail: the first, then the second, and so on to the last. The request that it hits must either succeed as
// usual, or be refused with `no_memory`, change nothing and succeed when sent again. With a folder for durable worlds,
// a restart must then find what it usually finds, and each allocation of a restart fails in turn as well.
#include <limits.h>
#include <signal.h>
#include <unistd.h>

#include "engine/base/memory.h"
#include "server/storage/disk.h"
#include "support/calls.h"

enum { MOST_STEPS = 64, MOST_SCRIPT = 8 << 20 };

// A request, and how it goes when nothing fails.
typedef struct {
    text message;
    buffer reply, worlds_before;
} step;

typedef struct {
    const char *folder;
    step steps[MOST_STEPS];
    size_t count;
    buffer worlds_at_end, worlds_after_restart;
    long refused;
} script;

static service *start(const script *play, failure *why) {
    service_settings settings = {.limits = PROTOCOL_LIMITS_DEFAULT, .simd = simd_best(), .threads = 2};
    settings.limits.query_seconds = 3600;
    service *s = service_create(&settings);
    if (!s) {
        fail_no_memory(why);
    } else if (play->folder && !disk_open(s, play->folder, why)) {
        service_destroy(s);
        s = NULL;
    }
    return s;
}

static service *start_empty(const script *play) {
    char path[PATH_MAX];
    for (int i = 0; play->folder && i < 2; i++) {
        snprintf(path, sizeof path, "%s/worlds.db%s", play->folder, i ? "-wal" : "");
        unlink(path);
    }
    failure why;
    service *s = start(play, &why);
    REQUIRE(s);
    return s;
}

static void require_worlds(service *s, const buffer *expected) {
    buffer found = {0};
    describe_worlds(s, &found);
    REQUIRE(same_text(text_in(&found), text_in(expected)));
    buffer_free(&found);
}

static text call(service *s, text message, buffer *reply) {
    session client = service_session(s);
    REQUIRE(service_call(s, &client, message.data, message.size, reply));
    return check_reply(text_in(reply));
}

static void rehearse(script *play) {
    service *s = start_empty(play);
    for (step *now = play->steps; now < play->steps + play->count; now++) {
        describe_worlds(s, &now->worlds_before);
        call(s, now->message, &now->reply);
    }
    describe_worlds(s, &play->worlds_at_end);
    service_destroy(s);
    failure why;
    s = start(play, &why);
    REQUIRE(s);
    describe_worlds(s, &play->worlds_after_restart);
    service_destroy(s);
}

// Epochs are random, so replies that hold one are compared by their error alone.
static bool is_as_usual(const step *now, const buffer *reply) {
    text usual = text_in(&now->reply);
    return memmem(usual.data, usual.size, "epoch", 5) ? same_text(check_reply(text_in(reply)), check_reply(usual))
                                                      : same_text(text_in(reply), usual);
}

// False if the script has fewer allocations than that.
static bool play_failing(script *play, long nth) {
    service *s = start_empty(play);
    memory_fail_at(nth);
    for (const step *now = play->steps; now < play->steps + play->count; now++) {
        buffer reply = {0};
        if (same_text(call(s, now->message, &reply), text_of("no_memory"))) {
            play->refused++;
            require_worlds(s, &now->worlds_before);
            call(s, now->message, &reply);
        }
        REQUIRE(is_as_usual(now, &reply));
        buffer_free(&reply);
    }
    bool failed = memory_fail_at(0) == 0;
    require_worlds(s, &play->worlds_at_end);
    service_destroy(s);
    return failed;
}

// The same for a start, where 0 lets nothing fail.
static bool restart_failing(const script *play, long nth) {
    failure why;
    memory_fail_at(nth);
    service *s = start(play, &why);
    bool failed = memory_fail_at(0) == 0;
    if (s) {
        require_worlds(s, &play->worlds_after_restart);
        service_destroy(s);
    } else {
        // Not `damaged`, which would send an operator to the backups.
        REQUIRE(nth && strstr(why.message, "memory") && !strstr(why.message, "damaged"));
    }
    return failed;
}

static long turn;

static void tell_turn(int signal_number) {
    (void)signal_number;
    dprintf(STDERR_FILENO, "at allocation %ld\n", turn); // NOLINT(bugprone-signal-handler): abort raised it.
}

int main(int argc, char **argv) {
    static char bytes[MOST_SCRIPT];
    static script play;
    FILE *file = argc > 1 ? fopen(argv[1], "rb") : NULL;
    REQUIRE(file);
    text rest = {bytes, fread(bytes, 1, sizeof bytes, file)};
    fclose(file);
    while (play.count < MOST_STEPS && next_message(&rest, &play.steps[play.count].message))
        play.count++;
    REQUIRE(rest.size == 0);
    play.folder = argv[2];
    signal(SIGABRT, tell_turn);

    rehearse(&play);
    size_t held = memory_in_use();
    for (turn = 1; play_failing(&play, turn); turn++) {
        if (play.folder)
            restart_failing(&play, 0);
        REQUIRE(memory_in_use() == held);
    }
    long in_requests = turn - 1;
    for (turn = 1; restart_failing(&play, turn); turn++)
        REQUIRE(memory_in_use() == held);
    printf("{\"in_requests\": %ld, \"refused\": %ld, \"in_start\": %ld}\n", in_requests, play.refused, turn - 1);
    return 0;
}

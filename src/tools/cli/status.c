// collided status: how a server is doing, at a glance.
#include <inttypes.h>
#include <stdio.h>

#include "common/json/json.h"
#include "tools/cli/commands.h"
#include "tools/remote/remote.h"

static void print_uptime(uint64_t seconds) {
    if (seconds >= 86400)
        printf("%" PRIu64 " d %" PRIu64 " h", seconds / 86400, seconds / 3600 % 24);
    else if (seconds >= 3600)
        printf("%" PRIu64 " h %" PRIu64 " min", seconds / 3600, seconds / 60 % 60);
    else if (seconds >= 60)
        printf("%" PRIu64 " min", seconds / 60);
    else
        printf("%" PRIu64 " s", seconds);
}

static void print_count(const msgpack_object *status, const char *key, const char *title) {
    printf("%-13s %" PRIu64 "\n", title, object_uint(object_get(status, key)));
}

// The total, then each kind that is not 0.
static void print_kinds(const msgpack_object *status, const char *key) {
    const msgpack_object *kinds = object_get(status, key);
    msgpack_object_map map = kinds && kinds->type == MSGPACK_OBJECT_MAP ? kinds->via.map : (msgpack_object_map){0};
    uint64_t total = 0;
    for (uint32_t i = 0; i < map.size; i++)
        total += object_uint(&map.ptr[i].val);
    printf("%-13s %" PRIu64, key, total);
    for (uint32_t i = 0, shown = 0; i < map.size; i++) {
        char name[32];
        if (object_uint(&map.ptr[i].val))
            printf("%s%s %" PRIu64, shown++ ? ", " : " (", object_text(&map.ptr[i].key, name, sizeof name),
                   object_uint(&map.ptr[i].val));
    }
    puts(total ? ")" : "");
}

static void print_status(const msgpack_object *status) {
    char version[32];
    printf("collided %s, %s, up ", object_text(object_get(status, "version"), version, sizeof version),
           object_bool(object_get(status, "ready")) ? "ready" : "not ready");
    print_uptime((uint64_t)object_number(object_get(status, "uptime")));
    putchar('\n');
    print_count(status, "connections", "connections");
    print_count(status, "worlds", "worlds");
    print_count(status, "bodies", "bodies");
    printf("%-13s %.1f MiB\n", "memory", object_number(object_get(status, "memory_bytes")) / (1 << 20));
    print_kinds(status, "requests");
    print_kinds(status, "rows");
    print_kinds(status, "errors");
    const msgpack_object *latency = object_get(status, "batch_seconds");
    if (object_number(object_get(latency, "p99")) > 0)
        printf("%-13s p50 %.3f ms, p99 %.3f ms\n", "batch time", object_number(object_get(latency, "p50")) * 1e3,
               object_number(object_get(latency, "p99")) * 1e3);
    print_count(status, "disk_commits", "disk commits");
}

static bool print_json(const msgpack_object *status) {
    char *text = json_from_msgpack(status);
    bool printed = text && puts(text) >= 0;
    free(text);
    return printed;
}

int status_main(int argc, char **argv) {
    remote_flags remote = {0};
    bool json = false;
    const flag flags[] = {
        {"json", NULL, "Print the result of the status method.", .on = &json}, REMOTE_FLAGS(remote), {0}};
    flags_parse(&(command_line){.name = "status",
                                .summary = "Show how a server is doing.",
                                .details = "Counts run from the server's start. Exits with 0 if it is ready, with 1 if "
                                           "it is not, and with 3 if it cannot be reached.",
                                .flags = flags},
                argc, argv);
    collided_error error;
    remote_reply reply = {0};
    collided_client *client = remote_connect(&remote, &error);
    int code = EXIT_FAILURE;
    if (!client || !remote_call(client, "status", NULL, &reply, &error)) {
        code = remote_fail("status", &error);
    } else if (json && !print_json(reply.result)) {
        command_fail("status", "cannot print the result");
    } else {
        if (!json)
            print_status(reply.result);
        code = object_bool(object_get(reply.result, "ready")) ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    collided_request_free(reply.request);
    collided_close(client);
    return code;
}

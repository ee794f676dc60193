// A durable batch through the whole service, with each of its allocations failing in turn.
#include "common/json/json.h"
#include "engine/base/memory.h"
#include "engine/wire/pack.h"
#include "server/storage/disk.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(durable_batch, .timeout = 120);

static char directory[] = "/tmp/collided-store-XXXXXX";

static service *open_service(void) {
    service_settings settings = {.limits = PROTOCOL_LIMITS_DEFAULT, .threads = 1};
    settings.limits.query_seconds = 3600;
    service *s = service_create(&settings);
    failure why;
    cr_assert(disk_open(s, directory, &why), "%s", why.message);
    return s;
}

// Takes JSON with single quotes. Returns the reply, for buffer_free. `*fail_at` comes back as 0 if that failure came.
static buffer call(service *s, const char *name, const char *params, long *fail_at) {
    char json[2048], problem[JSON_ERROR_MAX];
    snprintf(json, sizeof json, "[0, 1, '%s', [{'world': 'w', %s}]]", name, params);
    for (char *quote_mark; (quote_mark = strchr(json, '\''));)
        *quote_mark = '"';
    buffer request = {0}, reply = {0};
    cr_assert(json_to_msgpack(json, strlen(json), PACKER(&request), problem), "%s", problem);
    session client = service_session(s);
    memory_fail_at(*fail_at);
    service_call(s, &client, request.data, request.size, &reply);
    *fail_at = memory_fail_at(0);
    buffer_free(&request);
    return reply;
}

static buffer read_world(service *s) {
    return call(s, "batch", "'ops': [{'op': 'shapes'}, {'op': 'scan'}]", &(long){0});
}

static void assert_world_is(service *s, const buffer *expected) {
    buffer now = read_world(s);
    cr_assert(text_equal((text){now.data, now.size}, (text){expected->data, expected->size}));
    buffer_free(&now);
}

// Until it succeeds, it must change nothing, in memory or on disk. Returns the service, opened anew.
static service *run_until_it_fits(service *s, const char *name, const char *params) {
    buffer before = read_world(s);
    long nth = 0;
    for (bool refused = true; refused;) {
        long fail_at = ++nth;
        buffer reply = call(s, name, params, &fail_at);
        refused = reply.size < 4 || reply.data[3] != '\xc0';
        cr_assert(!refused || (fail_at == 0 && (reply.failed || memmem(reply.data, reply.size, "no_memory", 9))));
        buffer_free(&reply);
        if (!refused) {
            buffer_free(&before);
            before = read_world(s);
        }
        assert_world_is(s, &before);
        service_destroy(s);
        s = open_service();
        assert_world_is(s, &before);
    }
    cr_assert_gt(nth, 3);
    buffer_free(&before);
    return s;
}

Test(durable_batch, any_allocation_may_fail) {
    cr_assert(mkdtemp(directory));
    service *s = run_until_it_fits(open_service(), "create", "'dim': 2, 'durable': true, 'history': 4");
    s = run_until_it_fits(
        s, "batch",
        "'ops': [{'op': 'define', 'name': 'ramp',"
        "         'shape': {'type': 'mesh', 'vertices': [0, 0, 9, 1], 'indices': [0, 1]}},"
        "        {'op': 'put', 'body': 1, 'shape': 'ramp'},"
        "        {'op': 'put', 'body': 2, 'shape': {'type': 'circle', 'radius': 1}, 'position': [4, 9]},"
        "        {'op': 'move', 'body': 2, 'by': [0, -20]}, {'op': 'commit', 'tick': 1}]");
    s = run_until_it_fits(s, "create", "'from': 'w', 'replace': true, 'durable': true");
    service_destroy(s);
    char file[64];
    snprintf(file, sizeof file, "%s/worlds.db", directory);
    cr_assert(unlink(file) == 0 && rmdir(directory) == 0);
}

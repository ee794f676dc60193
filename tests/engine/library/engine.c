#include <criterion/criterion.h>

#include "common/json/json.h"
#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/library/collided_engine.h"
#include "engine/wire/pack.h"

TestSuite(library, .timeout = 120);

typedef struct {
    char text[4096];
} reply_text;

// With single quotes for double.
static buffer message_of(const char *json) {
    char swapped[2048], problem[JSON_ERROR_MAX];
    size_t size = strlen(json);
    for (size_t i = 0; i < size; i++)
        swapped[i] = json[i] == '\'' ? '"' : json[i];
    buffer message = {0};
    cr_assert(json_to_msgpack(swapped, size, PACKER(&message), problem), "%s", problem);
    return message;
}

static reply_text send_bytes(collided_engine *engine, const char *bytes, size_t size) {
    reply_text out = {""};
    const char *reply = collided_engine_call(engine, bytes, size, &size);
    cr_assert_not_null(reply);
    if (!size)
        return out;
    msgpack_unpacked value;
    msgpack_unpacked_init(&value);
    cr_assert_eq(msgpack_unpack_next(&value, reply, size, NULL), MSGPACK_UNPACK_SUCCESS);
    char *json = json_from_msgpack(&value.data);
    snprintf(out.text, sizeof out.text, "%s", json);
    free(json);
    msgpack_unpacked_destroy(&value);
    for (char *c = out.text; *c; c++)
        *c = *c == '"' ? '\'' : *c;
    return out;
}

static reply_text call(collided_engine *engine, const char *json) {
    buffer message = message_of(json);
    reply_text reply = send_bytes(engine, message.data, message.size);
    buffer_free(&message);
    return reply;
}

static void expect_reply(collided_engine *engine, const char *json, const char *part) {
    reply_text reply = call(engine, json);
    cr_expect(strstr(reply.text, part), "%s gave %s", json, reply.text);
}

#define CREATE "[0, 1, 'create', [{'world': 'w', 'dim': 2, 'history': 4}]]"
#define BATCH(ops) "[0, 2, 'batch', [{'world': 'w', 'ops': [" ops "]}]]"
#define PUT "{'op': 'put', 'body': 7, 'shape': {'type': 'box', 'half': [1, 1]}, 'position': [5, 0]}"
#define RAY "{'op': 'ray', 'from': [0, 0], 'to': [8, 0], 'fields': ['body', 't']}"

Test(library, engines_share_no_world_and_free_all_that_they_took) {
    collided_engine *one = collided_engine_new(), *other = collided_engine_new();
    expect_reply(one, CREATE, "'created': true");
    expect_reply(one, BATCH(PUT "," RAY),
                 "[1, 2, null, {'results': [{}, {'hits': [{'body': 7, 't': 0.5}]}], 'revision': 1}]");
    expect_reply(other, BATCH(RAY), "no_world");
    expect_reply(one, "[0, 3, 'status', []]", "'worlds': 1, 'bodies': 1");
    collided_engine_free(one);
    collided_engine_free(other);
    collided_engine_free(NULL);
    cr_expect_eq(memory_in_use(), 0);
}

Test(library, worlds_are_copied_reused_replaced_listed_and_dropped) {
    collided_engine *engine = collided_engine_new();
    call(engine, CREATE);
    call(engine, BATCH(PUT));
    expect_reply(engine, CREATE, "'exists'");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'w', 'dim': 2, 'reuse': true}]]",
                 "'bodies': 1, 'created': false");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'w', 'dim': 3, 'reuse': true}]]", "a different dim");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'a', 'from': 'w'}]]", "'revision': 0, 'bodies': 1");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'a', 'from': 'a', 'replace': true}]]", "'bodies': 1");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'w', 'dim': 3, 'replace': true}]]", "'bodies': 0");
    expect_reply(engine, "[0, 1, 'list', [{'limit': 1}]]", "'bodies': 1}], 'more': true");
    expect_reply(engine, "[0, 1, 'list', [{'after': 'a'}]]", "[{'world': 'w', 'dim': 3");
    expect_reply(engine, "[0, 1, 'drop', [{'world': 'a'}]]", "null, {}");
    expect_reply(engine, "[0, 1, 'info', [{'world': 'a'}]]", "no_world");
    collided_engine_free(engine);
}

Test(library, what_needs_a_server_is_refused_by_name) {
    collided_engine *engine = collided_engine_new();
    expect_reply(engine, "[0, 1, 'create', [{'world': 'w', 'dim': 2, 'durable': true}]]",
                 "durable: this needs a server");
    expect_reply(engine, "[0, 1, 'create', [{'world': 'w', 'dim': 2, 'ttl': 5}]]", "ttl: this needs a server");
    expect_reply(engine, "[0, 1, 'list', []]", "'worlds': []");
    collided_engine_free(engine);
}

Test(library, a_notification_has_a_reply_only_if_it_fails) {
    collided_engine *engine = collided_engine_new();
    cr_expect_str_empty(call(engine, "[2, 'create', [{'world': 'w', 'dim': 2}]]").text);
    expect_reply(engine, "[2, 'drop', [{'world': 'x'}]]", "[2, 'error', [{'code': 'no_world'");
    collided_engine_free(engine);
}

Test(library, bad_bytes_give_an_error_and_change_nothing) {
    collided_engine *engine = collided_engine_new();
    call(engine, CREATE);
    buffer message = message_of(BATCH(PUT "," RAY));
    for (size_t size = 0; size < message.size; size++)
        cr_assert(strstr(send_bytes(engine, message.data, size).text, "bad_request"), "cut at %zu", size);
    cr_expect(strstr(send_bytes(engine, NULL, 0).text, "bad_request"));
    cr_expect(strstr(send_bytes(engine,
                                "\x94\x00\x09\xa5"
                                "batch\xdd\xff\xff\xff\xff",
                                14)
                         .text,
                     "[1, 9, {'code': 'too_large'"));
    expect_reply(engine, BATCH(PUT ", {'op': 'commit', 'tick': 1}, {'op': 'commit', 'tick': 1}"), "stale_tick");
    expect_reply(engine, "[0, 1, 'info', [{'world': 'w'}]]", "'revision': 0, 'bodies': 0}");

    rng dice = {1};
    for (int round = 0; round < 20000; round++) {
        char *byte = &message.data[rng_below(&dice, (uint32_t)message.size)], was = *byte;
        *byte = (char)rng_next(&dice);
        send_bytes(engine, message.data, message.size);
        *byte = was;
    }
    buffer_free(&message);
    collided_engine_free(engine);
    cr_expect_eq(memory_in_use(), 0);
}

Test(library, each_allocation_may_fail_and_changes_nothing) {
    static const char *const script[] = {
        CREATE,
        BATCH(PUT ", {'op': 'commit', 'tick': 1}"),
        BATCH("{'op': 'put', 'body': 8, 'shape': {'type': 'hull', 'points': [[0, 0], [1, 0], [0, 1]]}},"
              "{'op': 'move', 'body': 8, 'by': [9, 0]}," RAY),
        "[0, 1, 'create', [{'world': 'copy', 'from': 'w'}]]",
        BATCH("{'op': 'remove', 'body': 7}"),
        "[0, 1, 'create', [{'world': 'w', 'from': 'copy', 'replace': true}]]",
    };
    collided_engine *engine = NULL;
    for (long nth = 1; !engine; nth++) {
        memory_fail_at(nth);
        engine = collided_engine_new();
        memory_fail_at(0);
        cr_assert(engine || memory_in_use() == 0);
    }
    long failures = 0;
    for (size_t i = 0; i < sizeof script / sizeof *script; i++) {
        reply_text worlds = call(engine, "[0, 1, 'list', []]"), bodies = call(engine, BATCH("{'op': 'scan'}"));
        buffer message = message_of(script[i]);
        for (long nth = 1;; nth++, failures++) {
            memory_fail_at(nth);
            reply_text reply = send_bytes(engine, message.data, message.size);
            memory_fail_at(0);
            if (!strstr(reply.text, "'code'"))
                break;
            cr_assert(strstr(reply.text, "no_memory"), "%s", reply.text);
            cr_assert(strcmp(call(engine, "[0, 1, 'list', []]").text, worlds.text) == 0);
            cr_assert(strcmp(call(engine, BATCH("{'op': 'scan'}")).text, bodies.text) == 0);
        }
        buffer_free(&message);
    }
    cr_expect_gt(failures, 20);
    collided_engine_free(engine);
    cr_expect_eq(memory_in_use(), 0);
}

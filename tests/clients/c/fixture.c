#include "fixture.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

local_server server;
collided_client *client;
collided_world *world;
collided_batch *batch;
collided_error error;

static struct {
    const char *script;
    char address[32];
    int listener;
    pthread_t thread;
    atomic_int batches, ops;
    packer delayed;
} relay;

void start_server(void) {
    setenv("COLLIDED_ENGINE_LIBRARY", ENGINE_LIBRARY, true);
    const char *patient[] = {"--query-timeout", "60", NULL};
    MUST(local_server_start_program(&server, getenv("COLLIDED_PROGRAM"), patient, &error));
}

void enter(const char *addresses, double timeout, collided_world_options options) {
    options.replace = true;
    MUST(client = collided_connect(addresses, &(collided_options){.timeout = timeout}, &error));
    MUST(world = collided_world_create(client, "test", &options, &error));
    cr_assert(batch = collided_batch_new(world));
}

void leave(void) {
    collided_batch_free(batch);
    collided_world_free(world);
    collided_close(client);
    batch = NULL;
    world = NULL;
    client = NULL;
}

void stop_server(void) {
    leave();
    if (relay.script) {
        shutdown(relay.listener, SHUT_RDWR);
        pthread_join(relay.thread, NULL);
    }
    if (server.process && !local_server_stop(&server))
        abort(); // Criterion ignores an assertion here.
}

static struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int bind_port(bool listening, char address[32]) {
    struct sockaddr_in place = loopback(0);
    int bound = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert_eq(bind(bound, (struct sockaddr *)&place, sizeof place), 0);
    cr_assert(!listening || listen(bound, 8) == 0);
    getsockname(bound, (struct sockaddr *)&place, &(socklen_t){sizeof place});
    snprintf(address, 32, "127.0.0.1:%d", ntohs(place.sin_port));
    return bound;
}

static bool read_message(int from, msgpack_unpacker *input, msgpack_unpacked *message) {
    while (msgpack_unpacker_next(input, message) != MSGPACK_UNPACK_SUCCESS) {
        msgpack_unpacker_reserve_buffer(input, 65536);
        ssize_t size = read(from, msgpack_unpacker_buffer(input), 65536);
        if (size <= 0)
            return false;
        msgpack_unpacker_buffer_consumed(input, size);
    }
    return true;
}

static void ask_server(const packer *request, packer *reply) {
    struct sockaddr_in place = loopback((int)strtol(strrchr(server.address, ':') + 1, NULL, 10));
    int upstream = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    msgpack_unpacker *input = msgpack_unpacker_new(65536);
    msgpack_unpacked message = {0};
    if (connect(upstream, (struct sockaddr *)&place, sizeof place) == 0 &&
        send(upstream, request->data, request->size, MSG_NOSIGNAL) > 0 && read_message(upstream, input, &message))
        msgpack_pack_object(MSGPACK(reply), message.data);
    msgpack_unpacked_destroy(&message);
    msgpack_unpacker_free(input);
    close(upstream);
}

static void refuse(packer *reply, const msgpack_object *message, int action) {
    pack_array(reply, 4);
    pack_uint(reply, 1);
    pack_uint(reply, object_uint(object_at(message, 1)));
    open_map failure = pack_open_map(reply);
    pack_text(pack_key(&failure, "code"), action == MOVED ? "moved" : "unavailable");
    pack_bool(pack_key(&failure, "may_have_applied"), action == UNAVAILABLE);
    pack_text(pack_key(&failure, "message"), "not here");
    pack_text(pack_key(&failure, "address"), server.address);
    msgpack_pack_nil(MSGPACK(reply));
}

// False to hang up.
static bool relay_message(int peer, const msgpack_object *message) {
    bool is_batch = object_is(object_at(message, 2), "batch");
    int action = is_batch && *relay.script ? *relay.script++ : FORWARD;
    relay.batches += is_batch;
    if (is_batch)
        relay.ops = (int)object_count(object_get(object_at(object_at(message, 3), 0), "ops"));

    packer request = {0}, reply = {0}, unwanted = {0};
    msgpack_pack_object(MSGPACK(action == DELAY ? &relay.delayed : &request), *message);
    if (action == FORWARD || action == LOSE_REPLY)
        ask_server(&request, action == FORWARD ? &reply : &unwanted);
    else if (action == MOVED || action == UNAVAILABLE || action == REFUSED)
        refuse(&reply, message, action);
    else if (action == GARBAGE)
        pack_text(&reply, "HTTP/1.1 400 Bad Request");
    if (is_batch && action == FORWARD && relay.delayed.size) {
        ask_server(&relay.delayed, &unwanted);
        pack_free(&relay.delayed);
    }
    bool open = action == SILENCE || (reply.size && send(peer, reply.data, reply.size, MSG_NOSIGNAL) > 0);
    pack_free(&request);
    pack_free(&reply);
    pack_free(&unwanted);
    return open;
}

static void *run_relay(void *unused) {
    for (int peer; (peer = accept(relay.listener, NULL, NULL)) >= 0; close(peer)) {
        msgpack_unpacker *input = msgpack_unpacker_new(65536);
        msgpack_unpacked message = {0};
        while (read_message(peer, input, &message) && relay_message(peer, &message.data))
            ;
        msgpack_unpacked_destroy(&message);
        msgpack_unpacker_free(input);
    }
    return unused;
}

const char *relay_start(const char *script) {
    relay.script = script;
    relay.listener = bind_port(true, relay.address);
    cr_assert_eq(pthread_create(&relay.thread, NULL, run_relay, NULL), 0);
    return relay.address;
}

int relay_batches(void) {
    return relay.batches;
}

int relay_ops(void) {
    return relay.ops;
}

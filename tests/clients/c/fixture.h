// A real server for each test, and a relay in front of it that misbehaves to order.
#pragma once

#include "tools/remote/remote.h"

#include <criterion/criterion.h>

extern local_server server;
extern collided_client *client;
extern collided_world *world;
extern collided_batch *batch;
extern collided_error error;

#define MUST(call) cr_assert(call, "%s: %s", error.code, error.message)
#define MUST_FAIL(call, expected)                                                                                      \
    cr_assert(!(call) && strcmp(error.code, expected) == 0, "%s: %s", error.code, error.message)

void start_server(void);
// Also frees the client, world and batch, and stops the relay.
void stop_server(void);

// Sets `client`, `world` and `batch`, on a new world named "test".
void enter(const char *addresses, double timeout, collided_world_options options);
void leave(void);

// What the relay does with each `batch` in turn; after the last it forwards.
enum {
    FORWARD = 'f',
    LOSE_REQUEST = 'q',
    LOSE_REPLY = 'r',
    DELAY = 'd',       // Hangs up, and delivers the request after the next batch.
    MOVED = 'm',       // To the real server.
    UNAVAILABLE = 'u', // And the batch may have applied.
    REFUSED = 'n',     // `unavailable`, and it has not.
    SILENCE = 's',
    GARBAGE = 'g'
};

// Returns the relay's address.
const char *relay_start(const char *script);
int relay_batches(void);
// The number of ops on the wire in the latest batch.
int relay_ops(void);

// A loopback port of our own. Without `listening`, it refuses connections; with it, it accepts them in silence.
int bind_port(bool listening, char address[32]);

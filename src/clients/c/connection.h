// One TCP connection that never blocks, and the MessagePack values that arrive on it.
#pragma once

#include "packing.h"

#include <netdb.h>

enum { ADDRESS_MAX = 272 };

typedef struct {
    int socket; // -1 when closed.
    struct addrinfo *resolved, *untried;
    msgpack_unpacker input;
    const char *problem; // Why the latest call failed.
} connection;

// Splits HOST:PORT, [IPV6]:PORT or HOST. False if it is none of these.
bool collided_address_split(const char *address, char host[ADDRESS_MAX], char port[6]);

// Starts connecting. Once the socket is writable, call collided_connection_finish.
bool collided_connection_open(connection *wire, const char *address);
// False if the host has no address left to try; else *connected tells whether to go on waiting.
bool collided_connection_finish(connection *wire, bool *connected);
void collided_connection_close(connection *wire);

// Sends what it can of the message from *written on.
bool collided_connection_write(connection *wire, const packer *message, size_t *written);
// Takes in what has arrived, and returns its size: 0 for nothing, -1 once the connection has ended.
ssize_t collided_connection_read(connection *wire);

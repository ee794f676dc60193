// Listening sockets.
#pragma once

#include "engine/base/error.h"

typedef struct {
    int descriptor;   // Non-blocking.
    bool loopback;    // Only this machine can reach it.
    char address[80]; // As bound: numeric, with the real port.
} listener;

bool listener_check_address(const char *address, failure *why);
// `address` is HOST:PORT, with an IPv6 host in brackets. Port 0 picks a free one. Unless `beyond_loopback`, any
// other address fails with ERROR_UNAUTHORIZED before it is bound.
bool listener_open(listener *out, const char *address, bool beyond_loopback, failure *why);
// The far end of a connection as HOST:PORT, for the log.
void describe_peer(int descriptor, char *out, unsigned size);

// Serves the protocol over TCP. The calling thread accepts connections and takes signals; each connection is dealt
// to one of the event loops, which have a thread each.
#pragma once

#include "server/net/listener.h"
#include "server/service/service.h"

typedef struct {
    int keepalive_seconds; // Of silence before a peer is probed; 0 for never.
    double poll_seconds;   // How long a loop stays awake for a client that has been coming back within that time.
    double drain_seconds;  // How long a stop waits for clients to take their replies.

    // All optional.
    void *context;
    void (*ready)(void *context);       // Signals are handled and the loops run.
    void (*reload)(void *context);      // SIGHUP.
    void (*before_stop)(void *context); // SIGTERM or SIGINT. It runs on a thread of its own while the loops answer.
} server_settings;

// Serves until SIGTERM or SIGINT, then answers what it has received, and returns true. It takes over the listener, and
// runs one loop for each of the service's threads.
bool server_run(service *s, listener *socket, const server_settings *settings, failure *why);

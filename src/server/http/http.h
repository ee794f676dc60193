// The HTTP side of the server: the viewer, metrics, health checks and the JSON gateway.
//
// One thread does all the sockets' I/O and never waits for a world. A request that needs the service is parked
// while a pool thread answers it into memory, so a slow client holds neither a thread nor a lock.
#pragma once

#include "server/service/service.h"

enum { HTTP_MOST_CONNECTIONS = 512 };

typedef struct http_server http_server;

// Takes over a listening socket, also when it fails and returns NULL. `address` is the HOST:PORT that it was asked
// to listen on, which requests may give as their Host. At first it tells only of its health.
http_server *http_start(service *s, int listener, const char *address, bool loopback, size_t connections);
// The service has loaded its worlds, and may be asked.
void http_open(http_server *server);
// Lets the requests that are running finish. Ignores NULL.
void http_stop(http_server *server);

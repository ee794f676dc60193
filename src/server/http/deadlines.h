// Hangs up on connections whose request takes too long to arrive. libmicrohttpd only times silence, so a client that
// sent a byte now and then would keep its place for ever.
//
// It also keeps a place free, so that a health check always gets one: the connection that takes the last place
// displaces the one whose deadline is nearest.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct deadlines deadlines;
typedef struct timed_socket timed_socket;

// For at most `room` sockets at once. Its thread inherits the caller's signal mask.
deadlines *deadlines_create(size_t room);
// Ignores NULL.
void deadlines_destroy(deadlines *all);

// If there is no room, it shuts the socket down and returns NULL, which the functions below ignore.
timed_socket *deadlines_add(deadlines *all, int descriptor);
// The socket is shut down soon after that time by clock_now. With CLOCK_NEVER it is not displaced either.
void deadlines_set(deadlines *all, timed_socket *timed, int64_t deadline);
// Call it before the descriptor is closed.
void deadlines_remove(deadlines *all, timed_socket *timed);

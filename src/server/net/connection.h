// One client: reads messages, runs them one at a time, and writes the replies in order.
//
// It stops reading while a request is away on another thread, while replies pile up unread, and for a turn of the
// loop after it has had its share of time. So what a client can make the server hold is bounded. What all of them hold
// together is bounded by service/unread.h.
#pragma once

#include "server/net/loop.h"

// One system call goes on for as long as the peer keeps up, so its size is what bounds the other clients' wait.
enum { MOST_AT_ONCE = 256 << 10 };

typedef enum {
    CONNECTION_NEW, // In the loop's inbox.
    CONNECTION_OPEN,
    CONNECTION_FINISHING, // It takes no more messages, and sends what is left.
    CONNECTION_LINGERING, // It discards what still comes, since closing on unread bytes would destroy the last reply.
    CONNECTION_CLOSING,
    CONNECTION_CLOSED // Only a request that is away keeps it.
} connection_state;

struct connection {
    union {
        uv_tcp_t socket;
        uv_stream_t stream;
    };
    loop *loop;
    connection *previous, *next, *next_in_inbox;
    int descriptor;
    connection_state state;
    bool refused; // It is over the limit, and only gets told so.
    session session;
    exchange *exchange;

    bool reading, writing;
    bool away;         // Its request is.
    bool yielding;     // It is in the inbox, or rests, waiting for its next turn.
    bool ended;        // No more input will be read.
    bool deferred;     // Its next message waits for the service to have room for a large reply.
    bool skipping;     // The message found no memory, and is being passed over.
    size_t owed;       // While the server stops: the bytes that had arrived and are still to be read.
    size_t unread;     // Its share of the service's unread replies.
    size_t taken;      // A count that changes when the client takes bytes of the reply that is being sent,
    uint64_t taken_at; // and when it last did.
    int64_t turn_end;
    uint64_t deadline, hello_by; // 0 for none.
    uint64_t time_left;          // While it rests: what was left until the deadline.
};

// From the accepting thread. False if memory ran out; the descriptor is then still the caller's.
bool connection_create(loop *l, int descriptor, bool refused);
// It is new, its request is back, or its turn has come.
void connection_resume(connection *c);
// Does all that can be done now, after any event.
void connection_advance(connection *c);
// The server stops.
void connection_drain(connection *c);
// Ends it if it has waited too long for something.
void connection_check_time(connection *c, uint64_t now);
void connection_close(connection *c);

static inline void connection_count(connection *c, size_t slot, size_t amount) {
    counters_add(&c->loop->service->counters, slot, amount);
}

// Requests on their way. One waits in the client's queue until its route's node is ready, is in flight on that node
// until it is answered, and goes back to the queue if it has to be sent again or elsewhere.
#pragma once

#include "collided.h"
#include "connection.h"

#include <poll.h>

typedef struct {
    collided_request *first, *last;
} request_queue;

typedef enum { NODE_CLOSED, NODE_CONNECTING, NODE_GREETING, NODE_READY } node_state;

typedef struct {
    char address[ADDRESS_MAX];
    node_state state;
    connection wire;
    double greeting_deadline;
    size_t greeting_written;
    request_queue in_flight;
    collided_request *unwritten; // The first in flight that has not wholly left.
} node;

// Where one world's requests go. They keep their order, since none is sent while others are in flight elsewhere.
typedef struct {
    size_t references;
    node *target, *busy_on;
    size_t in_flight;
    size_t next_seed;
    size_t detours; // Failures and redirections since the last answer.
    double retry_at;
} route;

struct collided_request {
    collided_client *client;
    route *route;
    collided_request *next;
    uint64_t sequence;
    double deadline;
    packer message; // If empty, the request only asks for a ready node, and tries each address once.
    size_t written;
    bool repeatable; // Does no harm if it reaches the server twice.
    bool repeated;   // An earlier copy may have been applied.
    bool done, abandoned;
    collided_error error; // Until it is done, the latest obstacle.
    msgpack_unpacked reply;
    const msgpack_object *result;
};

struct collided_client {
    node **nodes; // The addresses given, then those learned from `moved`.
    struct pollfd *polled;
    size_t node_count, seed_count;
    route *route; // For what belongs to no world handle.
    request_queue waiting;
    uint64_t sequence;
    double timeout;
    packer greeting;
    uint64_t connections_lost, redirections; // So far, for the load tester.
};

struct collided_world {
    collided_client *client;
    route *route;
    int dim;
    uint32_t epoch;
    uint64_t revision; // The latest seen.
    bool contended;    // Someone else has been writing too, so `revision` is likely to be out of date.
    char name[];
};

// Returns false.
bool collided_fail(collided_error *error, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool collided_fail_memory(collided_error *error);
void collided_error_read(const msgpack_object *object, collided_error *error);

double collided_now(void);
// The node for an address, which is added if it is new. NULL without memory.
node *collided_node_for(collided_client *client, const char *address);
route *collided_route_new(node *target);
void collided_route_release(route *way);

// Packs a message up to its params, which the caller appends as one map.
void collided_message_begin(packer *message, const char *method);
// Takes over the message, also on failure.
collided_request *collided_request_start(collided_client *client, route *way, packer *message, bool repeatable,
                                         collided_error *error);
// False, with an error that names `what`, unless the bytes are exactly one map.
bool collided_unpack_map(const void *bytes, size_t size, const char *what, msgpack_unpacked *map,
                         collided_error *error);

void collided_queue_insert(request_queue *queue, collided_request *request);
// Sends what can be sent now.
void collided_dispatch(collided_client *client);
// What to poll for on a node's socket, which is -1 while it is closed.
struct pollfd collided_node_interest(const collided_client *client, const node *peer);
// Sends, receives and expires; with `block`, first sleeps until one of them is due.
void collided_pump(collided_client *client, bool block);
// Closes the connections and ends all requests.
void collided_shut_down(collided_client *client);

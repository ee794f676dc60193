// Requests on their way. One waits in the client's queue until its route's node is ready, is in flight on that node
// until it is answered, and goes back to the queue if it has to be sent again or elsewhere.
#pragma once

#include "collided.h"
#include "connection.h"
#include "in_process.h"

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
    bool closed_idle; // Its connection ended with nothing in flight, and no world has missed it yet.
    request_queue in_flight;
    collided_request *unwritten; // The first in flight that has not wholly left.
} node;

// Where one world's requests go. They keep their order, since none is sent while others are in flight elsewhere.
typedef struct {
    size_t references;
    node *target, *busy_on;
    node *holder;  // The node last known to hold the world.
    bool draining; // A request is to be sent again, once those behind it have been answered.
    bool rerouted; // Scratch for collided_drop_node.
    size_t in_flight;
    size_t next_seed;
    size_t detours; // Failures and redirections since the last answer.
    double retry_at;
} route;

typedef enum {
    REQUEST_READ,       // Changes nothing.
    REQUEST_REPEATABLE, // Changes something, but once at most however often it arrives.
    REQUEST_ONCE        // Must not be sent again if it may have run.
} request_kind;

struct collided_request {
    collided_client *client;
    route *route;
    collided_request *next;
    uint64_t sequence;
    double deadline;
    packer message; // If empty, the request only asks for a ready node, and tries each address once.
    size_t written;
    request_kind kind;
    bool may_have_run; // A copy went out, and nothing tells what came of it.
    bool done, abandoned;
    collided_error error; // Until it is done, the latest obstacle.
    msgpack_unpacked reply;
    const msgpack_object *result;
};

typedef struct local_engine local_engine;

struct collided_client {
    local_engine *local; // In place of the nodes.
    node **nodes;        // The addresses given, then those learned from `moved`.
    struct pollfd *polled;
    size_t node_count, seed_count;
    route *route; // For what belongs to no world handle.
    request_queue waiting;
    uint64_t sequence;
    double timeout;
    packer greeting;
    // So far, for the load tester. A connection is lost if a request was in flight on it, or if a world needed it
    // afterwards. One to a node that has handed its worlds over is only closed.
    uint64_t connections_closed, connections_lost, redirections;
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
collided_request *collided_request_start(collided_client *client, route *way, packer *message, request_kind kind,
                                         collided_error *error);
// False, with an error that names `what`, unless the bytes are exactly one map.
bool collided_unpack_map(const void *bytes, size_t size, const char *what, msgpack_unpacked *map,
                         collided_error *error);

static inline double sooner(double a, double b) {
    return a < b ? a : b;
}

// world.c

// Packs a message up to its params, and gives these with the world's name in them.
open_map collided_world_message(const collided_world *world, packer *message, const char *method);
collided_info collided_info_read(const msgpack_object *map);

// local.c

local_engine *collided_local_borrow(engine_call *call, void *engine, collided_error *error);
local_engine *collided_local_open(collided_error *error);
void collided_local_close(local_engine *local);
// Runs the request and settles it.
void collided_local_answer(local_engine *local, collided_request *request);

// route.c

// Puts the request after `previous`, or first.
void collided_queue_link(request_queue *queue, collided_request *previous, collided_request *request);
// Takes out the request after `previous`, or the first.
void collided_queue_unlink(request_queue *queue, collided_request *previous, collided_request *request);
// Keeps the queue in the order in which its requests were started.
void collided_queue_insert(request_queue *queue, collided_request *request);
// Takes the oldest request in flight off a node.
collided_request *collided_take_oldest(node *from);
// Ends a request that is in no queue, with its result or its error.
void collided_settle(collided_request *request);
// Ends the requests that wait to be sent again, and would now take effect after `later` though started before it.
void collided_fail_overtaken(collided_client *client, const collided_request *later);
// Points the route at another node, if it points at this one.
void collided_avoid(collided_client *client, route *way, const node *failed);

typedef enum { NODE_LOST, NODE_SILENT, NODE_REFUSED } node_failure;

// Closes the node and finds its requests another. If it has refused the client, those waiting for it fail instead.
void collided_drop_node(collided_client *client, node *failed, const collided_error *cause, node_failure failure);
// If the error only means that the request should go elsewhere, or later, queues it again and returns true.
bool collided_reroute(collided_client *client, node *from, collided_request *request, const msgpack_object *failure);

// pump.c

// Sends what can be sent now.
void collided_dispatch(collided_client *client);
// What to poll for on a node's socket, which is -1 while it is closed.
struct pollfd collided_node_interest(const collided_client *client, const node *peer);
// Sends, receives and expires; with `block`, first sleeps until one of them is due.
void collided_pump(collided_client *client, bool block);
// Closes the connections and ends all requests.
void collided_shut_down(collided_client *client);

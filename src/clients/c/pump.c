// Moves requests along: connecting, greeting, sending, matching replies and timing out.
#include "client.h"

#include <arpa/inet.h>

enum { MESSAGE_REPLY = 1, MESSAGE_NOTIFICATION = 2, MESSAGE_ID_AT = 3 };

static const double SPARE_ADDRESS_PATIENCE = 2;

// 0 is the greeting's, and that of an error about bytes which the server could not read.
static uint32_t id_of(const collided_request *request) {
    return (uint32_t)(request->sequence % UINT32_MAX) + 1;
}

// Returns false.
static bool give_up_node(collided_client *client, node *failed, const char *problem, node_failure failure) {
    collided_error cause;
    collided_fail(&cause, "unreachable", "%s %s: %s",
                  failed->state == NODE_READY ? "lost the connection to" : "cannot connect to", failed->address,
                  problem);
    collided_drop_node(client, failed, &cause, failure);
    return false;
}

static bool lose_node(collided_client *client, node *failed, const char *problem) {
    return give_up_node(client, failed, problem, NODE_LOST);
}

static bool take_greeting(collided_client *client, node *from, const msgpack_object *failure) {
    if (failure->type == MSGPACK_OBJECT_NIL) {
        from->state = NODE_READY;
        return true;
    }
    collided_error cause;
    collided_error_read(failure, &cause);
    collided_drop_node(client, from, &cause, strcmp(cause.code, "unavailable") == 0 ? NODE_LOST : NODE_REFUSED);
    return false;
}

// Takes over the message if it settles a request. False if the node was dropped.
static bool take_message(collided_client *client, node *from, msgpack_unpacked *message) {
    const msgpack_object *parts = &message->data, *failure = object_at(parts, 2);
    uint64_t type = object_uint(object_at(parts, 0)), id = object_uint(object_at(parts, 1));
    if (type == MESSAGE_NOTIFICATION && object_count(parts) == 3)
        return true;
    if (type != MESSAGE_REPLY || object_count(parts) != 4)
        return lose_node(client, from, "the reply is not MessagePack-RPC");
    if (from->state == NODE_GREETING)
        return take_greeting(client, from, failure);

    bool failed = failure->type != MSGPACK_OBJECT_NIL;
    if (!from->in_flight.first || (id != id_of(from->in_flight.first) && !(failed && id == 0)))
        return lose_node(client, from, "a reply matches no request");
    collided_request *request = collided_take_oldest(from);
    bool cut_short = request->written < request->message.size;
    if (failed) {
        collided_error_read(failure, &request->error);
    } else {
        request->error.code[0] = '\0';
        request->result = object_at(parts, 3);
        request->route->holder = from;
    }
    if (!failed || !collided_reroute(client, from, request, failure)) {
        if (!failed || request->may_have_run)
            collided_fail_overtaken(client, request);
        request->route->detours = 0;
        request->reply = *message;
        msgpack_unpacked_init(message);
        collided_settle(request);
    }
    return cut_short ? lose_node(client, from, "the server refused a request before its end") : true;
}

// Returns the bytes read, or -1 if the node was dropped.
static ssize_t receive(collided_client *client, node *from) {
    ssize_t size = collided_connection_read(&from->wire);
    bool alive = size >= 0 || lose_node(client, from, from->wire.problem);
    while (alive && size > 0) {
        msgpack_unpacked message;
        msgpack_unpacked_init(&message);
        msgpack_unpack_return status = msgpack_unpacker_next(&from->wire.input, &message);
        if (status == MSGPACK_UNPACK_CONTINUE)
            break;
        alive = status == MSGPACK_UNPACK_SUCCESS ? take_message(client, from, &message)
                                                 : lose_node(client, from, "the reply is not MessagePack");
        msgpack_unpacked_destroy(&message);
    }
    return alive ? size : -1;
}

static void flush(collided_client *client, node *to) {
    bool sound =
        to->state != NODE_GREETING || collided_connection_write(&to->wire, &client->greeting, &to->greeting_written);
    while (sound && to->unwritten) {
        sound = collided_connection_write(&to->wire, &to->unwritten->message, &to->unwritten->written);
        if (to->unwritten->written < to->unwritten->message.size)
            break;
        to->unwritten = to->unwritten->next;
    }
    if (sound)
        return;
    // A server that hangs up says why first.
    const char *problem = to->wire.problem;
    ssize_t size;
    while ((size = receive(client, to)) > 0)
        ;
    if (size == 0)
        lose_node(client, to, problem);
}

// Opens a closed node, and notices that an idle one was closed before a write is entrusted to it. False if that
// changed the queue.
static bool prepare(collided_client *client, node *target, double now) {
    if (target->state == NODE_READY && !target->in_flight.first)
        return receive(client, target) == 0;
    if (target->state != NODE_CLOSED)
        return true;
    if (!collided_connection_open(&target->wire, target->address))
        return lose_node(client, target, target->wire.problem);
    target->state = NODE_CONNECTING;
    target->greeting_written = 0;
    double share = client->timeout / (double)client->node_count;
    target->greeting_deadline = now + (client->node_count > 1 ? sooner(share, SPARE_ADDRESS_PATIENCE) : share);
    return true;
}

static void put_in_flight(collided_request *request, node *target) {
    uint32_t id = htonl(id_of(request));
    memcpy(request->message.data + MESSAGE_ID_AT, &id, sizeof id);
    request->written = 0;
    request->route->busy_on = target;
    request->route->in_flight++;
    collided_queue_link(&target->in_flight, target->in_flight.last, request);
    if (!target->unwritten)
        target->unwritten = request;
}

// One pass over the queue. False if it has to start over.
static bool assign(collided_client *client, double now) {
    for (collided_request *request = client->waiting.first, *previous = NULL, *next; request; request = next) {
        next = request->next;
        route *way = request->route;
        bool expired = now >= request->deadline;
        bool clear =
            !expired && now >= way->retry_at && !way->draining && (!way->in_flight || way->busy_on == way->target);
        if (way->holder && way->holder->closed_idle) {
            way->holder->closed_idle = false;
            client->connections_lost++;
        }
        if (clear && !prepare(client, way->target, now))
            return false;
        if (!expired && !(clear && way->target->state == NODE_READY)) {
            previous = request;
            continue;
        }
        collided_queue_unlink(&client->waiting, previous, request);
        if (!expired)
            request->error.code[0] = '\0';
        else if (!request->error.code[0])
            collided_fail(&request->error, "unreachable", "cannot connect to %s: no answer within %g s",
                          way->target->address, client->timeout);
        else if (request->may_have_run && strcmp(request->error.code, "unavailable") != 0)
            memcpy(request->error.code, "no_reply", sizeof "no_reply");
        if (expired || request->message.size == 0)
            collided_settle(request);
        else
            put_in_flight(request, way->target);
    }
    return true;
}

void collided_dispatch(collided_client *client) {
    while (client->waiting.first && !assign(client, collided_now()))
        ;
    for (size_t i = 0; i < client->node_count; i++)
        flush(client, client->nodes[i]);
}

// When the node is given up if it stays silent; 0 for never.
static double deadline_of(const node *peer) {
    if (peer->state == NODE_READY)
        return peer->in_flight.first ? peer->in_flight.first->deadline : 0;
    return peer->state == NODE_CLOSED ? 0 : peer->greeting_deadline;
}

static int sleep_milliseconds(const collided_client *client) {
    double now = collided_now(), wake = now + 1;
    for (size_t i = 0; i < client->node_count; i++)
        if (deadline_of(client->nodes[i]) > 0)
            wake = sooner(wake, deadline_of(client->nodes[i]));
    for (const collided_request *request = client->waiting.first; request; request = request->next) {
        const route *way = request->route;
        wake = sooner(wake, request->deadline);
        if (way->retry_at > now || (way->target->state == NODE_CLOSED && !way->in_flight))
            wake = sooner(wake, way->retry_at);
    }
    return wake > now ? (int)((wake - now) * 1000) + 1 : 0;
}

static void expire(collided_client *client, node *peer) {
    if (peer->state == NODE_READY) {
        collided_request *request = collided_take_oldest(peer);
        collided_fail(&request->error, "no_reply", "no reply from %s within %g s", peer->address, client->timeout);
        request->may_have_run = true;
        collided_avoid(client, request->route, peer);
        collided_fail_overtaken(client, request);
        collided_settle(request);
    }
    give_up_node(client, peer, "no answer in time", NODE_SILENT);
}

static void serve_node(collided_client *client, node *peer, short events) {
    bool connected;
    if (!events) {
        double deadline = deadline_of(peer);
        if (deadline > 0 && collided_now() >= deadline)
            expire(client, peer);
    } else if (peer->state != NODE_CONNECTING) {
        if (events & ~POLLOUT)
            receive(client, peer);
    } else if (!collided_connection_finish(&peer->wire, &connected)) {
        lose_node(client, peer, peer->wire.problem);
    } else if (connected) {
        peer->state = NODE_GREETING;
    }
}

struct pollfd collided_node_interest(const collided_client *client, const node *peer) {
    bool writing = peer->unwritten || peer->state == NODE_CONNECTING ||
                   (peer->state == NODE_GREETING && peer->greeting_written < client->greeting.size);
    return (struct pollfd){peer->wire.socket, writing ? POLLIN | POLLOUT : POLLIN, 0};
}

void collided_pump(collided_client *client, bool block) {
    size_t count = client->node_count;
    for (size_t i = 0; i < count; i++)
        client->polled[i] = collided_node_interest(client, client->nodes[i]);
    if (poll(client->polled, count, block ? sleep_milliseconds(client) : 0) >= 0)
        for (size_t i = 0; i < count; i++)
            serve_node(client, client->nodes[i], client->polled[i].revents);
    collided_dispatch(client);
}

void collided_shut_down(collided_client *client) {
    for (size_t i = 0; i < client->node_count; i++) {
        collided_connection_close(&client->nodes[i]->wire);
        while (client->nodes[i]->in_flight.first) {
            collided_request *request = collided_take_oldest(client->nodes[i]);
            request->may_have_run = true;
            collided_queue_insert(&client->waiting, request);
        }
    }
    for (collided_request *request = client->waiting.first, *next; request; request = next) {
        next = request->next;
        collided_fail(&request->error, "no_reply", "the client was closed");
        collided_settle(request);
    }
}

// Where a request goes next when a node fails or refuses it, and whether it may be sent again.
#include "client.h"

static const double PAUSE_STEP = 0.02, PAUSE_MAX = 0.25;

void collided_queue_link(request_queue *queue, collided_request *previous, collided_request *request) {
    collided_request **place = previous ? &previous->next : &queue->first;
    request->next = *place;
    *place = request;
    if (!request->next)
        queue->last = request;
}

void collided_queue_unlink(request_queue *queue, collided_request *previous, collided_request *request) {
    *(previous ? &previous->next : &queue->first) = request->next;
    if (queue->last == request)
        queue->last = previous;
}

void collided_queue_insert(request_queue *queue, collided_request *request) {
    collided_request *previous = queue->last;
    if (previous && previous->sequence > request->sequence) {
        previous = NULL;
        for (collided_request *next = queue->first; next && next->sequence < request->sequence; next = next->next)
            previous = next;
    }
    collided_queue_link(queue, previous, request);
}

void collided_settle(collided_request *request) {
    request->done = true;
    request->error.may_have_applied = request->may_have_run && request->kind != REQUEST_READ;
    collided_route_release(request->route);
    request->route = NULL;
    pack_free(&request->message);
    if (request->abandoned)
        collided_request_free(request);
}

collided_request *collided_take_oldest(node *from) {
    collided_request *request = from->in_flight.first;
    collided_queue_unlink(&from->in_flight, NULL, request);
    if (from->unwritten == request)
        from->unwritten = request->next;
    if (--request->route->in_flight == 0)
        request->route->draining = false;
    return request;
}

// Once there have been more detours than addresses, each further one is preceded by a pause.
static void detour(collided_client *client, route *way, node *target) {
    way->target = target;
    if (++way->detours > client->seed_count)
        way->retry_at = collided_now() + sooner(PAUSE_STEP * (double)(way->detours - client->seed_count), PAUSE_MAX);
}

void collided_avoid(collided_client *client, route *way, const node *failed) {
    if (way->target != failed)
        return;
    if (client->nodes[way->next_seed % client->seed_count] == failed)
        way->next_seed++;
    // The holder gets every other try: while the cluster's database is down, no other node can name it.
    if (way->holder && way->holder != failed)
        detour(client, way, way->holder);
    else
        detour(client, way, client->nodes[way->next_seed % client->seed_count]);
}

void collided_fail_overtaken(collided_client *client, const collided_request *later) {
    for (collided_request *request = client->waiting.first, *previous = NULL, *next;
         request && request->sequence < later->sequence; request = next) {
        next = request->next;
        if (request->route == later->route && (request->kind != REQUEST_READ || later->kind != REQUEST_READ)) {
            collided_queue_unlink(&client->waiting, previous, request);
            collided_settle(request);
        } else {
            previous = request;
        }
    }
}

// Gives the requests that wait for a failed node the cause, and ends those that have nowhere else to go.
static void tell_waiting(collided_client *client, const node *failed, const collided_error *cause, bool final) {
    for (collided_request *request = client->waiting.first, *previous = NULL, *next; request; request = next) {
        next = request->next;
        bool affected = request->route->target == failed;
        bool exhausted = request->message.size == 0 && request->route->detours + 1 >= client->seed_count;
        // A node that cannot be reached must not hide the reason that another one gave.
        if (affected && (final || strcmp(request->error.code, "unavailable") != 0))
            request->error = *cause;
        if (affected && (final || exhausted)) {
            collided_queue_unlink(&client->waiting, previous, request);
            collided_settle(request);
        } else {
            previous = request;
        }
    }
}

void collided_drop_node(collided_client *client, node *failed, const collided_error *cause, node_failure failure) {
    bool dropped = failed->state == NODE_READY && failure == NODE_LOST;
    if (failed->state == NODE_READY) {
        failed->closed_idle = !failed->in_flight.first;
        client->connections_lost += !failed->closed_idle;
    }
    client->connections_closed++;
    collided_connection_close(&failed->wire);
    failed->state = NODE_CLOSED;

    tell_waiting(client, failed, cause, failure == NODE_REFUSED);
    while (failed->in_flight.first) {
        collided_request *request = collided_take_oldest(failed);
        bool delivered = request->written == request->message.size;
        request->error = *cause;
        request->may_have_run |= delivered;
        if (delivered && request->kind == REQUEST_ONCE) {
            if (!dropped)
                collided_avoid(client, request->route, failed);
            collided_fail(&request->error, "no_reply", "%.380s; the request may or may not have been applied",
                          cause->message);
            collided_fail_overtaken(client, request);
            collided_settle(request);
        } else {
            collided_queue_insert(&client->waiting, request);
        }
    }

    // Several requests share a route, which must move on only once.
    double now = collided_now();
    for (collided_request *request = client->waiting.first; request; request = request->next)
        request->route->rerouted = false;
    for (collided_request *request = client->waiting.first; request; request = request->next) {
        route *way = request->route;
        if (way->rerouted || way->retry_at > now || way->target != failed)
            continue;
        way->rerouted = true;
        if (dropped && way->detours == 0) // One dropped connection says little about a node, so it is asked again.
            detour(client, way, failed);
        else
            collided_avoid(client, way, failed);
    }
}

bool collided_reroute(collided_client *client, node *from, collided_request *request, const msgpack_object *failure) {
    route *way = request->route;
    char address[ADDRESS_MAX];
    if (strcmp(request->error.code, "moved") == 0 &&
        *object_text(object_get(failure, "address"), address, sizeof address)) {
        node *holder = collided_node_for(client, address);
        client->redirections++;
        if (!holder)
            return false;
        way->holder = holder;
        holder->closed_idle = false; // That connection ended before this world went there.
        if (way->target == from && !way->draining)
            detour(client, way, holder);
    } else if (strcmp(request->error.code, "unavailable") == 0) {
        const msgpack_object *may_have_applied = object_get(failure, "may_have_applied");
        request->may_have_run |= !may_have_applied || object_bool(may_have_applied);
        if (request->kind == REQUEST_ONCE && request->may_have_run)
            return false;
        if (!way->draining)
            collided_avoid(client, way, from);
    } else {
        return false;
    }
    way->draining = way->in_flight > 0;
    collided_queue_insert(&client->waiting, request);
    return true;
}

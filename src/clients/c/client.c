// A client's life and its requests'. What happens to them in between is in pump.c.
#include "client.h"

#include <stdio.h>
#include <time.h>

static const double DEFAULT_TIMEOUT = 15;

double collided_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

node *collided_node_for(collided_client *client, const char *address) {
    for (size_t i = 0; i < client->node_count; i++)
        if (strcmp(client->nodes[i]->address, address) == 0)
            return client->nodes[i];
    node **nodes = realloc(client->nodes, (client->node_count + 1) * sizeof *nodes);
    if (nodes)
        client->nodes = nodes;
    struct pollfd *polled = realloc(client->polled, (client->node_count + 1) * sizeof *polled);
    if (polled)
        client->polled = polled;
    node *added = nodes && polled ? calloc(1, sizeof *added) : NULL;
    if (!added)
        return NULL;
    snprintf(added->address, sizeof added->address, "%s", address);
    added->wire.socket = -1;
    return client->nodes[client->node_count++] = added;
}

route *collided_route_new(node *target) {
    route *way = malloc(sizeof *way);
    if (way)
        *way = (route){.references = 1, .target = target};
    return way;
}

void collided_route_release(route *way) {
    if (way && --way->references == 0)
        free(way);
}

void collided_message_begin(packer *message, const char *method) {
    pack_array(message, 4);
    pack_uint(message, 0);
    msgpack_pack_fix_uint32(MSGPACK(message), 0); // The id is filled in on sending.
    pack_text(message, method);
    pack_array(message, 1);
}

static bool add_seeds(collided_client *client, const char *addresses, collided_error *error) {
    for (const char *item = addresses;; item++) {
        item += strspn(item, " ");
        size_t length = strcspn(item, ", ");
        char address[ADDRESS_MAX], host[ADDRESS_MAX], port[6];
        snprintf(address, sizeof address, "%.*s", (int)length, item);
        item += length + strspn(item + length, " ");
        if (length >= ADDRESS_MAX || (*item && *item != ',') || !collided_address_split(address, host, port))
            return collided_fail(error, "bad_request", "address: expected HOST:PORT, got \"%s\"", addresses);
        if (!collided_node_for(client, address))
            return collided_fail_memory(error);
        client->seed_count = client->node_count;
        if (!*item)
            return true;
    }
}

static bool reach_a_seed(collided_client *client, const char *token, collided_error *error) {
    collided_message_begin(&client->greeting, "hello");
    open_map params = pack_open_map(&client->greeting);
    if (token)
        pack_text(pack_key(&params, "token"), token);
    client->route = collided_route_new(client->nodes[0]);
    if (!client->route || client->greeting.failed)
        return collided_fail_memory(error);

    collided_request *probe = collided_request_start(client, client->route, &(packer){0}, REQUEST_READ, error);
    if (!probe)
        return false;
    collided_request_wait(probe, error);
    bool reached = !probe->error.code[0];
    collided_request_free(probe);
    return reached;
}

static collided_client *new_client(const collided_options *options, collided_error *error) {
    collided_client *client = calloc(1, sizeof *client);
    if (client)
        client->timeout = options && options->timeout > 0 ? options->timeout : DEFAULT_TIMEOUT;
    else
        collided_fail_memory(error);
    return client;
}

// Takes over the engine, which is NULL after a failure.
static collided_client *connect_locally(local_engine *local, collided_error *error) {
    collided_client *client = local ? new_client(NULL, error) : NULL;
    if (!client) {
        collided_local_close(local);
        return NULL;
    }
    client->local = local;
    if ((client->route = collided_route_new(NULL)))
        return client;
    collided_fail_memory(error);
    collided_close(client);
    return NULL;
}

collided_client *collided_connect_in_process(engine_call *call, void *engine, collided_error *error) {
    return connect_locally(collided_local_borrow(call, engine, error), error);
}

collided_client *collided_connect(const char *addresses, const collided_options *options, collided_error *error) {
    if (addresses && strcmp(addresses, "local:") == 0)
        return connect_locally(collided_local_open(error), error);
    collided_client *client = new_client(options, error);
    if (client && add_seeds(client, addresses ? addresses : "127.0.0.1:7420", error) &&
        reach_a_seed(client, options ? options->token : NULL, error))
        return client;
    collided_close(client);
    return NULL;
}

void collided_close(collided_client *client) {
    if (!client)
        return;
    collided_shut_down(client);
    collided_local_close(client->local);
    for (size_t i = 0; i < client->node_count; i++)
        free(client->nodes[i]);
    collided_route_release(client->route);
    pack_free(&client->greeting);
    free(client->nodes);
    free(client->polled);
    free(client);
}

collided_request *collided_request_start(collided_client *client, route *way, packer *message, request_kind kind,
                                         collided_error *error) {
    collided_request *request = message->failed ? NULL : malloc(sizeof *request);
    if (!request) {
        pack_free(message);
        collided_fail_memory(error);
        return NULL;
    }
    *request = (collided_request){.client = client,
                                  .route = way,
                                  .sequence = client->sequence++,
                                  .deadline = collided_now() + client->timeout,
                                  .message = *message,
                                  .kind = kind};
    way->references++;
    if (client->local) {
        collided_local_answer(client->local, request);
    } else {
        collided_queue_insert(&client->waiting, request);
        collided_dispatch(client);
    }
    return request;
}

bool collided_unpack_map(const void *bytes, size_t size, const char *what, msgpack_unpacked *map,
                         collided_error *error) {
    size_t used = 0;
    msgpack_unpacked_init(map);
    if (size && msgpack_unpack_next(map, bytes, size, &used) == MSGPACK_UNPACK_SUCCESS && used == size &&
        map->data.type == MSGPACK_OBJECT_MAP)
        return true;
    msgpack_unpacked_destroy(map);
    return collided_fail(error, "bad_request", "%s: expected one whole MessagePack map", what);
}

collided_request *collided_request_send(collided_client *client, const char *method, const void *params, size_t size,
                                        collided_error *error) {
    if (size == 0) {
        params = "\x80";
        size = 1;
    }
    // Bytes that are cut short would swallow the next request.
    msgpack_unpacked checked;
    if (!collided_unpack_map(params, size, "params", &checked, error))
        return NULL;
    msgpack_unpacked_destroy(&checked);

    packer message = {0};
    collided_message_begin(&message, method);
    pack_bytes(&message, params, size);
    bool reads = strcmp(method, "hello") == 0 || strcmp(method, "info") == 0 || strcmp(method, "list") == 0 ||
                 strcmp(method, "status") == 0;
    return collided_request_start(client, client->route, &message, reads ? REQUEST_READ : REQUEST_ONCE, error);
}

bool collided_request_ready(collided_request *request) {
    if (!request->done)
        collided_pump(request->client, false);
    return request->done;
}

const msgpack_object *collided_request_wait(collided_request *request, collided_error *error) {
    while (!request->done)
        collided_pump(request->client, true);
    if (error && request->error.code[0])
        *error = request->error;
    return request->result;
}

void collided_request_free(collided_request *request) {
    if (request && !request->done) {
        request->abandoned = true;
    } else if (request) {
        msgpack_unpacked_destroy(&request->reply);
        free(request);
    }
}

#include "client.h"

static collided_world *handle_new(collided_client *client, const char *name, collided_error *error) {
    size_t size = strlen(name) + 1;
    collided_world *world = calloc(1, sizeof *world + size);
    if (world) {
        world->client = client;
        world->route = collided_route_new(client->route->target);
        memcpy(world->name, name, size);
    }
    if (world && world->route)
        return world;
    free(world);
    collided_fail_memory(error);
    return NULL;
}

open_map collided_world_message(const collided_world *world, packer *message, const char *method) {
    collided_message_begin(message, method);
    open_map params = pack_open_map(message);
    pack_text(pack_key(&params, "world"), world->name);
    return params;
}

collided_info collided_info_read(const msgpack_object *map) {
    return (collided_info){.dim = (int)object_uint(object_get(map, "dim")),
                           .tolerance = object_number(object_get(map, "tolerance")),
                           .history = (uint32_t)object_uint(object_get(map, "history")),
                           .epoch = (uint32_t)object_uint(object_get(map, "epoch")),
                           .revision = object_uint(object_get(map, "revision")),
                           .bodies = object_uint(object_get(map, "bodies")),
                           .tick = (int64_t)object_number(object_get(map, "tick")),
                           .has_tick = object_get(map, "tick"),
                           .durable = object_bool(object_get(map, "durable"))};
}

// Sends the message and reads its result as a world's description.
static bool ask(collided_world *world, packer *message, request_kind kind, collided_info *info, collided_error *error) {
    collided_request *request = collided_request_start(world->client, world->route, message, kind, error);
    const msgpack_object *result = request ? collided_request_wait(request, error) : NULL;
    *info = collided_info_read(result);
    bool answered = result;
    collided_request_free(request);
    return answered;
}

// Ties the handle to the world that the message's result describes, or frees it.
static collided_world *bind_handle(collided_world *world, packer *message, request_kind kind, collided_error *error) {
    collided_info info;
    if (ask(world, message, kind, &info, error)) {
        world->dim = info.dim;
        world->epoch = info.epoch;
        world->revision = info.revision;
        if (info.dim == 2 || info.dim == 3)
            return world;
        collided_fail(error, "bad_reply", "the reply does not describe a world");
    }
    collided_world_free(world);
    return NULL;
}

collided_world *collided_world_create(collided_client *client, const char *name, const collided_world_options *options,
                                      collided_error *error) {
    collided_world *world = handle_new(client, name, error);
    if (!world)
        return NULL;
    collided_world_options given = options ? *options : (collided_world_options){0};
    packer message = {0};
    open_map params = collided_world_message(world, &message, "create");
    if (given.dim)
        pack_int(pack_key(&params, "dim"), given.dim);
    if (given.tolerance != 0)
        pack_number(pack_key(&params, "tolerance"), given.tolerance);
    if (given.history)
        pack_uint(pack_key(&params, "history"), given.history);
    if (given.ttl != 0)
        pack_number(pack_key(&params, "ttl"), given.ttl);
    if (given.from)
        pack_text(pack_key(&params, "from"), given.from);
    if (given.durable || given.not_durable)
        pack_bool(pack_key(&params, "durable"), given.durable);
    if (given.reuse)
        pack_bool(pack_key(&params, "reuse"), true);
    if (given.replace)
        pack_bool(pack_key(&params, "replace"), true);
    return bind_handle(world, &message, given.reuse ? REQUEST_REPEATABLE : REQUEST_ONCE, error);
}

collided_world *collided_world_open(collided_client *client, const char *name, collided_error *error) {
    collided_world *world = handle_new(client, name, error);
    if (!world)
        return NULL;
    packer message = {0};
    collided_world_message(world, &message, "info");
    return bind_handle(world, &message, REQUEST_READ, error);
}

bool collided_world_info(collided_world *world, collided_info *info, collided_error *error) {
    packer message = {0};
    collided_world_message(world, &message, "info");
    if (!ask(world, &message, REQUEST_READ, info, error))
        return false;
    if (info->epoch != world->epoch)
        return collided_fail(error, "stale_epoch", "the name \"%s\" now belongs to another world", world->name);
    world->revision = info->revision;
    return true;
}

bool collided_world_drop(collided_world *world, collided_error *error) {
    // `drop` takes no epoch, so look first.
    collided_info info;
    if (!collided_world_info(world, &info, error))
        return false;
    packer message = {0};
    collided_world_message(world, &message, "drop");
    return ask(world, &message, REQUEST_ONCE, &info, error);
}

void collided_world_free(collided_world *world) {
    if (world)
        collided_route_release(world->route);
    free(world);
}

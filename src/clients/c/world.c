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

static open_map begin(const collided_world *world, packer *message, const char *method) {
    collided_message_begin(message, method);
    open_map params = pack_open_map(message);
    pack_text(pack_key(&params, "world"), world->name);
    return params;
}

// Sends the message and reads its result as a world's description.
static bool ask(collided_world *world, packer *message, request_kind kind, collided_info *info, collided_error *error) {
    collided_request *request = collided_request_start(world->client, world->route, message, kind, error);
    const msgpack_object *result = request ? collided_request_wait(request, error) : NULL;
    *info = (collided_info){.dim = (int)object_uint(object_get(result, "dim")),
                            .tolerance = object_number(object_get(result, "tolerance")),
                            .history = (uint32_t)object_uint(object_get(result, "history")),
                            .epoch = (uint32_t)object_uint(object_get(result, "epoch")),
                            .revision = object_uint(object_get(result, "revision")),
                            .bodies = object_uint(object_get(result, "bodies")),
                            .tick = (int64_t)object_number(object_get(result, "tick")),
                            .has_tick = object_get(result, "tick"),
                            .durable = object_bool(object_get(result, "durable"))};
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
    open_map params = begin(world, &message, "create");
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
    if (given.durable)
        pack_bool(pack_key(&params, "durable"), true);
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
    begin(world, &message, "info");
    return bind_handle(world, &message, REQUEST_READ, error);
}

bool collided_world_info(collided_world *world, collided_info *info, collided_error *error) {
    packer message = {0};
    begin(world, &message, "info");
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
    begin(world, &message, "drop");
    return ask(world, &message, REQUEST_ONCE, &info, error);
}

void collided_world_free(collided_world *world) {
    if (world)
        collided_route_release(world->route);
    free(world);
}

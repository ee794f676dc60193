// Loads a world file into a world, and exports a world as one.
#include "client.h"
#include "file_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

enum {
    SCRATCH_TTL = 120, // Seconds after which a server drops a scratch world, should this process die.
    READ_ONLY_TRIES = 20
};

static bool failed_with(const collided_error *error, const char *code) {
    return strcmp(error->code, code) == 0;
}

static collided_world *create_scratch(collided_client *client, collided_world_options options, collided_error *error) {
    uint64_t tag = (uint64_t)(collided_now() * 1e9);
    (void)!getrandom(&tag, sizeof tag, 0); // If that fails, the time will do.
    char name[64];
    snprintf(name, sizeof name, "collided-scratch-%016" PRIx64, tag);
    options.ttl = client->local ? 0 : SCRATCH_TTL;
    return collided_world_create(client, name, &options, error);
}

static void drop_scratch(collided_world *scratch) {
    if (scratch)
        collided_world_drop(scratch, NULL);
    collided_world_free(scratch);
}

// Loading

// Puts the argument's name before the cause.
static bool blame_file(collided_error *error) {
    collided_error cause = *error;
    return collided_fail(error, cause.code, "file: %s", cause.message);
}

static bool send_ops(collided_world *world, const world_file *file, collided_error *error) {
    size_t room = FILE_BATCH_BYTES, count;
    for (const char *ops = file->ops; ops < file->end;) {
        const char *stop = collided_file_measure(ops, file->end, room, &count, error);
        if (!stop)
            return blame_file(error);
        size_t taken = (size_t)(stop - ops);
        packer message = {0};
        open_map params = collided_world_message(world, &message, "batch");
        pack_array(pack_key(&params, "ops"), count);
        pack_bytes(&message, ops, taken);
        collided_request *request = collided_request_start(world->client, world->route, &message, REQUEST_ONCE, error);
        bool sent = request && collided_request_wait(request, error);
        collided_request_free(request);
        if (sent)
            ops = stop;
        else if (failed_with(error, "too_large") && count > 1)
            room = taken / 4;
        else
            return false;
    }
    return true;
}

static collided_world *load(collided_client *client, const char *name, const char *file, size_t size,
                            collided_world_options options, collided_error *error) {
    world_file saved;
    if (!collided_file_open(file, size, &saved, error)) {
        blame_file(error);
        return NULL;
    }

    // The world is built aside and then copied, so that it appears whole or not at all.
    collided_world *scratch =
        create_scratch(client, (collided_world_options){.dim = saved.dim, .tolerance = saved.tolerance}, error);
    collided_world *loaded = NULL;
    if (scratch && send_ops(scratch, &saved, error)) {
        options.from = scratch->name;
        options.history = options.history ? options.history : saved.history;
        options.durable |= saved.durable && !options.not_durable && !client->local;
        loaded = collided_world_create(client, name, &options, error);
    }
    drop_scratch(scratch);
    return loaded;
}

collided_world *collided_world_load(collided_client *client, const char *name, const void *file, size_t size,
                                    const collided_world_options *options, collided_error *error) {
    return load(client, name, file, size, options ? *options : (collided_world_options){0},
                error ? error : &(collided_error){0});
}

// Exporting

// Appends one page to the file, and replaces the packed cursor, which is empty at the start and at the end.
static bool read_page(collided_world *world, uint64_t revision, packer *cursor, packer *file, collided_error *error) {
    packer message = {0};
    open_map params = collided_world_message(world, &message, "batch");
    pack_uint(pack_key(&params, "epoch"), world->epoch);
    pack_uint(pack_key(&params, "revision"), revision);
    pack_array(pack_key(&params, "ops"), 1);
    open_map op = pack_open_map(&message);
    pack_text(pack_key(&op, "op"), "export");
    if (cursor->size)
        pack_bytes(pack_key(&op, "cursor"), cursor->data, cursor->size);
    collided_request *request = collided_request_start(world->client, world->route, &message, REQUEST_READ, error);
    const msgpack_object *result = request ? collided_request_wait(request, error) : NULL;
    const msgpack_object *page = object_at(object_get(result, "results"), 0), *data = object_get(page, "data");
    bool read = data && data->type == MSGPACK_OBJECT_BIN;
    pack_reset(cursor);
    if (read) {
        pack_bytes(file, data->via.bin.ptr, data->via.bin.size);
        if (object_get(page, "cursor"))
            msgpack_pack_object(MSGPACK(cursor), *object_get(page, "cursor"));
        read = !(file->failed || cursor->failed) || collided_fail_memory(error);
    } else if (result) {
        collided_error_read(object_get(page, "error"), error);
    }
    collided_request_free(request);
    return read;
}

// Writes the file but for its checksum, with the settings of `original` and the contents of `source`, which is the
// same world or a copy. Fails with "stale_revision" if the source changes meanwhile.
static bool write_file(collided_world *original, collided_world *source, packer *file, collided_error *error) {
    collided_info info;
    if (!collided_world_info(original, &info, error))
        return false;
    pack_reset(file);
    collided_file_begin(file);
    open_map header = pack_open_map(file);
    pack_text(pack_key(&header, "world"), original->name);
    pack_int(pack_key(&header, "dim"), info.dim);
    pack_number(pack_key(&header, "tolerance"), info.tolerance);
    pack_uint(pack_key(&header, "history"), info.history);
    pack_bool(pack_key(&header, "durable"), info.durable);
    if (source == original)
        pack_uint(pack_key(&header, "revision"), info.revision);
    if (source == original && info.has_tick)
        pack_int(pack_key(&header, "tick"), info.tick);

    packer cursor = {0};
    bool read;
    do
        read = read_page(source, source->revision, &cursor, file, error);
    while (read && cursor.size);
    pack_free(&cursor);
    return read;
}

// Reading in place needs no right to write, but has to start over whenever the world changes.
static bool write_consistent_file(collided_world *world, packer *file, collided_error *error) {
    for (int tries = 0; tries < READ_ONLY_TRIES; tries++) {
        if (write_file(world, world, file, error))
            return true;
        if (!failed_with(error, "stale_revision"))
            return false;
        collided_world *copy = create_scratch(world->client, (collided_world_options){.from = world->name}, error);
        if (!copy && failed_with(error, "unauthorized"))
            continue;
        bool written = copy && write_file(world, copy, file, error);
        drop_scratch(copy);
        return written;
    }
    return collided_fail(error, "unauthorized",
                         "the world keeps changing, and a read-only token cannot make a copy of it to read from");
}

void *collided_world_export(collided_world *world, size_t *size, collided_error *error) {
    packer file = {0};
    if (write_consistent_file(world, &file, error ? error : &(collided_error){0})) {
        collided_file_end(&file);
        if (!file.failed) {
            *size = file.size;
            return file.data;
        }
        collided_fail_memory(error);
    }
    pack_free(&file);
    return NULL;
}

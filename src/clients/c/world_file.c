// Loads and exports world files, which docs/durability.md describes: a signature, a version, the settings, the ops that
// build the world, and a CRC-32.
#include "client.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

static const char SIGNATURE[] = "\xae"
                                "collided world";
enum {
    SIGNATURE_BYTES = sizeof SIGNATURE - 1,
    VERSION = 2,
    CHECKSUM_BYTES = 5,
    BATCH_BYTES = 1 << 20, // Small enough not to hold up the server's other clients.
    SCRATCH_TTL = 120,     // Seconds after which a server drops a scratch world, should this process die.
    READ_ONLY_TRIES = 20
};

// zlib's CRC-32, which the client does not link for this alone, as a MessagePack uint32.
static void checksum(const char *bytes, size_t size, unsigned char packed[CHECKSUM_BYTES]) {
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ (unsigned char)bytes[i]) & 255] ^ crc >> 8;
    packed[0] = 0xce;
    for (int i = 1; i < CHECKSUM_BYTES; i++)
        packed[i] = (unsigned char)(~crc >> (32 - 8 * i));
}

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

static bool fail_contents(collided_error *error) {
    return collided_fail(error, "bad_request",
                         "file: it holds something other than settings and ops that build a world");
}

static bool check_file(const char *file, size_t size, collided_error *error) {
    if (size < SIGNATURE_BYTES || memcmp(file, SIGNATURE, SIGNATURE_BYTES) != 0)
        return collided_fail(error, "bad_request",
                             "file: this is not a world file; `collided import --output` makes one of a level");
    int version = size > SIGNATURE_BYTES ? (unsigned char)file[SIGNATURE_BYTES] : 0;
    if (version > VERSION)
        return collided_fail(error, "bad_request", "file: it has format version %d, and this client reads up to %d",
                             version, VERSION);
    unsigned char expected[CHECKSUM_BYTES];
    checksum(file, size - CHECKSUM_BYTES, expected);
    if (size <= SIGNATURE_BYTES + CHECKSUM_BYTES || memcmp(file + size - CHECKSUM_BYTES, expected, CHECKSUM_BYTES) != 0)
        return collided_fail(error, "bad_request", "file: it is cut short or damaged, and fails its checksum");
    return true;
}

static bool builds_a_world(const msgpack_object *op) {
    const msgpack_object *name = object_get(op, "op");
    return object_is(name, "define") || object_is(name, "put") || object_is(name, "set") || object_is(name, "undefine");
}

// Counts the ops that fit in `room` bytes, or the first if none does, and gives their size. 0 if one is not sound.
static size_t measure_ops(const char *ops, size_t size, size_t room, size_t *count) {
    msgpack_unpacked op;
    msgpack_unpacked_init(&op);
    size_t taken = 0;
    for (size_t next = *count = 0; next < size; ++*count) {
        if (msgpack_unpack_next(&op, ops, size, &next) != MSGPACK_UNPACK_SUCCESS || !builds_a_world(&op.data)) {
            taken = 0;
            break;
        }
        if (*count > 0 && next > room)
            break;
        taken = next;
    }
    msgpack_unpacked_destroy(&op);
    return taken;
}

static bool send_ops(collided_world *world, const char *ops, size_t size, collided_error *error) {
    for (size_t room = BATCH_BYTES, count; size > 0;) {
        size_t taken = measure_ops(ops, size, room, &count);
        if (!taken)
            return fail_contents(error);
        packer message = {0};
        open_map params = collided_world_message(world, &message, "batch");
        pack_array(pack_key(&params, "ops"), count);
        pack_bytes(&message, ops, taken);
        collided_request *request = collided_request_start(world->client, world->route, &message, REQUEST_ONCE, error);
        bool sent = request && collided_request_wait(request, error);
        collided_request_free(request);
        if (sent) {
            ops += taken;
            size -= taken;
        } else if (failed_with(error, "too_large") && count > 1) {
            room = taken / 4;
        } else {
            return false;
        }
    }
    return true;
}

static collided_world *load(collided_client *client, const char *name, const char *file, size_t size,
                            collided_world_options options, collided_error *error) {
    if (!check_file(file, size, error))
        return NULL;
    size_t at = SIGNATURE_BYTES + 1, end = size - CHECKSUM_BYTES;
    msgpack_unpacked header;
    msgpack_unpacked_init(&header);
    collided_info saved = {0};
    if (msgpack_unpack_next(&header, file, end, &at) == MSGPACK_UNPACK_SUCCESS)
        saved = collided_info_read(&header.data);
    msgpack_unpacked_destroy(&header);
    if (!saved.dim) {
        fail_contents(error);
        return NULL;
    }

    // The world is built aside and then copied, so that it appears whole or not at all.
    collided_world *scratch =
        create_scratch(client, (collided_world_options){.dim = saved.dim, .tolerance = saved.tolerance}, error);
    collided_world *loaded = NULL;
    if (scratch && send_ops(scratch, file + at, end - at, error)) {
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
    pack_bytes(file, SIGNATURE, SIGNATURE_BYTES);
    pack_uint(file, VERSION);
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
        unsigned char *sum = pack_space(&file, CHECKSUM_BYTES);
        if (sum) {
            checksum(file.data, file.size - CHECKSUM_BYTES, sum);
            *size = file.size;
            return file.data;
        }
        collided_fail_memory(error);
    }
    pack_free(&file);
    return NULL;
}

#include "tools/archive/archive.h"

#include <endian.h>
#include <zlib.h>

// The envelope is all of a message but its ops, with the longest name of a world.
enum { BATCH_BYTES = 1 << 20, ENVELOPE_BYTES = 192, CHECKSUM_BYTES = 5 };

static const char signature[] = "\xae" ARCHIVE_SIGNATURE;

bool archive_recognise(const void *bytes, size_t size) {
    return size >= sizeof signature - 1 && memcmp(bytes, signature, sizeof signature - 1) == 0;
}

bool archive_next(const char **at, const char *end, msgpack_unpacked *value) {
    size_t used = 0;
    bool whole = msgpack_unpack_next(value, *at, (size_t)(end - *at), &used) == MSGPACK_UNPACK_SUCCESS;
    *at += used;
    return whole;
}

static bool fail_damaged(collided_error *error, const char *problem) {
    return remote_error(error, "bad_request", "the file is damaged: %s", problem);
}

static bool checksum_matches(const char *bytes, size_t size) {
    uint32_t stored;
    memcpy(&stored, bytes + size - sizeof stored, sizeof stored);
    return bytes[size - CHECKSUM_BYTES] == '\xce' &&
           be32toh(stored) == crc32_z(0, (const Bytef *)bytes, size - CHECKSUM_BYTES);
}

bool archive_open(const void *bytes, size_t size, archive *out, collided_error *error) {
    if (!archive_recognise(bytes, size))
        return remote_error(error, "bad_request", "the file was not written by collided export");
    const char *at = (const char *)bytes + sizeof signature - 1, *end = (const char *)bytes + size;
    if (end - at <= CHECKSUM_BYTES)
        return fail_damaged(error, "it is cut short");
    unsigned version = (unsigned char)*at++;
    if (version > ARCHIVE_VERSION && version < 0x80)
        return remote_error(
            error, "bad_request",
            "the file has format version %u, and this program reads up to version %d: use a newer collided", version,
            ARCHIVE_VERSION);
    if (!version || version > ARCHIVE_VERSION || !checksum_matches(bytes, size))
        return fail_damaged(error, "it was cut short or changed, and fails its checksum");

    end -= CHECKSUM_BYTES;
    msgpack_unpacked header;
    msgpack_unpacked_init(&header);
    bool whole = archive_next(&at, end, &header);
    uint64_t dim = whole ? object_uint(object_get(&header.data, "dim")) : 0;
    if (whole)
        *out = (archive){.dim = (int)dim,
                         .tolerance = object_number(object_get(&header.data, "tolerance")),
                         .history = (uint32_t)object_uint(object_get(&header.data, "history")),
                         .durable = object_bool(object_get(&header.data, "durable")),
                         .ops = at,
                         .end = end};
    msgpack_unpacked_destroy(&header);
    return dim == 2 || dim == 3 || fail_damaged(error, "its header has no dim of 2 or 3");
}

// Finds the end of the ops from `start` on that fit in `bytes`, or of the first if none does, and counts them.
static const char *measure(const char *start, const char *end, size_t bytes, size_t *count) {
    msgpack_unpacked op;
    msgpack_unpacked_init(&op);
    const char *at = start;
    for (const char *next = at; at && at < end;) {
        const msgpack_object *name = archive_next(&next, end, &op) ? object_get(&op.data, "op") : NULL;
        if (at > start && (size_t)(next - start) > bytes)
            break;
        ++*count;
        bool builds = object_is(name, "define") || object_is(name, "put") || object_is(name, "set") ||
                      object_is(name, "undefine");
        at = builds ? next : NULL;
    }
    msgpack_unpacked_destroy(&op);
    return at;
}

bool archive_send(const archive *a, collided_client *client, const char *world, size_t message_bytes,
                  collided_error *error) {
    packer params = {0};
    remote_reply reply = {0};
    size_t room = message_bytes > ENVELOPE_BYTES ? message_bytes - ENVELOPE_BYTES : 0;
    size_t bytes = room < BATCH_BYTES ? room : BATCH_BYTES;
    bool good = true;
    for (const char *at = a->ops; good && at < a->end;) {
        size_t count = 0;
        const char *stop = measure(at, a->end, bytes, &count);
        if (!stop) {
            good = fail_damaged(error, "it holds something other than ops that build a world");
            break;
        }
        pack_reset(&params);
        open_map map = pack_open_map(&params);
        pack_text(pack_key(&map, "world"), world);
        pack_array(pack_key(&map, "ops"), count);
        pack_bytes(&params, at, (size_t)(stop - at));
        if (remote_call(client, "batch", &params, &reply, error)) {
            at = stop;
        } else {
            // Too many rows. Unlike too long a message, that leaves the connection open.
            good = strcmp(error->code, "too_large") == 0 && count > 1;
            bytes = (size_t)(stop - at) / 4;
        }
    }
    collided_request_free(reply.request);
    pack_free(&params);
    return good;
}

#include "file_format.h"

#include "client.h"

static const char SIGNATURE[] = "\xae"
                                "collided world";
enum { SIGNATURE_BYTES = sizeof SIGNATURE - 1, VERSION = 2, CHECKSUM_BYTES = 5 };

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

void collided_file_begin(packer *out) {
    pack_bytes(out, SIGNATURE, SIGNATURE_BYTES);
    pack_uint(out, VERSION);
}

void collided_file_end(packer *out) {
    unsigned char sum[CHECKSUM_BYTES];
    checksum(out->data, out->size, sum);
    pack_bytes(out, (const char *)sum, sizeof sum);
}

bool collided_file_recognise(const void *bytes, size_t size) {
    return size >= SIGNATURE_BYTES && memcmp(bytes, SIGNATURE, SIGNATURE_BYTES) == 0;
}

bool collided_file_next(const char **at, const char *end, msgpack_unpacked *value) {
    size_t used = 0;
    bool whole = msgpack_unpack_next(value, *at, (size_t)(end - *at), &used) == MSGPACK_UNPACK_SUCCESS;
    *at += used;
    return whole;
}

static bool fail_contents(collided_error *error) {
    return collided_fail(error, "bad_request", "it holds something other than settings and ops that build a world");
}

static bool check_bytes(const char *file, size_t size, collided_error *error) {
    if (!collided_file_recognise(file, size))
        return collided_fail(error, "bad_request",
                             "this is not a world file; `collided export` and `collided import --output` make them");
    int version = size > SIGNATURE_BYTES ? (unsigned char)file[SIGNATURE_BYTES] : 0;
    if (version > VERSION)
        return collided_fail(error, "bad_request",
                             "it has format version %d, and this release reads up to %d: use a newer collided", version,
                             VERSION);
    unsigned char expected[CHECKSUM_BYTES];
    checksum(file, size - CHECKSUM_BYTES, expected);
    if (!version || size <= SIGNATURE_BYTES + CHECKSUM_BYTES ||
        memcmp(file + size - CHECKSUM_BYTES, expected, CHECKSUM_BYTES) != 0)
        return collided_fail(error, "bad_request", "it is cut short or damaged, and fails its checksum");
    return true;
}

bool collided_file_open(const void *bytes, size_t size, world_file *out, collided_error *error) {
    const char *file = bytes;
    if (!check_bytes(file, size, error))
        return false;
    const char *at = file + SIGNATURE_BYTES + 1, *end = file + size - CHECKSUM_BYTES;
    msgpack_unpacked header;
    msgpack_unpacked_init(&header);
    collided_info saved = {0};
    if (collided_file_next(&at, end, &header))
        saved = collided_info_read(&header.data);
    msgpack_unpacked_destroy(&header);
    *out = (world_file){saved.dim, saved.tolerance, saved.history, saved.durable, at, end};
    return saved.dim == 2 || saved.dim == 3 || fail_contents(error);
}

static bool builds_a_world(const msgpack_object *op) {
    const msgpack_object *name = object_get(op, "op");
    return object_is(name, "define") || object_is(name, "put") || object_is(name, "set") || object_is(name, "undefine");
}

const char *collided_file_measure(const char *start, const char *end, size_t room, size_t *count,
                                  collided_error *error) {
    msgpack_unpacked op;
    msgpack_unpacked_init(&op);
    const char *taken = start;
    *count = 0;
    for (const char *next = start; next < end; ++*count) {
        if (!collided_file_next(&next, end, &op) || !builds_a_world(&op.data)) {
            fail_contents(error);
            taken = NULL;
            break;
        }
        if (*count > 0 && (size_t)(next - start) > room)
            break;
        taken = next;
    }
    msgpack_unpacked_destroy(&op);
    return taken;
}

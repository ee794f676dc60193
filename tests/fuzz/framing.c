// The framer. However the bytes are cut up, and whether or not those already scanned are kept, it must come to the
// same verdict, and that must be msgpack-c's. What it finds whole must unpack to the values that msgpack-c gives.
#include "engine/wire/unpack.h"
#include "fuzz/fuzz.h"
#include "server/service/request.h"
#include "support/calls.h"

static frame_status scan_in_pieces(framer *f, text input, size_t step, bool dropping, const frame_limits *limits) {
    frame_status status = FRAME_PARTIAL;
    for (size_t arrived = 0; status == FRAME_PARTIAL && arrived < input.size;) {
        if (dropping)
            f->dropped = f->scanned < arrived ? f->scanned : arrived;
        arrived = arrived + step < input.size ? arrived + step : input.size;
        // A block of exactly this size, so that ASan sees a read past what has arrived.
        size_t held = arrived - f->dropped;
        char *bytes = malloc(held);
        REQUIRE(bytes);
        memcpy(bytes, input.data + f->dropped, held);
        failure why;
        status = frame_scan(f, bytes, held, limits, &why);
        free(bytes);
    }
    return status;
}

static size_t count_values(const msgpack_object *v, size_t depth_left) {
    size_t count = 1;
    REQUIRE(depth_left > 0 || (v->type != MSGPACK_OBJECT_ARRAY && v->type != MSGPACK_OBJECT_MAP));
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_ARRAY && i < v->via.array.size; i++)
        count += count_values(&v->via.array.ptr[i], depth_left - 1);
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_MAP && i < v->via.map.size; i++)
        count +=
            count_values(&v->via.map.ptr[i].key, depth_left - 1) + count_values(&v->via.map.ptr[i].val, depth_left - 1);
    return count;
}

// Packed, since msgpack_object_equal finds NaN unequal to itself.
static void check_against_msgpack(text whole, const msgpack_object *ours) {
    msgpack_unpacked theirs;
    msgpack_unpacked_init(&theirs);
    REQUIRE(msgpack_unpack_next(&theirs, whole.data, whole.size, NULL) == MSGPACK_UNPACK_SUCCESS);
    buffer expected = {0}, got = {0};
    msgpack_pack_object(PACKER(&expected), theirs.data);
    msgpack_pack_object(PACKER(&got), *ours);
    REQUIRE(ours->type == theirs.data.type && same_text(text_in(&got), text_in(&expected)));
    buffer_free(&expected);
    buffer_free(&got);
    msgpack_unpacked_destroy(&theirs);
}

static void check_whole(const framer *f, text input, const frame_limits *limits) {
    arena memory = {0};
    msgpack_object value;
    failure why;
    REQUIRE(f->scanned <= limits->bytes && f->values <= limits->values);
    // A block of exactly this size, so that ASan sees a read past the value.
    char *bytes = malloc(f->scanned);
    REQUIRE(bytes);
    memcpy(bytes, input.data, f->scanned);
    REQUIRE(unpack_framed(bytes, f->values, &memory, &value, &why));
    REQUIRE(count_values(&value, limits->depth) == f->values);
    check_against_msgpack((text){input.data, f->scanned}, &value);
    arena_free(&memory);
    free(bytes);
}

// Only within the limits: msgpack-c sets memory aside for whatever is declared.
static void check_partial(text input) {
    msgpack_unpacked holder;
    size_t used = 0;
    msgpack_unpacked_init(&holder);
    REQUIRE(msgpack_unpack_next(&holder, input.data, input.size, &used) == MSGPACK_UNPACK_CONTINUE);
    msgpack_unpacked_destroy(&holder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static service refuser;
    static const frame_limits choices[] = {{1 << 20, 4096, FRAME_MOST_DEPTH}, {4096, 4096, 16}, {64, 20, 3}};
    if (!size)
        return 0;
    text input = {(const char *)data, size};
    for (const frame_limits *limits = choices; limits < choices + 3; limits++) {
        framer whole = {0};
        failure why;
        frame_status status = frame_scan(&whole, input.data, size, limits, &why);
        for (int dropping = 0; dropping < 2; dropping++) {
            framer f = {0};
            REQUIRE(scan_in_pieces(&f, input, 1 + size / (dropping ? 61 : 7), dropping, limits) == status);
            REQUIRE(status == FRAME_REFUSED || (f.scanned == whole.scanned && f.values == whole.values));
        }
        if (status == FRAME_WHOLE) {
            check_whole(&whole, input, limits);
        } else if (status == FRAME_PARTIAL) {
            check_partial(input);
        } else {
            buffer reply = {0};
            request_refuse(&refuser, input, &why, &reply);
            REQUIRE(check_reply(text_in(&reply)).size);
            buffer_free(&reply);
        }
    }
    return 0;
}

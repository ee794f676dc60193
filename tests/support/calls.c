#include "support/calls.h"

#include <math.h>

#include "engine/wire/pack.h"

bool next_message(text *stream, text *message) {
    framer scan = {0};
    failure why;
    frame_limits limits = {stream->size, stream->size, FRAME_MOST_DEPTH};
    if (frame_scan(&scan, stream->data, stream->size, &limits, &why) != FRAME_WHOLE)
        return false;
    *message = (text){stream->data, scan.scanned};
    *stream = (text){stream->data + scan.scanned, stream->size - scan.scanned};
    return true;
}

static text string_of(const msgpack_object *v) {
    REQUIRE(v->type == MSGPACK_OBJECT_STR);
    return (text){v->via.str.ptr, v->via.str.size};
}

static const msgpack_object *member(const msgpack_object *map, const char *key) {
    REQUIRE(map->type == MSGPACK_OBJECT_MAP);
    for (uint32_t i = 0; i < map->via.map.size; i++)
        if (same_text(string_of(&map->via.map.ptr[i].key), text_of(key)))
            return &map->via.map.ptr[i].val;
    return NULL;
}

// Not `position`, which is NaN for a mover that is missing.
static bool is_finite_column(text key) {
    static const char *const keys[] = {"t",     "point",    "normal", "exit", "exit_normal",
                                       "depth", "distance", "where",  "at",   "ground_normal"};
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (same_text(key, text_of(keys[i])))
            return true;
    return false;
}

static void check_result(const msgpack_object *v, text key) {
    REQUIRE(v->type != MSGPACK_OBJECT_NIL);
    if (v->type == MSGPACK_OBJECT_FLOAT32 || v->type == MSGPACK_OBJECT_FLOAT64)
        REQUIRE(isfinite(v->via.f64));
    if (v->type == MSGPACK_OBJECT_BIN && is_finite_column(key))
        for (size_t at = 0; at < v->via.bin.size; at += sizeof(double)) {
            double number;
            memcpy(&number, v->via.bin.ptr + at, sizeof number);
            REQUIRE(isfinite(number));
        }
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_ARRAY && i < v->via.array.size; i++)
        check_result(&v->via.array.ptr[i], key);
    for (uint32_t i = 0; v->type == MSGPACK_OBJECT_MAP && i < v->via.map.size; i++)
        check_result(&v->via.map.ptr[i].val, string_of(&v->via.map.ptr[i].key));
}

// With the library's own allocator, so that checks take no part in injected failures.
static msgpack_object_array unpack_reply(text reply, msgpack_unpacked *holder) {
    size_t used = 0;
    msgpack_unpacked_init(holder);
    REQUIRE(msgpack_unpack_next(holder, reply.data, reply.size, &used) == MSGPACK_UNPACK_SUCCESS);
    REQUIRE(used == reply.size && holder->data.type == MSGPACK_OBJECT_ARRAY);
    return holder->data.via.array;
}

text check_reply(text reply) {
    text code = {"", 0};
    if (!reply.size)
        return code;
    msgpack_unpacked holder;
    msgpack_object_array parts = unpack_reply(reply, &holder);
    REQUIRE(parts.size == 3 || parts.size == 4);
    const msgpack_object *error = parts.size == 3 ? parts.ptr[2].via.array.ptr : &parts.ptr[2];
    if (error->type == MSGPACK_OBJECT_NIL) {
        check_result(&parts.ptr[3], code);
    } else {
        REQUIRE(member(error, "code") && member(error, "message"));
        code = string_of(member(error, "code"));
        REQUIRE(code.size && string_of(member(error, "message")).size);
    }
    msgpack_unpacked_destroy(&holder);
    return code;
}

static void start_request(buffer *out, const char *name, size_t keys) {
    buffer_clear(out);
    pack_array(out, 4);
    pack_whole(out, 0);
    pack_whole(out, 0);
    pack_string(out, name);
    pack_array(out, 1);
    pack_map(out, keys);
}

static void start_op(buffer *out, const char *name, size_t keys) {
    pack_map(out, keys + 1);
    pack_string(out, "op");
    pack_string(out, name);
}

static void pack_point(buffer *out, const char *key, uint64_t dim, uint64_t coordinate) {
    pack_string(out, key);
    pack_array(out, dim);
    while (dim--)
        pack_whole(out, coordinate);
}

// `nearest` shows what the trees hold, now and at the oldest and the latest tick that are kept.
static void pack_reads(buffer *out, const msgpack_object *info) {
    start_request(out, "batch", 2);
    pack_string(out, "world");
    pack_text(out, string_of(member(info, "world")));
    pack_string(out, "ops");
    pack_array(out, 5);
    start_op(out, "scan", 0);
    start_op(out, "shapes", 0);
    for (uint64_t when = 0; when < 3; when++) {
        start_op(out, "nearest", 3 + (when < 2));
        pack_point(out, "position", member(info, "dim")->via.u64, 1);
        pack_string(out, "within");
        pack_whole(out, 1000);
        pack_string(out, "limit");
        pack_whole(out, 1000);
        if (when < 2) {
            pack_string(out, "at");
            pack_whole(out, when * 1000000);
        }
    }
}

void describe_worlds(service *s, buffer *out) {
    session client = service_session(s);
    buffer message = {0}, list = {0}, reply = {0};
    buffer_clear(out);
    start_request(&message, "list", 0);
    REQUIRE(service_call(s, &client, message.data, message.size, &list));
    msgpack_unpacked holder;
    msgpack_object_array worlds = member(&unpack_reply(text_in(&list), &holder).ptr[3], "worlds")->via.array;
    for (uint32_t i = 0; i < worlds.size; i++) {
        pack_reads(&message, &worlds.ptr[i]);
        REQUIRE(service_call(s, &client, message.data, message.size, &reply));
        REQUIRE(!check_reply(text_in(&reply)).size);
        pack_text(out, text_in(&message));
        pack_text(out, text_in(&reply));
        const msgpack_object *tick = member(&worlds.ptr[i], "tick");
        pack_whole(out, tick ? tick->via.u64 + 1 : 0);
    }
    REQUIRE(!out->failed);
    msgpack_unpacked_destroy(&holder);
    buffer_free(&message);
    buffer_free(&list);
    buffer_free(&reply);
}

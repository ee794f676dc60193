#include "engine/wire/rpc.h"

#include "engine/wire/unpack.h"

enum { RPC_REQUEST, RPC_REPLY, RPC_NOTIFICATION };

static bool fail_not_rpc(failure *why) {
    return fail(why, ERROR_BAD_REQUEST, "expected MessagePack-RPC: [0, id, method, [params]] or [2, method, [params]]");
}

bool rpc_check_start(char first, failure *why) {
    uint8_t byte = (uint8_t)first;
    return byte == 0x93 || byte == 0x94 || byte == 0xdc || byte == 0xdd || fail_not_rpc(why);
}

bool rpc_frame_whole(text message, const frame_limits *limits, size_t *values, failure *why) {
    framer scan = {0};
    if (message.size && !rpc_check_start(message.data[0], why))
        return false;
    frame_status status = frame_scan(&scan, message.data, message.size, limits, why);
    if (status == FRAME_REFUSED)
        return false;
    *values = (size_t)scan.values;
    return (status == FRAME_WHOLE && scan.scanned == message.size) ||
           fail(why, ERROR_BAD_REQUEST, "expected one whole message");
}

static bool read_id(const msgpack_object *v, uint64_t *id) {
    int64_t whole;
    if (v->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *id = v->via.u64;
    else if (value_whole(v, 0, MOST_WHOLE, &whole))
        *id = (uint64_t)whole;
    else
        return false;
    return true;
}

static bool read_envelope(const msgpack_object *message, rpc_call *out) {
    msgpack_object_array parts;
    int64_t type;
    if (!value_list(message, &parts) || parts.size < 3 || !value_whole(&parts.ptr[0], 0, 2, &type))
        return false;
    bool is_request = type == RPC_REQUEST && read_id(&parts.ptr[1], &out->id) && parts.size == 4;
    bool is_notification = type == RPC_NOTIFICATION && parts.size == 3;
    if (!(is_request || is_notification) || !value_text(&parts.ptr[parts.size - 2], &out->method))
        return false;
    out->notification = is_notification;
    out->params = &parts.ptr[parts.size - 1];
    return true;
}

bool rpc_open(text message, size_t values, decoder *d, rpc_call *out) {
    msgpack_object whole;
    if (!unpack_framed(message.data, values, d->memory, &whole, d->failure))
        return false;
    out->opened = true;
    return read_envelope(&whole, out) || fail_not_rpc(d->failure);
}

static void pack_reply_id(buffer *out, uint64_t id) {
    pack_array(out, 4);
    pack_whole(out, RPC_REPLY);
    pack_whole(out, id);
}

void rpc_pack_reply_start(buffer *out, uint64_t id) {
    pack_reply_id(out, id);
    pack_nil(out);
}

void rpc_pack_error(buffer *out, bool notification, uint64_t id, const failure *why) {
    if (notification) {
        pack_array(out, 3);
        pack_whole(out, RPC_NOTIFICATION);
        pack_string(out, "error");
        pack_array(out, 1);
        pack_failure(out, why);
    } else {
        pack_reply_id(out, id);
        pack_failure(out, why);
        pack_nil(out);
    }
}

// Takes a number off the front of the bytes.
static bool take_number(text *bytes, uint64_t *number) {
    msgpack_object v;
    return unpack_scalar(bytes, &v) && read_id(&v, number);
}

void rpc_refuse(buffer *out, text start, const failure *why) {
    uint8_t first = start.size ? (uint8_t)start.data[0] : 0;
    size_t header = first == 0xdd ? 5 : first == 0xdc ? 3 : first >> 4 == 9;
    uint64_t type = RPC_REPLY, id = 0;
    if (header && header < start.size) {
        text rest = {start.data + header, start.size - header};
        if (take_number(&rest, &type) && type == RPC_REQUEST)
            take_number(&rest, &id);
    }
    // Running out of memory is the one refusal after which the connection goes on.
    rpc_pack_error(out, type == RPC_NOTIFICATION && why->code == ERROR_NO_MEMORY, id, why);
}

// POST /v1/METHOD: JSON is turned into the message that a TCP client would send, and the reply back into JSON.
#include "common/json/json.h"
#include "engine/base/memory.h"
#include "engine/wire/pack.h"
#include "server/http/exchange.h"

static bool pack_request(exchange *x, buffer *message) {
    char error[JSON_ERROR_MAX];
    pack_array(message, 4);
    pack_whole(message, 0);
    pack_whole(message, 1);
    pack_string(message, x->name);
    pack_array(message, x->body.size > 0);
    if (x->body.size && !json_to_msgpack(x->body.data, x->body.size, PACKER(message), error)) {
        if (json_is_too_deep(error))
            return answer_error(x, 0, ERROR_TOO_LARGE, "the message is nested deeper than %zu",
                                x->service->settings.limits.depth);
        return answer_error(x, 0, ERROR_BAD_REQUEST, "the body is not JSON: %s", error);
    }
    x->answer.failed = message->failed;
    return !message->failed;
}

void route_gateway(exchange *x) {
    buffer message = {0}, reply = {0};
    // The parser cannot cope with an allocation that fails. So it keeps the system's allocator, and a block that is
    // never touched stands for it under the memory limit.
    void *reserved = memory_alloc(JSON_ROOM_FACTOR * x->body.size);
    x->answer.failed = !reserved;
    bool packed = reserved && pack_request(x, &message);
    memory_free(reserved);
    if (packed) {
        buffer_free(&x->body);
        reply.failed = !service_call(x->service, &x->client, message.data, message.size, &reply);
        buffer_free(&message);
        answer_reply(x, &reply);
    }
    buffer_free(&message);
    buffer_free(&reply);
}

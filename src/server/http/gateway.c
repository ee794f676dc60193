// POST /v1/METHOD: JSON is turned into the message that a TCP client would send, and the reply back into JSON.
#include "common/json/json.h"
#include "engine/base/memory.h"
#include "engine/wire/pack.h"
#include "server/http/exchange.h"

// Roughly the bytes that the parser allocates for each of these characters.
static const unsigned short parsed_size[256] = {[','] = 48, [':'] = 128, [']'] = 128, ['}'] = 256};

// Parsed JSON takes many times the room of its text, so it is sized up first. Returns false if there are too many
// values, or they are nested too deeply. Text that is not JSON is left for the parser to describe.
static bool within_limits(exchange *x, size_t *room) {
    const protocol_limits *limits = &x->service->settings.limits;
    size_t values = 0, depth = 2; // The message and its list of params.
    bool in_string = false;
    for (size_t i = 0; i < x->body.size; i++) {
        char c = x->body.data[i];
        if (c == '"')
            in_string = !in_string;
        if (in_string) {
            i += c == '\\';
            continue;
        }
        values += parsed_size[(unsigned char)c] > 0;
        *room += parsed_size[(unsigned char)c];
        depth += c == '[' || c == '{';
        depth -= depth && (c == ']' || c == '}');
        // An empty list counts double here, and {"$bin": ...} adds a level: the service makes the exact check.
        if (values > 2 * limits->values)
            return answer_error(x, 0, ERROR_TOO_LARGE, "the message holds more than %zu values", limits->values);
        if (depth > limits->depth + 1)
            return answer_error(x, 0, ERROR_TOO_LARGE, "the message is nested deeper than %zu", limits->depth);
    }
    return true;
}

static bool pack_request(exchange *x, buffer *message) {
    char error[JSON_ERROR_MAX];
    pack_array(message, 4);
    pack_whole(message, 0);
    pack_whole(message, 1);
    pack_string(message, x->name);
    pack_array(message, x->body.size > 0);
    if (x->body.size && !json_to_msgpack(x->body.data, x->body.size, PACKER(message), error)) {
        // The parser quotes the input, and may cut a character in half.
        for (char *c = error; *c; c++)
            *c = *c >= ' ' && *c <= '~' ? *c : '?';
        return answer_error(x, 0, ERROR_BAD_REQUEST, "the body is not JSON: %s", error);
    }
    x->answer.failed = message->failed;
    return !message->failed;
}

void route_gateway(exchange *x) {
    buffer message = {0}, reply = {0};
    size_t room = 3 * x->body.size + 1;
    if (!within_limits(x, &room))
        return;
    // jansson misreads its input when an allocation fails, so it keeps the system's allocator, and a block that is
    // never touched stands for it under the memory limit.
    void *reserved = memory_alloc(room);
    x->answer.failed = !reserved;
    bool packed = reserved && pack_request(x, &message);
    memory_free(reserved);
    if (packed) {
        buffer_free(&x->body);
        reply.failed = !service_call(x->service, &x->client, message.data, message.size, &reply);
        answer_reply(x, &reply);
    }
    buffer_free(&message);
    buffer_free(&reply);
}

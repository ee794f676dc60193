#include "server/http/exchange.h"

#include <microhttpd.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/json/json.h"
#include "engine/wire/rpc.h"
#include "engine/wire/unpack.h"

static const unsigned statuses[ERROR_CODES] = {
    [ERROR_NONE] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    [ERROR_BAD_REQUEST] = MHD_HTTP_BAD_REQUEST,
    [ERROR_UNKNOWN_METHOD] = MHD_HTTP_NOT_FOUND,
    [ERROR_UNAUTHORIZED] = MHD_HTTP_FORBIDDEN, // A request without a good token never gets this far.
    [ERROR_NO_WORLD] = MHD_HTTP_NOT_FOUND,
    [ERROR_EXISTS] = MHD_HTTP_CONFLICT,
    [ERROR_NO_SHAPE] = MHD_HTTP_NOT_FOUND,
    [ERROR_NO_HISTORY] = MHD_HTTP_CONFLICT,
    [ERROR_STALE_TICK] = MHD_HTTP_CONFLICT,
    [ERROR_STALE_EPOCH] = MHD_HTTP_CONFLICT,
    [ERROR_STALE_REVISION] = MHD_HTTP_CONFLICT,
    [ERROR_TOO_LARGE] = 413, // libmicrohttpd has renamed it twice.
    [ERROR_TIMEOUT] = MHD_HTTP_GATEWAY_TIMEOUT,
    [ERROR_NO_MEMORY] = MHD_HTTP_SERVICE_UNAVAILABLE,
    [ERROR_STORAGE] = MHD_HTTP_INSUFFICIENT_STORAGE,
    [ERROR_MOVED] = MHD_HTTP_MISDIRECTED_REQUEST,
    [ERROR_UNAVAILABLE] = MHD_HTTP_SERVICE_UNAVAILABLE,
};

void answer_text(exchange *x, const char *format, ...) {
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    buffer_append(&x->answer, line, strlen(line));
}

static unsigned status_of(const msgpack_object *error) {
    for (uint32_t i = 0; error->type == MSGPACK_OBJECT_MAP && i < error->via.map.size; i++) {
        const msgpack_object_kv *pair = &error->via.map.ptr[i];
        text key, name;
        if (!value_text(&pair->key, &key) || !text_equal(key, text_of("code")) || !value_text(&pair->val, &name))
            continue;
        for (error_code code = ERROR_BAD_REQUEST; code < ERROR_CODES; code++)
            if (text_equal(name, text_of(error_name(code))))
                return statuses[code];
    }
    return statuses[ERROR_NONE];
}

void answer_reply(exchange *x, const buffer *reply) {
    arena memory = {0};
    msgpack_object message;
    failure why = {0};
    buffer_clear(&x->answer);
    if (!reply->failed && unpack_whole(reply->data, reply->size, &memory, &message, &why)) {
        const msgpack_object *error = &message.via.array.ptr[2], *result = error + 1;
        bool refused = error->type != MSGPACK_OBJECT_NIL;
        x->status = refused ? status_of(error) : MHD_HTTP_OK;
        x->type = TYPE_JSON;
        json_write(refused ? error : result, pack_sink, &x->answer);
        answer_text(x, "\n");
    } else {
        x->answer.failed = true;
    }
    arena_free(&memory);
}

bool answer_failure(exchange *x, const failure *why) {
    buffer reply = {0};
    rpc_pack_error(&reply, false, 0, why);
    answer_reply(x, &reply);
    buffer_free(&reply);
    return false;
}

bool answer_error(exchange *x, unsigned status, error_code code, const char *format, ...) {
    failure why;
    char message[sizeof why.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fail(&why, code, "%s", message);
    counters_add(&x->service->counters, COUNTER(errors) + code, 1);
    answer_failure(x, &why);
    if (status)
        x->status = status;
    return false;
}

#include "client.h"

#include <stdarg.h>
#include <stdio.h>

bool collided_fail(collided_error *error, const char *code, const char *format, ...) {
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    snprintf(error->code, sizeof error->code, "%s", code);
    error->op = error->row = -1;
    error->may_have_applied = false;
    return false;
}

bool collided_fail_memory(collided_error *error) {
    return collided_fail(error, "no_memory", "the client is out of memory");
}

void collided_error_read(const msgpack_object *object, collided_error *error) {
    const msgpack_object *op = object_get(object, "op"), *row = object_get(object, "row");
    object_text(object_get(object, "message"), error->message, sizeof error->message);
    error->op = op ? (int64_t)object_uint(op) : -1;
    error->row = row ? (int64_t)object_uint(row) : -1;
    error->may_have_applied = false;
    if (!*object_text(object_get(object, "code"), error->code, sizeof error->code))
        collided_fail(error, "bad_reply", "the server sent an error without a code");
}

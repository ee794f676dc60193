#include "engine/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/text.h"

const char *error_name(error_code code) {
    static const char *const names[ERROR_CODES] = {
        "none",     "bad_request", "unknown_method", "unauthorized", "no_world",       "exists",
        "no_shape", "no_history",  "stale_tick",     "stale_epoch",  "stale_revision", "too_large",
        "timeout",  "no_memory",   "storage",        "moved",        "unavailable",
    };
    return names[code];
}

bool fail(failure *f, error_code code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(f->message, sizeof f->message, format, arguments);
    va_end(arguments);
    // A message that was cut inside a character would make a strict client throw.
    text message = text_of(f->message);
    while (!text_is_utf8(message))
        f->message[--message.size] = '\0';
    f->code = code;
    f->op = f->row = -1;
    f->address[0] = '\0';
    f->may_have_applied = false;
    return false;
}

bool fail_no_memory(failure *f) {
    return fail(f, ERROR_NO_MEMORY, "there is not enough memory");
}

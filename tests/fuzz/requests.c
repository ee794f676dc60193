// Whole requests. An input is what one client sends to an empty server. Every reply must be well formed with finite
// numbers, a refusal must change nothing, and no memory may stay behind.
#include "fuzz/fuzz.h"
#include "support/calls.h"

static service *start(void) {
    service_settings settings = {.limits = PROTOCOL_LIMITS_DEFAULT, .simd = simd_best(), .threads = 2};
    // Small, so that inputs reach the limit and none takes long.
    settings.limits.rows = 600;
    service *s = service_create(&settings);
    REQUIRE(s);
    return s;
}

static void forget_worlds(service *s) {
    pool_drain(s->waiters);
    pool_drain(s->workers);
    registry_destroy(s->worlds);
    s->worlds = registry_create();
    REQUIRE(s->worlds);
}

// Returns how much of the stream came before the first batch that was refused part of the way through, or else all.
static size_t play(service *s, text stream, buffer *after_refusal) {
    session client = service_session(s);
    buffer reply = {0};
    text rest = stream, message;
    size_t before_refusal = stream.size;
    while (rest.size) {
        if (!next_message(&rest, &message)) {
            message = rest;
            rest.size = 0;
        }
        REQUIRE(service_call(s, &client, message.data, message.size, &reply));
        bool refused = check_reply(text_in(&reply)).size;
        if (refused && after_refusal && before_refusal == stream.size && memmem(reply.data, reply.size, "ops[", 4)) {
            before_refusal = (size_t)(message.data - stream.data);
            describe_worlds(s, after_refusal);
        }
    }
    buffer_free(&reply);
    return before_refusal;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static service *s;
    if (!s)
        s = start();
    buffer before = {0}, after = {0};
    size_t accepted = play(s, (text){(const char *)data, size}, &after);
    forget_worlds(s);
    if (accepted < size) {
        // What was in time once must be so again, however slow the machine has become.
        double limit = s->settings.limits.query_seconds;
        s->settings.limits.query_seconds = 3600;
        play(s, (text){(const char *)data, accepted}, NULL);
        s->settings.limits.query_seconds = limit;
        describe_worlds(s, &before);
        REQUIRE(same_text(text_in(&before), text_in(&after)));
        forget_worlds(s);
    }
    buffer_free(&before);
    buffer_free(&after);
    return 0;
}

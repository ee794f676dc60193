// One recorded request and its reply, unpacked. Clients' encoders differ, so these readers take all that the server
// does.
#pragma once

#include "clients/c/packing.h"
#include "common/recording/recording.h"
#include "engine/base/text.h"

typedef enum { CALL_BATCH, CALL_CREATE, CALL_DROP, CALL_INFO, CALLS } call_kind;

extern const char *const call_names[CALLS];

typedef struct {
    call_kind call;
    const msgpack_object *params;
    const msgpack_object *error, *result; // One of them is NULL; both, for an opening batch.
    msgpack_unpacked request, reply;
} recorded_exchange;

// False unless it is a request about a world. Free it either way.
bool exchange_unpack(const recording_entry *entry, recorded_exchange *out);
void exchange_free(recorded_exchange *e);
// The rows of its queries and moves.
uint64_t exchange_queries(const recorded_exchange *e);
// Whether it is a create that made a new world.
bool exchange_makes_world(const recorded_exchange *e);

// A str or a bin; else empty.
text loose_text(const msgpack_object *value);
bool loose_is(const msgpack_object *value, const char *string);
// NULL for a key that is absent, nil or undefined.
const msgpack_object *loose_get(const msgpack_object *map, const char *key);
// An integer or a whole float from 0 to 2^53; else 0.
int64_t loose_whole(const msgpack_object *value);

// For collided's own tools: a client like "local:", on something that the caller has in place of the engine's library.
#pragma once

#include "collided.h"

// As collided_engine_call.
typedef const void *engine_call(void *engine, const void *request, size_t size, size_t *reply_size);

// `engine` stays the caller's.
collided_client *collided_connect_in_process(engine_call *call, void *engine, collided_error *error);

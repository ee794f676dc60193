// collided's engine in your own process. It speaks the server's protocol and gives the same answers, bit for bit.
//
//     collided_engine *engine = collided_engine_new();
//     size_t size;
//     const void *reply = collided_engine_call(engine, request, request_size, &size);
//     collided_engine_free(engine);
//
// Each engine has its own worlds, and belongs to one thread at a time. The protocol's size limits hold, and there is
// no time limit. `durable` and `ttl` need a server, and are refused.
#ifndef COLLIDED_ENGINE_H
#define COLLIDED_ENGINE_H

#include <stddef.h>

#if defined(_WIN32)
#define COLLIDED_ENGINE_API
#else
#define COLLIDED_ENGINE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collided_engine collided_engine;

// NULL if memory ran out.
COLLIDED_ENGINE_API collided_engine *collided_engine_new(void);

// Runs one whole MessagePack-RPC message, and returns the bytes that a server would send back: never NULL, and none
// for a notification that succeeded. They are valid until the next call, and may not be passed to it as the request.
// Bad bytes and a lack of memory give an error reply, and change nothing.
COLLIDED_ENGINE_API const void *collided_engine_call(collided_engine *engine, const void *request, size_t size,
                                                     size_t *reply_size);

// Frees the engine and its worlds. Ignores NULL.
COLLIDED_ENGINE_API void collided_engine_free(collided_engine *engine);

#ifdef __cplusplus
}
#endif
#endif

// The engine in this process. Its library is loaded only when asked for, so a client of a server does not need it.
#include "client.h"

#include <dlfcn.h>

struct local_engine {
    void *library, *engine;
    engine_call *call;
    void (*free)(void *engine); // NULL for one that is borrowed.
};

local_engine *collided_local_borrow(engine_call *call, void *engine, collided_error *error) {
    local_engine *local = malloc(sizeof *local);
    if (local)
        *local = (local_engine){.engine = engine, .call = call};
    else
        collided_fail_memory(error);
    return local;
}

local_engine *collided_local_open(collided_error *error) {
    local_engine *local = collided_local_borrow(NULL, NULL, error);
    if (!local)
        return NULL;
    const char *path = secure_getenv("COLLIDED_ENGINE_LIBRARY");
    void *(*create)(void) = NULL;
    if ((local->library = dlopen(path && *path ? path : "libcollided-engine.so.1", RTLD_NOW)) &&
        (local->call = dlsym(local->library, "collided_engine_call")) &&
        (local->free = dlsym(local->library, "collided_engine_free")))
        create = dlsym(local->library, "collided_engine_new");
    if (!create)
        collided_fail(error, "no_engine",
                      "cannot load the engine's library (%.200s): build and install it from collided's source (cmake "
                      "-B build -DCOLLIDED_ENGINE_ONLY=ON; cmake --build build; cmake --install build), or set "
                      "COLLIDED_ENGINE_LIBRARY to its path",
                      dlerror());
    else if (!(local->engine = create()))
        collided_fail_memory(error);
    if (local->engine)
        return local;
    collided_local_close(local);
    return NULL;
}

void collided_local_close(local_engine *local) {
    if (local && local->engine && local->free)
        local->free(local->engine);
    if (local && local->library)
        dlclose(local->library);
    free(local);
}

void collided_local_answer(local_engine *local, collided_request *request) {
    size_t size;
    const void *bytes = local->call(local->engine, request->message.data, request->message.size, &size);
    // The unpacked reply points into its bytes, which the engine's next call would overwrite.
    msgpack_zone *zone = request->reply.zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    char *copy = zone ? msgpack_zone_malloc(zone, size) : NULL;
    msgpack_object *reply = &request->reply.data;
    if (!copy || msgpack_unpack(memcpy(copy, bytes, size), size, NULL, zone, reply) != MSGPACK_UNPACK_SUCCESS) {
        collided_fail_memory(&request->error);
        request->may_have_run = true;
    } else if (object_at(reply, 2)->type != MSGPACK_OBJECT_NIL) {
        collided_error_read(object_at(reply, 2), &request->error);
    } else {
        request->result = object_at(reply, 3);
    }
    collided_settle(request);
}

// How the server is doing: what the `status` method and the metrics both tell. Reading it waits for no world.
#pragma once

#include "server/service/service.h"

typedef struct {
    bool ready;
    double uptime; // In seconds.
    uint64_t connections, worlds, bodies, memory_bytes;
    counts counts;
} service_status;

void status_read(service *s, service_status *out);
// The result of the `status` method.
void pack_service_status(buffer *out, service *s);

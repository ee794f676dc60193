// What is served at which path.
#pragma once

#include "server/http/exchange.h"

typedef struct {
    const char *path;
    void (*answer)(exchange *x);
    bool prefix;      // More may follow the path, and becomes the exchange's `name`.
    bool post;        // Else it takes GET and HEAD.
    bool open;        // Anyone may ask. It tells nothing about a world, and is answered on the spot.
    size_t most_body; // 0 for the message limit.
} route;

// NULL if there is none.
const route *route_find(const char *path);

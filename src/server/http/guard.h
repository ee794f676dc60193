// Who may ask. A browser lets any page send requests to a loopback address, and lets it read the answers if the
// page's own name is made to resolve there. The checks on Origin, content type and Host close those ways.
#pragma once

#include "server/http/exchange.h"

// A request's headers; NULL for one that is absent.
typedef struct {
    const char *host, *origin, *fetch_site, *content_type, *authorization;
} credentials;

typedef struct {
    char host[256]; // The name that the server was told to listen on.
    bool loopback;
} guard_settings;

// Sets x->client, or else answers with an error and returns false.
bool guard_admit(const guard_settings *settings, const credentials *given, bool has_body, exchange *x);

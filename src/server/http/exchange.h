// One HTTP request and its answer, as the routes see them.
#pragma once

#include "server/service/service.h"

#define TYPE_JSON "application/json"
#define TYPE_TEXT "text/plain; charset=utf-8"

typedef struct {
    service *service;
    struct watches *watches;
    session client;
    const char *name; // What follows the route's prefix in the path.
    buffer body;

    unsigned status;
    const char *type;
    buffer answer; // If it has failed, the client is told that memory ran out.
} exchange;

__attribute__((format(printf, 2, 3))) void answer_text(exchange *x, const char *format, ...);
// Replaces the answer with the protocol's error as JSON. A status of 0 stands for the one that fits the code.
// Returns false.
__attribute__((format(printf, 4, 5))) bool answer_error(exchange *x, unsigned status, error_code code,
                                                        const char *format, ...);
bool answer_failure(exchange *x, const failure *why);
// Answers with the result or the error of a MessagePack-RPC reply.
void answer_reply(exchange *x, const buffer *reply);

// The routes.
void route_gateway(exchange *x);
void route_metrics(exchange *x);
void route_view(exchange *x);

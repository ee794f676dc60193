// The worlds that a server starts with, as the requests that would make them. With these a recording stands alone.
#pragma once

#include "server/service/service.h"

// Returns false to hear no more. Either buffer may have failed. Only a create has a reply: the world's info.
typedef bool opening_sink(void *context, const buffer *message, const buffer *reply);

// Holds each world's lock while it calls the sink, so it is for a server that is not serving yet.
void opening_describe(service *s, opening_sink *sink, void *context);

// A connection's replies on their way out. Small ones are gathered into one write, and a large one goes in pieces.
#pragma once

#include "server/net/connection.h"

// Takes over what the request's `reply` holds.
void replies_add(connection *c);
// Starts sending what has been gathered.
void replies_flush(connection *c);
// Whether the client has to read before it gets more.
bool replies_pile_up(const connection *c);

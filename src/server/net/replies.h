// A connection's replies on their way out. Small ones are gathered into one write, and a large one goes in pieces.
#pragma once

#include "server/net/connection.h"

// Takes over what the request's `reply` holds.
void replies_add(connection *c);
// Starts sending what has been gathered.
void replies_flush(connection *c);
// Brings the connection's share of the service's unread replies up to date.
void replies_count_unread(connection *c);
// Whether the client has to read before it gets more.
bool replies_pile_up(const connection *c);

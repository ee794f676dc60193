// The placement and persistence of a server that is one node of many. PostgreSQL decides which node holds which world.
//
// A node holds a lease, and answers for its durable worlds only while that lasts by its own clock. Once it has run
// out by the database's, any other node removes the node and deals out its durable worlds. Every durable write
// quotes a claim that changes with the owner, so a node that is wrong about its lease still cannot write.
#pragma once

#include "server/service/service.h"

// Its failure does not quote the URL, which may hold a password.
bool cluster_check_url(const char *url, failure *why);
// Joins the cluster, and serves the service. It borrows the URL. `address` is where clients reach this node.
bool cluster_join(service *s, const char *url, const char *address, failure *why);
// Passes every world to another node and leaves. The service should still be answering, to tell clients where to go.
void cluster_leave(service *s);

// A server as one node of many: its placement and its persistence. PostgreSQL decides which node holds which world.
//
// A node holds a lease, which it renews every second, and answers for its durable worlds only while that lasts. A node
// that sees another's lease stay unrenewed removes that node, and deals out its durable worlds. Both measure on their
// own monotonic clocks. Every durable write quotes a claim that changes with the owner, so a node that is wrong about
// its lease still cannot write.
//
// If the database restarts or fails over, it may have lost its latest commits. Each node then compares its worlds with
// the directory, and stores again what is missing there.
#pragma once

#include "server/service/service.h"

// Its failure does not quote the URL, which may hold a password.
bool cluster_check_url(const char *url, failure *why);
// Joins the cluster, on behalf of the service. It borrows the URL. `address` is where clients reach this node.
bool cluster_join(service *s, const char *url, const char *address, failure *why);
// Passes every world to another node and leaves. The service should still be answering, to tell clients where to go.
// False if some world could not be passed on; the log names each.
bool cluster_leave(service *s, failure *why);

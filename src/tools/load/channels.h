// Many clients on one thread. This is the tester's only view into the C client: it waits for all of their sockets at
// once, and looks at a request without the system calls that the public functions make.
#pragma once

#include "tools/remote/remote.h"

typedef struct {
    collided_client *client;
    uint64_t watched; // Stands for the sockets and events that the poller was last given.
    void *owner;      // The caller's.
} channel;

typedef struct {
    int poller;
    channel *channels;
    size_t count;
    int64_t next_round; // When every client next looks at its timers.
    int64_t waited;     // Nanoseconds spent asleep.
    void (*collect)(void *context, channel *stirred);
    void *context;
} channel_set;

size_t remote_address_count(const remote_flags *remote);
// The addresses with the `index`th first, so that a cluster's nodes share the clients. The caller frees it.
char *remote_rotate(const remote_flags *remote, size_t index);
collided_client *remote_connect_nth(const remote_flags *remote, size_t index, collided_error *error);

// Opens `count` clients, numbered from `first`. Close the set also after a failure.
bool channels_open(channel_set *set, const remote_flags *remote, size_t first, size_t count, collided_error *error);
void channels_close(channel_set *set);
// Call it after sending.
void channels_watch(channel_set *set, channel *c);
// Sleeps until a socket stirs or the time comes, but for 10 ms at most. Calls `collect` for each client whose requests
// may have ended.
void channels_wait(channel_set *set, int64_t until);
void channels_count(const channel_set *set, uint64_t *lost_connections, uint64_t *redirections);

// Sends any method along a world's route, so that it keeps its place among that world's requests and follows `moved`.
collided_request *channel_send(collided_world *world, const char *method, const packer *params, bool repeatable,
                               collided_error *error);
// A handle that is only a route, for a world that may not exist yet.
collided_world *channel_route(channel *c);
// Points a handle at the world that now has its name.
void channel_rebind(collided_world *world, uint32_t epoch);
bool channel_request_ended(const collided_request *request);
bool channel_batch_ended(const collided_batch *batch);

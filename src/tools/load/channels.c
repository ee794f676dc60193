#include "tools/load/channels.h"

#include "clients/c/batch.h"
#include "common/system/clock.h"
#include "engine/base/random.h"

#include <errno.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#define ROUND (10 * CLOCK_MILLISECOND)

enum { EVENTS_AT_ONCE = 64 };

size_t remote_address_count(const remote_flags *remote) {
    size_t count = 1;
    for (const char *c = remote->server; *c; c++)
        count += *c == ',';
    return count;
}

char *remote_rotate(const remote_flags *remote, size_t index) {
    const char *all = remote->server, *first = all;
    for (index %= remote_address_count(remote); index > 0; first++)
        index -= *first == ',';
    char *rotated;
    if (first == all)
        return strdup(all);
    return asprintf(&rotated, "%s,%.*s", first, (int)(first - all - 1), all) < 0 ? NULL : rotated;
}

collided_client *remote_connect_nth(const remote_flags *remote, size_t index, collided_error *error) {
    char *rotated = remote_rotate(remote, index);
    if (!rotated) {
        collided_fail_memory(error);
        return NULL;
    }
    collided_client *client = remote_connect(&(remote_flags){rotated, remote->token_file, remote->timeout}, error);
    free(rotated);
    return client;
}

bool channels_open(channel_set *set, const remote_flags *remote, size_t first, size_t count, collided_error *error) {
    *set = (channel_set){.channels = calloc(count, sizeof(channel))};
    if (!set->channels)
        return collided_fail_memory(error);
    set->poller = epoll_create1(EPOLL_CLOEXEC);
    if (set->poller < 0)
        return remote_error(error, "", "cannot wait for sockets: %s", strerror(errno));
    for (; set->count < count; set->count++) {
        channel *c = &set->channels[set->count];
        if (!(c->client = remote_connect_nth(remote, first + set->count, error)))
            return false;
        channels_watch(set, c);
    }
    return true;
}

void channels_close(channel_set *set) {
    for (size_t i = 0; i < set->count; i++)
        collided_close(set->channels[i].client);
    if (set->channels && set->poller >= 0)
        close(set->poller);
    free(set->channels);
    *set = (channel_set){0};
}

void channels_watch(channel_set *set, channel *c) {
    const collided_client *client = c->client;
    // A new socket may get the number of one that was just closed, so that number alone does not show a change.
    uint64_t wanted = client->connections_closed;
    bool opening = false;
    for (size_t i = 0; i < client->node_count; i++) {
        struct pollfd interest = collided_node_interest(client, client->nodes[i]);
        wanted = mix64(wanted ^ ((uint64_t)interest.fd << 16 | (uint16_t)interest.events));
        opening |= client->nodes[i]->state == NODE_CONNECTING;
    }
    for (size_t i = 0; (opening || wanted != c->watched) && i < client->node_count; i++) {
        struct pollfd interest = collided_node_interest(client, client->nodes[i]);
        struct epoll_event event = {interest.events & POLLOUT ? EPOLLIN | EPOLLOUT : EPOLLIN, {.ptr = c}};
        if (interest.fd >= 0 && epoll_ctl(set->poller, EPOLL_CTL_MOD, interest.fd, &event) != 0)
            epoll_ctl(set->poller, EPOLL_CTL_ADD, interest.fd, &event);
    }
    c->watched = wanted;
}

static void serve_channel(channel_set *set, channel *c) {
    collided_pump(c->client, false);
    set->collect(set->context, c);
    channels_watch(set, c);
}

// Whether a request waits for a pause to end, or has run out of time: neither stirs a socket.
static bool has_timer(const collided_client *client, double now) {
    for (size_t i = 0; i < client->node_count; i++)
        if (client->nodes[i]->in_flight.first && client->nodes[i]->in_flight.first->deadline <= now)
            return true;
    return client->waiting.first;
}

void channels_wait(channel_set *set, int64_t until) {
    int64_t now = clock_now();
    if (now >= set->next_round) {
        set->next_round = now + ROUND;
        double client_now = collided_now();
        for (channel *c = set->channels; c < set->channels + set->count; c++)
            if (has_timer(c->client, client_now))
                serve_channel(set, c);
        until = now;
    }
    int64_t pause = (until < set->next_round ? until : set->next_round) - now;
    if (pause > 0) {
        // epoll_wait counts in whole milliseconds.
        int stirred = ppoll(&(struct pollfd){set->poller, POLLIN, 0}, 1, &(struct timespec){0, pause}, NULL);
        set->waited += clock_now() - now;
        if (stirred <= 0)
            return;
    }
    struct epoll_event events[EVENTS_AT_ONCE];
    int count = epoll_wait(set->poller, events, EVENTS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        serve_channel(set, events[i].data.ptr);
}

void channels_count(const channel_set *set, uint64_t *lost_connections, uint64_t *redirections) {
    *lost_connections = *redirections = 0;
    for (size_t i = 0; i < set->count; i++) {
        *lost_connections += set->channels[i].client->connections_lost;
        *redirections += set->channels[i].client->redirections;
    }
}

collided_request *channel_send(collided_world *world, const char *method, const packer *params, bool repeatable,
                               collided_error *error) {
    packer message = {.failed = params->failed};
    collided_message_begin(&message, method);
    pack_bytes(&message, params->data, params->size);
    return collided_request_start(world->client, world->route, &message, repeatable ? REQUEST_READ : REQUEST_ONCE,
                                  error);
}

collided_world *channel_route(channel *c) {
    collided_world *world = calloc(1, sizeof *world + 1);
    if (!world)
        return NULL;
    world->client = c->client;
    world->route = collided_route_new(c->client->route->target);
    if (world->route)
        return world;
    free(world);
    return NULL;
}

void channel_rebind(collided_world *world, uint32_t epoch) {
    world->epoch = epoch;
    world->revision = 0;
}

bool channel_request_ended(const collided_request *request) {
    return request->done;
}

bool channel_batch_ended(const collided_batch *batch) {
    return !batch->request || batch->request->done;
}

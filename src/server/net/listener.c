#include "server/net/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "engine/base/text.h"

// The kernel lowers it to net.core.somaxconn.
enum { BACKLOG = 65535 };
enum { HOST_SIZE = 256 };

static bool split_address(const char *address, char *host, size_t room, const char **port) {
    const char *colon = strrchr(address, ':');
    if (!colon)
        return false;
    *port = colon + 1;
    size_t digits = strspn(*port, "0123456789"), size = (size_t)(colon - address);
    if (!digits || digits > 5 || (*port)[digits] || strtol(*port, NULL, 10) > 65535)
        return false;
    if (size >= 2 && address[0] == '[' && colon[-1] == ']') {
        address++;
        size -= 2;
    } else if (memchr(address, ':', size)) {
        return false;
    }
    snprintf(host, room, "%.*s", (int)size, address);
    return size > 0 && size < room;
}

static bool is_loopback(const struct addrinfo *place) {
    if (place->ai_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)place->ai_addr)->sin_addr.s_addr) >> 24 == 127;
    const struct in6_addr *address = &((const struct sockaddr_in6 *)place->ai_addr)->sin6_addr;
    return IN6_IS_ADDR_LOOPBACK(address) || (IN6_IS_ADDR_V4MAPPED(address) && address->s6_addr[12] == 127);
}

static void describe(int descriptor, bool far_end, char *out, unsigned size) {
    struct sockaddr_storage storage = {0};
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t length = sizeof storage;
    char host[64], port[8];
    if ((far_end ? getpeername(descriptor, address, &length) : getsockname(descriptor, address, &length)) != 0 ||
        getnameinfo(address, length, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        snprintf(out, size, "an unknown address");
    else
        snprintf(out, size, storage.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

void describe_peer(int descriptor, char *out, unsigned size) {
    describe(descriptor, true, out, size);
}

static int listen_at(const struct addrinfo *place) {
    int descriptor = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), on = 1, off = 0;
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (place->ai_family == AF_INET6)
        setsockopt(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
    if (bind(descriptor, place->ai_addr, place->ai_addrlen) == 0 && listen(descriptor, BACKLOG) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

// A name that has both kinds of address, such as localhost, gets its IPv4 one, which every client can reach.
static const struct addrinfo *choose(const struct addrinfo *places) {
    for (const struct addrinfo *place = places; place; place = place->ai_next)
        if (place->ai_family == AF_INET)
            return place;
    return places;
}

bool listener_check_address(const char *address, failure *why) {
    char host[HOST_SIZE];
    const char *port;
    return split_address(address, host, sizeof host, &port) ||
           fail(why, ERROR_BAD_REQUEST, "expected HOST:PORT, such as 127.0.0.1:7420 or [::1]:7420, got %s",
                quote(text_of(address)).string);
}

bool listener_open(listener *out, const char *address, bool beyond_loopback, failure *why) {
    char host[HOST_SIZE];
    const char *port;
    quoted given = quote(text_of(address));
    if (!split_address(address, host, sizeof host, &port))
        return listener_check_address(address, why);
    struct addrinfo *places, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int status = getaddrinfo(host, port, &hints, &places);
    if (status != 0)
        return fail(why, ERROR_UNAVAILABLE, "cannot listen on %s: %s", given.string, gai_strerror(status));

    const struct addrinfo *place = choose(places);
    *out = (listener){.descriptor = -1, .loopback = is_loopback(place)};
    if (!out->loopback && !beyond_loopback)
        fail(why, ERROR_UNAUTHORIZED, "%s can be reached from other machines", given.string);
    else if ((out->descriptor = listen_at(place)) < 0)
        fail(why, ERROR_UNAVAILABLE, "cannot listen on %s: %s", given.string, strerror(errno));
    else
        describe(out->descriptor, false, out->address, sizeof out->address);
    freeaddrinfo(places);
    return out->descriptor >= 0;
}

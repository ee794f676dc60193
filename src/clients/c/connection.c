#include "connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

bool collided_address_split(const char *address, char host[ADDRESS_MAX], char port[6]) {
    // A port alone would be looked up as an IPv4 address.
    if (!address[strspn(address, "0123456789")])
        return false;
    bool bracketed = *address == '[';
    address += bracketed;
    size_t length = strcspn(address, bracketed ? "]" : ":");
    if (length == 0 || length >= ADDRESS_MAX || (bracketed && !address[length]))
        return false;
    snprintf(host, ADDRESS_MAX, "%.*s", (int)length, address);

    const char *rest = address + length + bracketed;
    const char *digits = *rest ? rest + 1 : "7420";
    size_t count = strspn(digits, "0123456789");
    if ((*rest && *rest != ':') || count == 0 || count > 5 || digits[count] || strtol(digits, NULL, 10) > 65535)
        return false;
    memcpy(port, digits, count + 1);
    return true;
}

static bool try_next(connection *wire) {
    while (wire->untried) {
        const struct addrinfo *peer = wire->untried;
        wire->untried = peer->ai_next;
        if (wire->socket >= 0)
            close(wire->socket);
        wire->socket = socket(peer->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (wire->socket >= 0 && (connect(wire->socket, peer->ai_addr, peer->ai_addrlen) == 0 || errno == EINPROGRESS))
            return true;
        wire->problem = strerror(errno);
    }
    return false;
}

bool collided_connection_open(connection *wire, const char *address) {
    char host[ADDRESS_MAX], port[6];
    wire->problem = "expected HOST:PORT";
    if (!collided_address_split(address, host, port))
        return false;
    struct addrinfo *resolved;
    int status = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &resolved);
    if (status != 0) {
        wire->problem = gai_strerror(status);
        return false;
    }
    if (!msgpack_unpacker_init(&wire->input, 4 * (size_t)READ_SIZE)) {
        freeaddrinfo(resolved);
        wire->problem = strerror(ENOMEM);
        return false;
    }
    wire->resolved = wire->untried = resolved;
    return try_next(wire);
}

bool collided_connection_finish(connection *wire, bool *connected) {
    int problem = 0;
    if (getsockopt(wire->socket, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem}) != 0)
        problem = errno;
    *connected = problem == 0;
    if (problem) {
        wire->problem = strerror(problem);
        return try_next(wire);
    }
    setsockopt(wire->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return true;
}

void collided_connection_close(connection *wire) {
    if (wire->socket >= 0)
        close(wire->socket);
    if (wire->resolved) {
        freeaddrinfo(wire->resolved);
        msgpack_unpacker_destroy(&wire->input);
    }
    *wire = (connection){.socket = -1};
}

bool collided_connection_write(connection *wire, const packer *message, size_t *written) {
    while (*written < message->size) {
        ssize_t sent = send(wire->socket, message->data + *written, message->size - *written, MSG_NOSIGNAL);
        if (sent >= 0) {
            *written += (size_t)sent;
        } else if (errno != EINTR) {
            int problem = errno;
            wire->problem = strerror(problem);
            return problem == EAGAIN;
        }
    }
    return true;
}

ssize_t collided_connection_read(connection *wire) {
    if (!msgpack_unpacker_reserve_buffer(&wire->input, READ_SIZE)) {
        wire->problem = strerror(ENOMEM);
        return -1;
    }
    ssize_t size =
        recv(wire->socket, msgpack_unpacker_buffer(&wire->input), msgpack_unpacker_buffer_capacity(&wire->input), 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return 0;
    if (size <= 0) {
        wire->problem = size ? strerror(errno) : "the server closed the connection";
        return -1;
    }
    msgpack_unpacker_buffer_consumed(&wire->input, (size_t)size);
    return size;
}

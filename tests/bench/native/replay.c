// Times round trips, for Python to load: an interpreter in the loop would add its own microseconds to both sides of
// a comparison, and so flatter the slower one.
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/system/clock.h"

typedef struct {
    const char *request, *reply;
    size_t request_size, reply_size;
} exchange;

// Sends each request on a blocking socket and waits for its reply. Returns how many got the very reply expected.
size_t replay(int socket, const exchange *script, size_t count, int64_t *nanoseconds);

static bool send_all(int socket, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t sent = send(socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent <= 0)
            return false;
        bytes += sent;
        size -= (size_t)sent;
    }
    return true;
}

static bool receive_all(int socket, char *bytes, size_t size) {
    while (size > 0) {
        ssize_t received = recv(socket, bytes, size, 0);
        if (received < 0 && errno == EINTR)
            continue;
        if (received <= 0)
            return false;
        bytes += received;
        size -= (size_t)received;
    }
    return true;
}

size_t replay(int socket, const exchange *script, size_t count, int64_t *nanoseconds) {
    size_t largest = 1, done = 0;
    for (size_t i = 0; i < count; i++)
        largest = script[i].reply_size > largest ? script[i].reply_size : largest;
    char *reply = malloc(largest);
    for (; reply && done < count; done++) {
        const exchange *e = &script[done];
        int64_t began = clock_now();
        bool answered = send_all(socket, e->request, e->request_size) && receive_all(socket, reply, e->reply_size);
        nanoseconds[done] = clock_now() - began;
        if (!answered || memcmp(reply, e->reply, e->reply_size) != 0)
            break;
    }
    free(reply);
    return done;
}

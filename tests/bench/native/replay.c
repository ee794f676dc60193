// Times round trips, for Python to load: an interpreter in the loop would add its own microseconds to both sides of
// a comparison, and so flatter the slower one.
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#include "common/system/clock.h"

typedef struct {
    const char *request, *reply;
    size_t request_size, reply_size;
} exchange;

// Both time each request, and return how many got the very reply expected. If `period` is not 0, they sleep so that
// the requests are that many nanoseconds apart. This one sends them on a blocking socket,
size_t replay(int socket, const exchange *script, size_t count, int64_t period, int64_t *nanoseconds);
// and this one hands them to collided_engine_call.
typedef const void *engine_call(void *engine, const void *request, size_t size, size_t *reply_size);
size_t replay_calls(engine_call *call, void *engine, const exchange *script, size_t count, int64_t period,
                    int64_t *nanoseconds);

// Returns the time.
static int64_t wait_for_turn(int64_t start, int64_t period, size_t turn) {
    int64_t left = start + period * (int64_t)(turn + 1) - clock_now();
    if (left > 0)
        nanosleep(&(struct timespec){left / 1000000000, left % 1000000000}, NULL);
    return clock_now();
}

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

size_t replay(int socket, const exchange *script, size_t count, int64_t period, int64_t *nanoseconds) {
    size_t largest = 1, done = 0;
    for (size_t i = 0; i < count; i++)
        largest = script[i].reply_size > largest ? script[i].reply_size : largest;
    char *reply = malloc(largest);
    for (int64_t start = clock_now(); reply && done < count; done++) {
        const exchange *e = &script[done];
        int64_t began = wait_for_turn(start, period, done);
        bool answered = send_all(socket, e->request, e->request_size) && receive_all(socket, reply, e->reply_size);
        nanoseconds[done] = clock_now() - began;
        if (!answered || memcmp(reply, e->reply, e->reply_size) != 0)
            break;
    }
    free(reply);
    return done;
}

size_t replay_calls(engine_call *call, void *engine, const exchange *script, size_t count, int64_t period,
                    int64_t *nanoseconds) {
    size_t done = 0;
    for (int64_t start = clock_now(); done < count; done++) {
        const exchange *e = &script[done];
        size_t size;
        int64_t began = wait_for_turn(start, period, done);
        const void *reply = call(engine, e->request, e->request_size, &size);
        nanoseconds[done] = clock_now() - began;
        if (size != e->reply_size || memcmp(reply, e->reply, size) != 0)
            break;
    }
    return done;
}

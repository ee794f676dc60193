#include "server/http/http.h"

#include <microhttpd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/system/condition.h"
#include "engine/base/memory.h"
#include "server/http/deadlines.h"
#include "server/http/guard.h"
#include "server/http/routes.h"
#include "server/viewer/watch.h"

enum { MOST_ANSWERING = 32, IDLE_SECONDS = 30, FAREWELL_MILLISECONDS = 2000 };

// For a client to take an answer: the longest at 1 Mbit/s.
#define ANSWER_PATIENCE (600 * CLOCK_SECOND)

struct http_server {
    service *service;
    guard_settings guard;
    watches *watches;
    pool *answering;
    deadlines *arrivals;
    struct MHD_Daemon *daemon;
    atomic_int owed; // Requests that were parked, and whose answer has not gone out.
    int most_owed;   // Parked connections cannot be displaced, so they get only half of the places.
    pthread_mutex_t mutex;
    bool open; // Under the mutex. libmicrohttpd must not be stopped with a request parked.
};

typedef struct {
    task task;
    struct MHD_Connection *connection;
    const route *route;
    bool answered, parked;
    size_t unread; // Its share of the service's unread replies.
    exchange exchange;
    char path[];
} http_request;

static const char *header(const http_request *r, const char *name) {
    return MHD_lookup_connection_value(r->connection, MHD_HEADER_KIND, name);
}

static void set_deadline(http_server *server, struct MHD_Connection *connection, int64_t deadline) {
    timed_socket *timed = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    deadlines_set(server->arrivals, timed, deadline);
}

// Starts the time for what the client must send next.
static void expect_bytes(http_server *server, struct MHD_Connection *connection) {
    set_deadline(server, connection, clock_now() + clock_span(server->service->settings.limits.message_seconds));
}

static void track(void *context, struct MHD_Connection *connection, void **timed,
                  enum MHD_ConnectionNotificationCode event) {
    http_server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        deadlines_remove(server->arrivals, *timed);
        return;
    }
    int descriptor = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *timed = deadlines_add(server->arrivals, descriptor);
    expect_bytes(server, connection);
}

static struct MHD_Response *response_of(exchange *x) {
    static char no_memory[] = "{\"code\": \"no_memory\", \"message\": \"out of memory for the HTTP answer\"}\n";
    if (!x->answer.failed)
        return MHD_create_response_from_buffer(x->answer.size, x->answer.data, MHD_RESPMEM_PERSISTENT);
    x->status = MHD_HTTP_SERVICE_UNAVAILABLE;
    x->type = TYPE_JSON;
    return MHD_create_response_from_buffer(sizeof no_memory - 1, no_memory, MHD_RESPMEM_PERSISTENT);
}

static enum MHD_Result send_answer(http_request *r) {
    exchange *x = &r->exchange;
    struct MHD_Response *response = response_of(x);
    if (!response)
        return MHD_NO;
    const char *headers[][2] = {
        {"Content-Type", x->type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"WWW-Authenticate", x->status == MHD_HTTP_UNAUTHORIZED ? "Bearer" : NULL},
        {"Allow", x->status != MHD_HTTP_METHOD_NOT_ALLOWED ? NULL : (r->route->post ? "POST" : "GET, HEAD")},
    };
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; result == MHD_YES && i < sizeof headers / sizeof *headers; i++)
        if (headers[i][1])
            result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result == MHD_YES)
        result = MHD_queue_response(r->connection, x->status, response);
    MHD_destroy_response(response);
    return result;
}

static bool body_fits(http_request *r, size_t size) {
    size_t most = r->route->most_body ? r->route->most_body : r->exchange.service->settings.limits.message_bytes;
    return size <= most || answer_error(&r->exchange, 0, ERROR_TOO_LARGE, "the body is larger than %zu bytes", most);
}

// Decides by the headers alone, so that a stranger's body is never kept.
static bool admit(http_server *server, http_request *r, const char *verb) {
    exchange *x = &r->exchange;
    if (!r->route)
        return answer_error(x, MHD_HTTP_NOT_FOUND, ERROR_BAD_REQUEST, "nothing is served at %s",
                            quote(text_of(r->path)).string);
    x->name = r->path + strlen(r->route->path);
    if (r->route->post ? strcmp(verb, "POST") != 0 : strcmp(verb, "GET") != 0 && strcmp(verb, "HEAD") != 0)
        return answer_error(x, MHD_HTTP_METHOD_NOT_ALLOWED, ERROR_BAD_REQUEST, "expected %s, got %s",
                            r->route->post ? "POST" : "GET", quote(text_of(verb)).string);
    credentials given = {header(r, "Host"), header(r, "Origin"), header(r, "Sec-Fetch-Site"), header(r, "Content-Type"),
                         header(r, "Authorization")};
    if (!r->route->open && !guard_admit(&server->guard, &given, r->route->post, x))
        return false;
    const char *length = header(r, "Content-Length");
    return !length || body_fits(r, strtoull(length, NULL, 10));
}

// An answer that comes before the body has been read closes the connection, and many clients then report a broken
// pipe instead of the answer. So a refused body is read and dropped, unless the client waits to be asked for it or
// has none to send.
static enum MHD_Result begin(http_server *server, struct MHD_Connection *connection, const char *path, const char *verb,
                             void **state) {
    http_request *r = memory_zeroed(1, sizeof *r + strlen(path) + 1);
    if (!r)
        return MHD_NO;
    *state = r;
    memcpy(r->path, path, strlen(path) + 1);
    r->connection = connection;
    r->route = route_find(path);
    expect_bytes(server, connection);
    r->exchange = (exchange){server->service, server->watches, .status = MHD_HTTP_OK, .type = TYPE_TEXT};
    r->answered = !admit(server, r, verb);
    const char *length = header(r, "Content-Length");
    bool endless = length && strtoull(length, NULL, 10) / 2 > PROTOCOL_LIMITS_DEFAULT.message_bytes;
    return r->answered && (endless || header(r, "Expect")) ? send_answer(r) : MHD_YES;
}

static void receive(http_request *r, const char *bytes, size_t size) {
    exchange *x = &r->exchange;
    if (!r->answered && r->route->post && body_fits(r, x->body.size + size))
        buffer_append(&x->body, bytes, size);
    if (x->body.failed)
        x->answer.failed = true;
    r->answered |= x->status != MHD_HTTP_OK || x->answer.failed;
    if (r->answered)
        buffer_free(&x->body);
}

static void answer_parked(task *t) {
    http_request *r = (http_request *)t;
    r->route->answer(&r->exchange);
    buffer_free(&r->exchange.body);
    unread_update(&r->exchange.service->unread, &r->unread, r->exchange.answer.size);
    MHD_resume_connection(r->connection);
}

static bool park(http_server *server, http_request *r) {
    if (server->owed >= server->most_owed)
        return answer_error(&r->exchange, 0, ERROR_UNAVAILABLE, "%d HTTP requests are under way already",
                            server->most_owed);
    pthread_mutex_lock(&server->mutex);
    bool serving = server->open;
    if (serving) {
        r->task.run = answer_parked;
        r->parked = true;
        server->owed++;
        MHD_suspend_connection(r->connection);
        pool_post(server->answering, &r->task);
    }
    pthread_mutex_unlock(&server->mutex);
    return serving || answer_error(&r->exchange, 0, ERROR_UNAVAILABLE, "the server is starting or stopping");
}

// Called for the headers, for each piece of the body, at its end, and again when a parked request is answered.
static enum MHD_Result handle(void *server, struct MHD_Connection *connection, const char *path, const char *verb,
                              const char *version, const char *bytes, size_t *size, void **state) {
    (void)version;
    http_request *r = *state;
    if (!r)
        return begin(server, connection, path, verb, state);
    if (*size) {
        receive(r, bytes, *size);
        *size = 0;
        return MHD_YES;
    }
    set_deadline(server, connection, CLOCK_NEVER);
    if (!r->answered) {
        r->answered = true;
        if (r->route->open)
            r->route->answer(&r->exchange);
        else if (park(server, r))
            return MHD_YES;
    }
    set_deadline(server, connection, clock_now() + ANSWER_PATIENCE);
    return send_answer(r);
}

static void finish(void *context, struct MHD_Connection *connection, void **state,
                   enum MHD_RequestTerminationCode reason) {
    (void)reason;
    expect_bytes(context, connection);
    http_request *r = *state;
    if (!r)
        return;
    ((http_server *)context)->owed -= r->parked;
    buffer_free(&r->exchange.body);
    buffer_free(&r->exchange.answer);
    unread_update(&r->exchange.service->unread, &r->unread, 0);
    memory_free(r);
    *state = NULL;
}

// Its threads take no signals, which are the server's to handle.
static void start_daemon(http_server *server, int listener, size_t connections) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    server->arrivals = deadlines_create(connections);
    if (server->arrivals)
        server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                                          handle, server, MHD_OPTION_LISTEN_SOCKET, listener,
                                          MHD_OPTION_NOTIFY_COMPLETED, finish, server, MHD_OPTION_NOTIFY_CONNECTION,
                                          track, server, MHD_OPTION_CONNECTION_LIMIT, (unsigned)connections,
                                          MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

http_server *http_start(service *s, int listener, const char *address, bool loopback, size_t connections) {
    http_server *server = memory_zeroed(1, sizeof *server);
    if (server) {
        pthread_mutex_init(&server->mutex, NULL);
        server->service = s;
        server->most_owed = (int)(connections + 1) / 2;
        server->guard.loopback = loopback;
        snprintf(server->guard.host, sizeof server->guard.host, "%.*s", (int)strcspn(address, ":"), address);
        server->answering = pool_create("http", MOST_ANSWERING);
        server->watches = watches_create(s);
    }
    if (server && server->answering && server->watches)
        start_daemon(server, listener, connections);
    if (server && server->daemon)
        return server;
    close(listener);
    http_stop(server);
    return NULL;
}

static void set_open(http_server *server, bool open) {
    pthread_mutex_lock(&server->mutex);
    server->open = open;
    pthread_mutex_unlock(&server->mutex);
}

void http_open(http_server *server) {
    set_open(server, true);
}

void http_stop(http_server *server) {
    if (!server)
        return;
    set_open(server, false);
    if (server->answering) {
        pool_drain(server->answering);
        pool_destroy(server->answering);
    }
    // A write that was applied should not lose its answer.
    for (int waited = 0; server->owed && waited < FAREWELL_MILLISECONDS; waited++)
        usleep(1000);
    if (server->daemon)
        MHD_stop_daemon(server->daemon);
    deadlines_destroy(server->arrivals);
    watches_destroy(server->watches);
    pthread_mutex_destroy(&server->mutex);
    memory_free(server);
}

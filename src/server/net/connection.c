#include "server/net/connection.h"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/system/clock.h"
#include "common/system/log.h"
#include "engine/base/memory.h"
#include "server/net/replies.h"

#define TURN CLOCK_MILLISECOND

enum { LEAST_READ = 8 << 10 };
enum { LINGER_MS = 2000, KEEPALIVE_PROBES = 3 };
// Longer than a game server pauses, or TCP takes to mend a few losses in a row.
enum { CROWDED_STALL_SECONDS = 2 };

static uint64_t message_deadline(const connection *c) {
    return uv_now(&c->loop->uv) + 1 + (uint64_t)(c->loop->service->settings.limits.message_seconds * 1000);
}

// Closing

static void give_back_exchange(connection *c) {
    if (c->exchange)
        loop_take_back(c->loop, c->exchange);
    c->exchange = NULL;
}

static void free_if_unused(connection *c) {
    if (c->state != CONNECTION_CLOSED || c->away || c->yielding)
        return;
    replies_count_unread(c);
    give_back_exchange(c);
    if (!c->refused)
        connection_count(c, COUNTER(connections_closed), 1);
    loop_forget(c->loop, c);
    memory_free(c);
}

static void on_closed(uv_handle_t *socket) {
    connection *c = socket->data;
    c->state = CONNECTION_CLOSED;
    free_if_unused(c);
}

void connection_close(connection *c) {
    if (c->state >= CONNECTION_CLOSING)
        return;
    c->state = CONNECTION_CLOSING;
    c->session.gone = true;
    uv_close((uv_handle_t *)&c->socket, on_closed);
}

static size_t queued_in_kernel(const connection *c, unsigned long which) {
    int size = 0;
    return ioctl(c->descriptor, which, &size) == 0 && size > 0 ? (size_t)size : 0;
}

// Whether closing could cost the client a reply. A stop does not wait for clients that have had all of theirs.
static bool must_linger(const connection *c) {
    return !c->loop->stopping || queued_in_kernel(c, SIOCOUTQ) > 1 || queued_in_kernel(c, SIOCINQ);
}

static void linger(connection *c) {
    give_back_exchange(c);
    c->state = CONNECTION_LINGERING;
    c->deadline = c->loop->stopping ? 0 : uv_now(&c->loop->uv) + LINGER_MS;
    if (shutdown(c->descriptor, SHUT_WR) != 0 || !must_linger(c))
        connection_close(c);
}

// Refusing

// Sends an error for a message that is not run.
static void refuse(connection *c, const failure *why) {
    exchange *e = c->exchange;
    text start = {e->input.data ? e->input.data + e->consumed : "", c->skipping ? 0 : e->input.size - e->consumed};
    buffer_clear(&e->request.reply);
    request_refuse(c->loop->service, start, why, &e->request.reply);
    replies_add(c);
}

static void hang_up(connection *c, const failure *why) {
    char peer[80];
    describe_peer(c->descriptor, peer, sizeof peer);
    log_warning("closing the connection from %s: %s", peer, why->message);
    if (c->state == CONNECTION_OPEN)
        c->state = CONNECTION_FINISHING;
}

static void wake(request *r) {
    connection *c = ((exchange *)r)->owner;
    loop_post(c->loop, c);
}

static bool borrow_exchange(connection *c) {
    if (!c->exchange && (c->exchange = loop_lend(c->loop))) {
        c->exchange->owner = c;
        c->exchange->request.session = &c->session;
        c->exchange->request.wake = wake;
    }
    return c->exchange;
}

static void refuse_and_hang_up(connection *c, const failure *why) {
    if (borrow_exchange(c))
        refuse(c, why);
    hang_up(c, why);
}

// Messages

static void request_done(connection *c) {
    exchange *e = c->exchange;
    c->away = false;
    if ((c->deferred = e->request.deferred))
        return;
    e->consumed += e->request.message.size;
    if (e->request.hang_up)
        hang_up(c, &e->request.failure);
    replies_add(c);
}

static void drop_scanned(exchange *e) {
    size_t held = e->input.size - e->consumed, scanned = e->frame.scanned - e->frame.dropped;
    e->consumed += scanned < held ? scanned : held;
    e->frame.dropped += scanned < held ? scanned : held;
}

// False if no whole message is there.
static bool take_message(connection *c) {
    exchange *e = c->exchange;
    text rest = {e->input.data + e->consumed, e->input.size - e->consumed};
    frame_limits limits = request_frame_limits(c->loop->service, &c->session);
    failure why;
    frame_status status = c->skipping || rpc_check_start(rest.data[0], &why)
                              ? frame_scan(&e->frame, rest.data, rest.size, &limits, &why)
                              : FRAME_REFUSED;
    if (status == FRAME_REFUSED) {
        if (c->session.access == ACCESS_NONE && why.code == ERROR_TOO_LARGE)
            fail(&why, ERROR_TOO_LARGE, "before hello, a message may have at most %zu bytes", limits.bytes);
        refuse_and_hang_up(c, &why);
        return false;
    }
    if (c->skipping)
        drop_scanned(e);
    if (status == FRAME_PARTIAL)
        return false;
    rest.size = e->frame.scanned;
    size_t values = e->frame.values;
    frame_restart(&e->frame);
    c->deadline = 0;
    if (c->skipping)
        c->skipping = false;
    else if (request_start(&e->request, rest, values))
        request_done(c);
    else
        c->away = true;
    return true;
}

static bool is_held_back(const connection *c) {
    return c->away || c->yielding || c->deferred || replies_pile_up(c);
}

static bool has_input(const connection *c) {
    return c->exchange && c->exchange->consumed < c->exchange->input.size;
}

static void take_messages(connection *c) {
    // The timer closes only a connection that is between requests, and one with many long ones never is.
    if (c->loop->stopping && uv_now(&c->loop->uv) >= c->loop->stop_by)
        return;
    bool began_turn = !c->turn_end;
    if (began_turn)
        c->turn_end = clock_now() + TURN;
    for (bool first = began_turn; c->state == CONNECTION_OPEN && !is_held_back(c) && has_input(c); first = false) {
        if (!first && clock_now() >= c->turn_end) {
            c->yielding = true;
            loop_post(c->loop, c);
        } else if (!take_message(c)) {
            break;
        }
    }
}

// Reading

static void on_allocate(uv_handle_t *socket, size_t suggested, uv_buf_t *out) {
    static _Thread_local char discarded[LEAST_READ];
    (void)suggested;
    connection *c = socket->data;
    *out = (uv_buf_t){0};
    if (c->state == CONNECTION_LINGERING) {
        *out = (uv_buf_t){.base = discarded, .len = sizeof discarded};
        return;
    }
    if (!borrow_exchange(c))
        return;
    exchange *e = c->exchange;
    buffer_consume(&e->input, e->consumed);
    e->consumed = 0;
    // It grows with what has arrived, not with what a header promises.
    if (e->input.size <= MOST_AT_ONCE || memory_has_room(LEAST_READ, MARGIN_FOR_GROWTH))
        buffer_reserve(&e->input, LEAST_READ);
    if (e->input.size == e->input.capacity)
        return;
    size_t room = e->input.capacity - e->input.size,
           most = c->loop->stopping && c->owed < MOST_AT_ONCE ? c->owed : MOST_AT_ONCE;
    *out = (uv_buf_t){.base = e->input.data + e->input.size, .len = room < most ? room : most};
}

static void pass_over_message(connection *c) {
    failure why;
    fail_no_memory(&why);
    if (!has_input(c) || c->skipping) {
        refuse_and_hang_up(c, &why);
        return;
    }
    log_warning("refused a message: out of memory");
    refuse(c, &why);
    c->skipping = true;
    exchange *e = c->exchange;
    drop_scanned(e);
    buffer rest = {0};
    buffer_append(&rest, e->input.data + e->consumed, e->input.size - e->consumed);
    if (rest.failed)
        return;
    buffer_swap(&rest, &e->input);
    e->consumed = 0;
    service_discard(c->loop->service, &rest);
}

// Taking in a heavy message is long work too, and a loop does it at full priority. So while batches run, it is paced.
static void rest_if_heavy(connection *c, ssize_t size_read) {
    if (size_read < LEAST_READ || c->state != CONNECTION_OPEN || is_held_back(c) || !has_input(c) ||
        c->exchange->frame.values <= HEAVY_VALUES || c->loop->stopping || !pool_is_busy(c->loop->service->workers))
        return;
    // Its rest is not the client's doing, so the message's clock stops.
    uint64_t now = uv_now(&c->loop->uv);
    c->time_left = c->deadline > now ? c->deadline - now : 1;
    c->deadline = 0;
    c->yielding = true;
    c->reading = false;
    uv_read_stop(&c->stream);
    loop_rest(c->loop, c);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *room) {
    connection *c = stream->data;
    if (c->state == CONNECTION_LINGERING) {
        if (size < 0)
            connection_close(c);
        return;
    }
    if (size == UV_ENOBUFS) {
        pass_over_message(c);
    } else if (size < 0) {
        c->ended = true;
        c->reading = false;
        if (size != UV_EOF)
            c->session.gone = true;
    } else {
        c->loop->read_at = clock_now();
        c->exchange->input.size += (size_t)size;
        connection_count(c, COUNTER(bytes_received), (size_t)size);
        c->ended = c->loop->stopping && (c->owed -= (size_t)size) == 0;
    }
    connection_advance(c);
    rest_if_heavy(c, size);
    // After a full read libuv reads again at once, and that belongs to the same turn.
    if (size < 0 || (size_t)size < room->len)
        c->turn_end = 0;
}

static void set_reading(connection *c, bool wanted) {
    if (wanted && !c->reading && uv_read_start(&c->stream, on_allocate, on_read) != 0)
        connection_close(c);
    if (!wanted && c->reading)
        uv_read_stop(&c->stream);
    c->reading = wanted;
}

void connection_advance(connection *c) {
    replies_flush(c);
    take_messages(c);
    replies_flush(c);
    replies_count_unread(c);
    if (c->state == CONNECTION_OPEN && c->ended && !is_held_back(c))
        c->state = CONNECTION_FINISHING;
    if (c->state == CONNECTION_FINISHING && !c->writing && !c->away)
        linger(c);
    if (c->state >= CONNECTION_CLOSING)
        return;
    bool listening = c->state == CONNECTION_OPEN && !is_held_back(c);
    if (c->state != CONNECTION_LINGERING) {
        // Only time in which the server is reading counts against a half-sent message.
        bool half_sent = listening && (has_input(c) || c->skipping);
        c->deadline = !half_sent ? 0 : c->deadline ? c->deadline : message_deadline(c);
    }
    if (listening && !has_input(c) && !c->skipping && !c->writing)
        give_back_exchange(c);
    set_reading(c, listening || c->state == CONNECTION_LINGERING);
}

// Events from the loop

static void set_socket_options(const connection *c) {
    int on = 1, idle = c->loop->settings->keepalive_seconds, probes = KEEPALIVE_PROBES, apart = (idle + 2) / 3;
    setsockopt(c->descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (!idle)
        return;
    setsockopt(c->descriptor, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    setsockopt(c->descriptor, IPPROTO_TCP, TCP_KEEPIDLE, &idle, sizeof idle);
    setsockopt(c->descriptor, IPPROTO_TCP, TCP_KEEPINTVL, &apart, sizeof apart);
    setsockopt(c->descriptor, IPPROTO_TCP, TCP_KEEPCNT, &probes, sizeof probes);
}

static void open_connection(connection *c) {
    loop *l = c->loop;
    c->next = l->connections;
    if (c->next)
        c->next->previous = c;
    l->connections = c;
    c->state = CONNECTION_OPEN;
    uv_tcp_init(&l->uv, &c->socket);
    c->socket.data = c;
    if (uv_tcp_open(&c->socket, c->descriptor) != 0) {
        close(c->descriptor);
        connection_close(c);
        return;
    }
    set_socket_options(c);
    c->hello_by = message_deadline(c);
    if (c->refused) {
        failure why;
        fail(&why, ERROR_TOO_LARGE, "the server already has its limit of %zu connections",
             l->service->settings.limits.connections);
        refuse_and_hang_up(c, &why);
    }
}

bool connection_create(loop *l, int descriptor, bool refused) {
    connection *c = memory_alloc(sizeof *c);
    if (!c)
        return false;
    *c = (connection){.loop = l, .descriptor = descriptor, .refused = refused, .session = service_session(l->service)};
    connection_count(c, refused ? COUNTER(connections_refused) : COUNTER(connections_opened), 1);
    l->load++;
    loop_post(l, c);
    return true;
}

static void stop_yielding(connection *c) {
    if (c->time_left && c->state == CONNECTION_OPEN)
        c->deadline = uv_now(&c->loop->uv) + c->time_left;
    c->time_left = 0;
    c->yielding = false;
}

void connection_resume(connection *c) {
    if (c->state == CONNECTION_NEW)
        open_connection(c);
    else if (c->yielding)
        stop_yielding(c);
    else if (request_continue(&c->exchange->request))
        request_done(c);
    c->turn_end = 0;
    connection_advance(c);
    c->turn_end = 0;
    free_if_unused(c);
}

void connection_drain(connection *c) {
    if (c->state != CONNECTION_OPEN)
        return;
    c->owed = queued_in_kernel(c, SIOCINQ);
    c->ended |= !c->owed;
    connection_advance(c);
}

// A connection that is not reading gets no event for a reset.
static void notice_reset(connection *c) {
    struct pollfd socket = {.fd = c->descriptor};
    if (poll(&socket, 1, 0) == 1 && socket.revents & (POLLERR | POLLHUP))
        c->session.gone = true;
}

// Others wait while too much is unread, so a client that has stalled then gets much less patience.
static void close_if_stalled(connection *c, uint64_t now) {
    const service *s = c->loop->service;
    size_t taken = c->exchange->sent - uv_stream_get_write_queue_size(&c->stream) - queued_in_kernel(c, SIOCOUTQ);
    if (taken != c->taken || !c->taken_at) {
        c->taken = taken;
        c->taken_at = now;
    }
    double seconds = s->settings.limits.message_seconds;
    if (c->unread > SMALL_REPLY_BYTES && !service_has_room_for_replies(s) && seconds > CROWDED_STALL_SECONDS)
        seconds = CROWDED_STALL_SECONDS;
    if ((double)(now - c->taken_at) < 1000 * seconds)
        return;
    failure why;
    fail(&why, ERROR_TIMEOUT, "it took none of its replies for %g s", seconds);
    hang_up(c, &why);
    connection_close(c);
}

void connection_check_time(connection *c, uint64_t now) {
    if (c->state < CONNECTION_CLOSING && replies_pile_up(c))
        close_if_stalled(c, now);
    else
        c->taken_at = 0;
    if (c->state == CONNECTION_OPEN && is_held_back(c))
        notice_reset(c);
    if (c->deferred && (c->session.gone || service_has_room_for_replies(c->loop->service))) {
        c->deferred = false;
        connection_advance(c);
        c->turn_end = 0;
    }
    bool late = c->deadline && now >= c->deadline;
    if (c->state == CONNECTION_LINGERING && (late || !must_linger(c)))
        connection_close(c);
    if (c->state != CONNECTION_OPEN || c->away || !(late || (c->session.access == ACCESS_NONE && now >= c->hello_by)))
        return;
    failure why;
    fail(&why, ERROR_TIMEOUT, late ? "a message took over %g s to arrive" : "no hello with a token came within %g s",
         c->loop->service->settings.limits.message_seconds);
    refuse_and_hang_up(c, &why);
    connection_advance(c);
}

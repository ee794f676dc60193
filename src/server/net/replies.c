#include "server/net/replies.h"

// Replies are gathered up to this size before they are sent. With as much waiting behind a send, no message is taken.
enum { GATHERED_BYTES = 64 << 10 };
// A buffer that is larger is not kept for the next reply, since nothing would count it as unread.
enum { KEPT_BYTES = 8 << 20 };

// The client is gone, but the writes that it sent before it went still take effect.
static void stop_replying(connection *c) {
    c->session.gone = true;
    buffer_clear(&c->exchange->output);
}

static void send_piece(connection *c);

static void on_written(uv_write_t *write, int status) {
    connection *c = write->handle->data;
    exchange *e = c->exchange;
    c->writing = false;
    if (status != 0)
        stop_replying(c);
    else if (e->sent < e->sending.size && c->state < CONNECTION_CLOSING)
        send_piece(c);
    if (!c->writing && e->sending.capacity > KEPT_BYTES)
        service_discard(c->loop->service, &e->sending);
    else if (!c->writing)
        buffer_clear(&e->sending);
    connection_advance(c);
}

static void send_piece(connection *c) {
    exchange *e = c->exchange;
    size_t left = e->sending.size - e->sent;
    uv_buf_t bytes = {.base = e->sending.data + e->sent, .len = left < MOST_AT_ONCE ? left : MOST_AT_ONCE};
    e->sent += bytes.len;
    c->writing = uv_write(&e->write, &c->stream, &bytes, 1, on_written) == 0;
    if (!c->writing)
        stop_replying(c);
}

void replies_flush(connection *c) {
    exchange *e = c->exchange;
    if (!e || c->writing || !e->output.size || c->state >= CONNECTION_CLOSING)
        return;
    connection_count(c, COUNTER(bytes_sent), e->output.size);
    uv_buf_t all = {.base = e->output.data, .len = e->output.size};
    int sent = all.len <= MOST_AT_ONCE ? uv_try_write(&c->stream, &all, 1) : 0;
    e->sent = sent > 0 ? (size_t)sent : 0;
    if (sent < 0 && sent != UV_EAGAIN) {
        stop_replying(c);
    } else if (e->sent < all.len) {
        buffer_swap(&e->output, &e->sending);
        send_piece(c);
    }
    buffer_clear(&e->output);
}

void replies_add(connection *c) {
    exchange *e = c->exchange;
    buffer *reply = &e->request.reply;
    if (reply->size >= GATHERED_BYTES)
        replies_flush(c);
    bool lost = reply->failed;
    if (!c->session.gone && !e->output.size)
        buffer_swap(&e->output, reply);
    else if (!c->session.gone)
        buffer_append(&e->output, reply->data, reply->size);
    buffer_clear(reply);
    // A reply that cannot be sent must not be skipped: the client would take the next one for it.
    if (lost || e->output.failed)
        connection_close(c);
    else if (e->output.size >= GATHERED_BYTES)
        replies_flush(c);
}

void replies_count_unread(connection *c) {
    size_t bytes = c->exchange && c->writing ? c->exchange->sending.size + c->exchange->output.size : 0;
    unread_update(&c->loop->service->unread, &c->unread, bytes);
    if (c->exchange && !c->away)
        request_uncount_reply(&c->exchange->request);
}

bool replies_pile_up(const connection *c) {
    return c->writing && c->exchange->output.size + c->exchange->sending.size >= GATHERED_BYTES;
}

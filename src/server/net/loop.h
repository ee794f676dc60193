// One event loop and its connections. Other threads reach it only through its inbox.
#pragma once

#include <uv.h>

#include "server/net/server.h"
#include "server/service/request.h"

typedef struct connection connection;

// The memory that a connection needs while it has a message in hand. An idle one holds none: it goes back to the
// loop, warm, for whichever connection speaks next.
typedef struct {
    request request;
    connection *owner;
    framer frame;
    buffer input;
    size_t consumed; // Of the input.
    buffer output;   // Replies that wait for `sending` to be done.
    buffer sending;
    size_t sent; // Of that, handed to libuv.
    uv_write_t write;
} exchange;

enum { SPARE_EXCHANGES = 2 };

typedef struct {
    service *service;
    const server_settings *settings;
    atomic_size_t load; // Connections dealt to it and not yet closed.

    pthread_mutex_t inbox_mutex;
    connection *inbox, *inbox_last;
    bool stop_asked;
    uv_async_t bell;

    // Its own thread's.
    pthread_t thread;
    uv_loop_t uv;
    uv_timer_t timer;
    // Wakes it before a tick is due. libuv's timers count whole milliseconds, so it is a timerfd.
    int alarm_descriptor;
    uv_poll_t alarm;
    connection *connections;
    connection *resting, *resting_last; // Those of loop_rest, in order.
    uv_timer_t rest_timer;
    exchange *spares[SPARE_EXCHANGES];
    int spare_count;
    bool spares_used; // Since the timer last looked.
    uint64_t spares_checked;
    int64_t read_at; // When it last read from a client, by clock_now.
    bool stopping;
    uint64_t stop_by; // As the other times here, by uv_now.
} loop;

bool loop_start(loop *l, service *s, const server_settings *settings);
// From any thread: has the loop call connection_resume.
void loop_post(loop *l, connection *c);
// On its own thread: the same, but later. The loop resumes one such connection each millisecond.
void loop_rest(loop *l, connection *c);
// Asks it to answer what has been received, close its connections and end.
void loop_stop(loop *l);
void loop_join(loop *l);

// NULL if memory ran out.
exchange *loop_lend(loop *l);
void loop_take_back(loop *l, exchange *e);
// A connection has closed.
void loop_forget(loop *l, connection *c);

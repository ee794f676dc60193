#include "server/service/schedule.h"

#include "common/system/clock.h"
#include "server/service/thread_workspace.h"

static workspace *lend_workspace(batch_host *host) {
    (void)host;
    return thread_workspace();
}

// While several threads work on a query, the reply keeps its size, so this changes nothing.
static bool has_room(schedule *s) {
    size_t size = s->reply->size;
    if (size <= SMALL_REPLY_BYTES || size == s->reply_counted || s->lacks_room)
        return !s->lacks_room;
    s->lacks_room = !s->reply_counted && !s->client->gone && !service_has_room_for_replies(s->server);
    if (!s->lacks_room)
        unread_update(&s->server->unread, &s->reply_counted, size);
    return !s->lacks_room;
}

static host_verdict check_time(batch_host *host, work_kind work) {
    schedule *s = (schedule *)host;
    int64_t now = clock_now();
    if (!has_room(s) || now - s->lap_start >= (work == WORK_BUILD ? s->build_time_left : s->time_left))
        return HOST_TIMEOUT;
    if (work == WORK_QUERY && atomic_load_explicit(&s->client->gone, memory_order_relaxed))
        return HOST_TIMEOUT;
    return host->may_pause && now >= s->slice_end ? HOST_PAUSE : HOST_GO_ON;
}

static bool pause_before(batch_host *host, size_t nanoseconds) {
    const schedule *s = (schedule *)host;
    return s->lap_start + (int64_t)nanoseconds > s->slice_end;
}

static void end_lap(batch_host *host, work_kind work) {
    schedule *s = (schedule *)host;
    int64_t now = clock_now();
    if (work == WORK_BUILD)
        s->build_time_left -= now - s->lap_start;
    else if (work != WORK_WRITE)
        s->time_left -= now - s->lap_start;
    s->lap_start = now;
    has_room(s);
}

static void run_parallel(batch_host *host, int helpers, void (*work)(void *context, int way), void *context) {
    schedule *s = (schedule *)host;
    pool_share(s->server->workers, has_room(s) ? helpers : 0, work, context);
}

void schedule_init(schedule *s, service *server, const session *client, const buffer *reply) {
    *s = (schedule){.host = {.workspace = lend_workspace,
                             .build_shape = server->settings.build_shape,
                             .poll = check_time,
                             .pause_before = pause_before,
                             .lap = end_lap,
                             .threads = server->settings.threads,
                             .run_parallel = run_parallel},
                    .server = server,
                    .client = client,
                    .reply = reply,
                    .time_left = clock_span(server->settings.limits.query_seconds),
                    .build_time_left = clock_span(server->settings.limits.build_seconds)};
}

void schedule_resume(schedule *s, bool on_loop) {
    s->host.may_pause = on_loop;
    s->lap_start = clock_now();
    s->slice_end = s->lap_start + BATCH_SLICE;
}

#include "server/service/schedule.h"

#include "common/system/clock.h"
#include "server/service/thread_workspace.h"

static workspace *lend_workspace(batch_host *host) {
    (void)host;
    return thread_workspace();
}

static host_verdict check_time(batch_host *host) {
    const schedule *s = (schedule *)host;
    int64_t now = clock_now();
    if (now - s->lap_start >= s->time_left)
        return HOST_TIMEOUT;
    return host->may_pause && now >= s->slice_end ? HOST_PAUSE : HOST_GO_ON;
}

static bool pause_before(batch_host *host, size_t nanoseconds) {
    const schedule *s = (schedule *)host;
    return s->lap_start + (int64_t)nanoseconds > s->slice_end;
}

static void end_lap(batch_host *host, bool timed) {
    schedule *s = (schedule *)host;
    int64_t now = clock_now();
    if (timed)
        s->time_left -= now - s->lap_start;
    s->lap_start = now;
}

static void run_parallel(batch_host *host, int helpers, void (*work)(void *context, int way), void *context) {
    pool_share(((schedule *)host)->workers, helpers, work, context);
}

void schedule_init(schedule *s, pool *workers, int threads, double query_seconds) {
    *s = (schedule){.host = {.workspace = lend_workspace,
                             .poll = check_time,
                             .pause_before = pause_before,
                             .lap = end_lap,
                             .threads = threads,
                             .run_parallel = run_parallel},
                    .workers = workers,
                    .time_left = clock_span(query_seconds)};
}

void schedule_resume(schedule *s, bool on_loop) {
    s->host.may_pause = on_loop;
    s->lap_start = clock_now();
    s->slice_end = s->lap_start + BATCH_SLICE;
}

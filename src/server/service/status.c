#include "server/service/status.h"

#include "common/system/clock.h"
#include "engine/base/memory.h"
#include "engine/wire/status.h"

// The registry is locked during a visit, so it is visited in short turns.
enum { WORLDS_A_TURN = 256 };

typedef struct {
    service_status *status;
    world_info last;
} census;

static bool count_world(void *context, world_entry *entry) {
    census *c = context;
    c->last = entry_info(entry);
    c->status->bodies += c->last.bodies;
    return ++c->status->worlds % WORLDS_A_TURN != 0;
}

void status_read(service *s, service_status *out) {
    *out = (service_status){.ready = service_is_ready(s),
                            .uptime = (double)(clock_now() - s->started) / (double)CLOCK_SECOND,
                            .connections = counters_open_connections(&s->counters),
                            .memory_bytes = memory_in_use()};
    counters_read(&s->counters, &out->counts);
    census c = {.status = out};
    for (uint64_t expected = 0; out->worlds == expected; expected += WORLDS_A_TURN) {
        world_info after = c.last;
        registry_visit(s->worlds, (text){after.name, after.name_size}, count_world, &c);
    }
}

// In seconds, taking the requests in a bucket to be spread evenly, as Prometheus does.
static double latency_quantile(const uint64_t *buckets, double share) {
    double rank = 0, low = 0;
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        rank += (double)buckets[i] * share;
    for (size_t i = 0; rank > 0 && i + 1 < LATENCY_BUCKETS; i++) {
        double high = (double)latency_bounds_ns[i] / (double)CLOCK_SECOND;
        if (rank <= (double)buckets[i])
            return low + (high - low) * rank / (double)buckets[i];
        rank -= (double)buckets[i];
        low = high;
    }
    return low;
}

void pack_service_status(buffer *out, service *s) {
    service_status status;
    status_read(s, &status);
    const counts *c = &status.counts;
    pack_status(out, &(status_report){.ready = status.ready,
                                      .uptime = status.uptime,
                                      .connections = status.connections,
                                      .worlds = status.worlds,
                                      .bodies = status.bodies,
                                      .memory_bytes = status.memory_bytes,
                                      .disk_commits = c->disk_commits,
                                      .requests = c->requests,
                                      .rows = c->rows,
                                      .errors = c->errors,
                                      .batch_p50 = latency_quantile(c->latency[METHOD_BATCH], 0.5),
                                      .batch_p99 = latency_quantile(c->latency[METHOD_BATCH], 0.99)});
}

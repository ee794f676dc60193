// GET /metrics, in Prometheus's text format. Every label is one of the server's own words, never a user's, so the
// series are always the same ones.
#include <inttypes.h>

#include "common/system/clock.h"
#include "server/http/exchange.h"
#include "server/service/status.h"
#include "server/viewer/watch.h"

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)CLOCK_SECOND;
}

static void family(exchange *x, const char *name, const char *type, const char *help) {
    answer_text(x, "# HELP collided_%s %s\n# TYPE collided_%s %s\n", name, help, name, type);
}

static void single(exchange *x, const char *name, const char *help, double value) {
    family(x, name, strstr(name, "_total") ? "counter" : "gauge", help);
    answer_text(x, "collided_%s %.16g\n", name, value);
}

static void labelled(exchange *x, const char *name, const char *label, text word, uint64_t value) {
    answer_text(x, "collided_%s{%s=\"%.*s\"} %" PRIu64 "\n", name, label, (int)word.size, word.data, value);
}

static void write_latency(exchange *x, const counts *c) {
    const char *name = "request_duration_seconds";
    family(x, name, "histogram", "From a request's last byte until its reply is ready.");
    for (method m = 0; m < METHODS; m++) {
        const char *word = method_names[m].data;
        uint64_t total = 0;
        for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
            total += c->latency[m][i];
            answer_text(x, "collided_%s_bucket{method=\"%s\",le=\"", name, word);
            if (i + 1 < LATENCY_BUCKETS)
                answer_text(x, "%g", seconds((uint64_t)latency_bounds_ns[i]));
            else
                answer_text(x, "+Inf");
            answer_text(x, "\"} %" PRIu64 "\n", total);
        }
        answer_text(x, "collided_%s_sum{method=\"%s\"} %.9f\n", name, word, seconds(c->latency_ns[m]));
        answer_text(x, "collided_%s_count{method=\"%s\"} %" PRIu64 "\n", name, word, total);
    }
}

static void write_requests(exchange *x, const counts *c) {
    family(x, "requests_total", "counter", "Requests, over TCP and the gateway.");
    for (method m = 0; m < METHODS; m++)
        labelled(x, "requests_total", "method", method_names[m], c->requests[m]);
    family(x, "rows_total", "counter", "Rows in batches that were not refused.");
    for (op_kind kind = 0; kind < OP_KINDS; kind++)
        labelled(x, "rows_total", "op", op_names[kind], c->rows[kind]);
    family(x, "errors_total", "counter", "Refused requests, and ops whose result was an error.");
    for (error_code code = ERROR_BAD_REQUEST; code < ERROR_CODES; code++)
        labelled(x, "errors_total", "code", text_of(error_name(code)), c->errors[code]);
    write_latency(x, c);
}

void route_metrics(exchange *x) {
    service_status status;
    status_read(x->service, &status);
    const counts *c = &status.counts;
    x->type = "text/plain; version=0.0.4; charset=utf-8";
    family(x, "build_info", "gauge", "The server's version.");
    labelled(x, "build_info", "version", text_of(COLLIDED_VERSION), 1);
    single(x, "ready", "1 while the server is ready for requests.", status.ready);
    single(x, "uptime_seconds", "Time since the server started.", status.uptime);
    write_requests(x, c);
    single(x, "connections", "Open TCP connections.", (double)status.connections);
    single(x, "connections_accepted_total", "TCP connections accepted.", (double)c->connections_opened);
    single(x, "connections_refused_total", "TCP connections turned away.", (double)c->connections_refused);
    single(x, "received_bytes_total", "Bytes received over TCP.", (double)c->bytes_received);
    single(x, "sent_bytes_total", "Bytes sent over TCP.", (double)c->bytes_sent);
    single(x, "worlds", "Worlds held.", (double)status.worlds);
    single(x, "watched_worlds", "Worlds that a viewer is showing.", (double)watches_count(x->watches));
    single(x, "bodies", "Bodies in all worlds.", (double)status.bodies);
    single(x, "memory_bytes", "Memory that the server has allocated.", (double)status.memory_bytes);
    single(x, "memory_limit_bytes", "The most it may allocate; 0 for no limit.",
           (double)x->service->settings.limits.memory_bytes);
    single(x, "disk_commits_total", "Commits to durable storage.", (double)c->disk_commits);
    single(x, "disk_commit_seconds_total", "Time spent in those commits.", seconds(c->disk_commit_ns));
    single(x, "disk_written_bytes_total", "Bytes stored by those commits.", (double)c->disk_bytes);
    single(x, "disk_failures_total", "Commits that failed.", (double)c->disk_failures);
}

#include "tools/load/progress.h"

#include "tools/load/report.h"

#include <math.h>
#include <stdio.h>
#include <unistd.h>

static const char ERASE[] = "\r\033[K";

progress_line progress_start(tally *figures, const char *unit, double seconds, bool terminal_only) {
    bool terminal = isatty(STDERR_FILENO);
    return (progress_line){.figures = figures,
                           .unit = unit,
                           .terminal = terminal,
                           .silent = terminal_only && !terminal,
                           .shown = figures->start,
                           .period = clock_span(terminal ? 0.25 : fmax(1, seconds / 20))};
}

void progress_update(progress_line *line) {
    int64_t now = clock_now();
    if (line->silent || now < line->shown + line->period)
        return;
    tally *t = line->figures;
    pthread_mutex_lock(&t->lock);
    uint64_t ticks = t->ticks, queries = t->queries, late = t->late_ticks, errors = t->errors;
    int64_t p99 = histogram_quantile(&t->latency, 0.99);
    pthread_mutex_unlock(&t->lock);

    double rate = (double)(queries - line->queries) / seconds_of(now - line->shown);
    fprintf(stderr, "%s%5.1f s  %s %s  %s queries/s  p99 %s  %s late  %s errors%s", line->terminal ? ERASE : "",
            seconds_of(now - t->start), count_text(ticks).text, line->unit, count_text((uint64_t)rate).text,
            duration_text(p99).text, count_text(late).text, count_text(errors).text, line->terminal ? "" : "\n");
    line->shown = now;
    line->queries = queries;
}

void progress_end(const progress_line *line) {
    if (line->terminal)
        fputs(ERASE, stderr);
}

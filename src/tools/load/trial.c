#include "tools/load/trial.h"

#include "tools/load/driver.h"
#include "tools/load/progress.h"

#include <unistd.h>

enum { MOST_DEFAULT_CONNECTIONS = 256, SAMPLED_ANSWERS = 1000, WATCH_MICROSECONDS = 20000 };
// These bound the tester's memory while the server is behind.
enum { ROWS_IN_FLIGHT = 400000, LEAST_WINDOW = 2, MOST_WINDOW = 256 };

static const double VERIFY_SECONDS = 10;

static int64_t at_most(int64_t value, int64_t most) {
    return value < most ? value : most;
}

void plan_complete(load_plan *plan) {
    plan->connections = at_most(plan->connections ? plan->connections : MOST_DEFAULT_CONNECTIONS, plan->matches);
    plan->threads = at_most(plan->threads ? plan->threads : target_threads(&plan->target), plan->connections);
}

static bool open_drivers(const venue *v, driver *drivers, tally *figures, collided_error *error) {
    const load_plan *plan = v->plan;
    size_t threads = (size_t)plan->threads, connections = (size_t)plan->connections;
    int64_t rows = plan->matches * (plan->players * (int64_t)plan->scenario->rows_a_player + plan->queries);
    int64_t window = at_most(LEAST_WINDOW + ROWS_IN_FLIGHT / rows, MOST_WINDOW);
    for (size_t i = 0; i < threads; i++) {
        driver *d = &drivers[i];
        d->venue = v;
        d->figures = figures;
        d->window = (size_t)window;
        d->sample.dice.state = (uint64_t)plan->seed + i;
        d->sample.capacity = plan->verify ? (SAMPLED_ANSWERS + threads - 1) / threads : 0;
        if (plan->verify && !(d->sample.answers = calloc(d->sample.capacity, sizeof(kept_answer))))
            return remote_error(error, "", "out of memory");
        size_t first = connections * i / threads;
        if (!driver_open(d, first, connections * (i + 1) / threads - first, error))
            return false;
    }
    return true;
}

static bool is_lost(const load_plan *plan, tally *figures) {
    double ticks = (double)plan->matches * ceil(plan->seconds * plan->rate);
    pthread_mutex_lock(&figures->lock);
    bool lost = figures->errors || (double)figures->late_ticks > ticks / 100;
    pthread_mutex_unlock(&figures->lock);
    return lost;
}

static bool run_drivers(const load_plan *plan, driver *drivers, tally *figures, bool decisive) {
    size_t started = 0, threads = (size_t)plan->threads;
    figures->start = clock_now() + 5 * CLOCK_MILLISECOND;
    while (started < threads && pthread_create(&drivers[started].thread, NULL, driver_run, &drivers[started]) == 0)
        started++;
    progress_line line = progress_start(figures, "ticks", plan->seconds, decisive);
    for (size_t i = 0; i < started; i++) {
        while (!drivers[i].finished) {
            bool stop = started < threads || (decisive && is_lost(plan, figures));
            for (size_t k = 0; stop && k < started; k++)
                drivers[k].stop = true;
            usleep(WATCH_MICROSECONDS);
            progress_update(&line);
        }
        pthread_join(drivers[i].thread, NULL);
    }
    progress_end(&line);
    return started == threads;
}

tally *trial_run(const venue *v, bool decisive, collided_error *error) {
    const load_plan *plan = v->plan;
    size_t threads = (size_t)plan->threads;
    tally *figures = tally_create(clock_span(plan->budget_ms > 0 ? plan->budget_ms / 1000 : 1 / plan->rate));
    driver *drivers = calloc(threads, sizeof *drivers);
    bool ran = false;
    if (!figures || !drivers)
        remote_error(error, "", "out of memory");
    else if (open_drivers(v, drivers, figures, error))
        ran = run_drivers(plan, drivers, figures, decisive) || remote_error(error, "", "cannot start a thread");
    for (size_t i = 0; drivers && i < threads; i++) {
        if (ran)
            verify_sample(&v->replica, &drivers[i].sample, VERIFY_SECONDS / (double)threads, figures);
        driver_close(&drivers[i]);
    }
    free(drivers);
    target_drop_worlds(&plan->target, "match", plan->scenario->one_world ? 1 : (size_t)plan->matches);
    if (ran)
        return figures;
    free(figures);
    return NULL;
}

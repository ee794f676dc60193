#include "server/cluster/node.h"

#include "common/system/log.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define LEASE (5 * CLOCK_SECOND)
#define RENEWAL_PERIOD CLOCK_SECOND
#define RETRY_PERIOD (250 * CLOCK_MILLISECOND)
// Counted from before a renewal is sent. The margin is for clocks that run at different rates.
#define TRUSTED_SPAN (LEASE - 500 * CLOCK_MILLISECOND)
// After an outage nobody has renewed. A node judges others only after longer than they take to give up on a try and
// make the next, with a silent standby in the URL too.
#define GRACE (6 * CLOCK_SECOND)
// How long a node that was stopped waits to learn whether it has been removed.
#define SUSPECT_SPAN (3 * CLOCK_SECOND)
// A longer gap in one of this file's loops means that the process was not running.
#define STALL (2500 * CLOCK_MILLISECOND)
// How often a node that gets no notices looks for questions.
#define POLL_PERIOD (25 * CLOCK_MILLISECOND)
// How often one node of the cluster frees the blobs that nothing needs.
enum { RENEWALS_PER_COLLECTION = 5 };

static int64_t boot_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * CLOCK_SECOND + now.tv_nsec;
}

// A world that is only in memory outlives the lease, since an outage of the database must not stop matches. But a
// node that was itself stopped has most likely been removed, and first gives the renewal time to find that out.
bool lease_covers(node *n, const world_entry *entry) {
    lease *l = &n->lease;
    int64_t now = boot_clock();
    bool valid =
        now < l->valid_until || (!entry->info.durable && now - l->running_at < STALL && now >= l->suspect_until);
    return valid && entry->tenure.term == l->term; // In this order: a new term begins before its first lease.
}

bool lease_carries_over(node *n, const world_entry *entry) {
    return !entry->info.durable && entry->tenure.term >= n->lease.unbroken_since_term;
}

static bool stopped_within(const lease *l, int milliseconds) {
    return poll(&(struct pollfd){.fd = l->stop, .events = POLLIN}, 1, milliseconds) > 0;
}

static void *detect_stalls(void *context) {
    lease *l = context;
    while (!stopped_within(l, 250)) {
        int64_t now = boot_clock();
        if (now - l->running_at >= STALL)
            l->suspect_until = now + SUSPECT_SPAN;
        l->running_at = now;
    }
    return NULL;
}

// Other nodes' leases

static const char read_watched[] =
    "(SELECT id, renewals FROM collided_nodes WHERE id > $1 ORDER BY id LIMIT $2) UNION ALL"
    " (SELECT id, renewals FROM collided_nodes WHERE id < $1 ORDER BY id LIMIT $2) LIMIT $2";

// A count that one reply showed, and a statement sent a whole lease later still finds, was not renewed in between.
static void watch_others(node *n, const PGresult *rows, int64_t sent) {
    lease *l = &n->lease;
    watched_lease seen[WATCHED_NODES];
    size_t count = (size_t)PQntuples(rows), expired = 0;
    pthread_mutex_lock(&l->mutex);
    for (size_t i = 0; i < count; i++) {
        seen[i] = (watched_lease){sql_get_integer(rows, (int)i, 0), sql_get_integer(rows, (int)i, 1), l->renewed_at};
        for (size_t j = 0; j < l->watched_count; j++)
            if (l->watched[j].id == seen[i].id && l->watched[j].renewals == seen[i].renewals)
                seen[i].since = l->watched[j].since;
        if (sent - seen[i].since >= LEASE && sent >= l->judges_from)
            l->expired[expired++] = seen[i];
    }
    l->expired_count = expired;
    pthread_mutex_unlock(&l->mutex);
    memcpy(l->watched, seen, count * sizeof *seen);
    l->watched_count = count;
    if (expired)
        job_request(n, JOB_SWEEP);
}

size_t lease_expired_nodes(node *n, watched_lease out[WATCHED_NODES]) {
    lease *l = &n->lease;
    pthread_mutex_lock(&l->mutex);
    size_t count = l->expired_count;
    memcpy(out, l->expired, count * sizeof *out);
    l->expired_count = 0;
    pthread_mutex_unlock(&l->mutex);
    return count;
}

// This node's lease

// The first columns of the statements that make or renew the lease.
#define SQL_RENEWED " RETURNING renewals, pg_postmaster_start_time()"
enum { RENEWALS, SERVER_START, HAS_ORPHANS, HAS_ARRIVALS, HAS_QUESTIONS, IS_FIRST_NODE };

static void note_renewal(node *n, const PGresult *row, int64_t sent) {
    lease *l = &n->lease;
    int64_t now = boot_clock(), server_start = sql_get_integer(row, 0, SERVER_START);
    bool new_server = server_start != l->server_start;
    if (l->renewed_at && (new_server || !l->connected || now - l->renewed_at >= STALL)) {
        l->judges_from = now + GRACE;
        l->watched_count = 0;
    }
    l->server_start = server_start;
    if (l->renewed_at && new_server) {
        log_info("the database has restarted or failed over: comparing this node's worlds with it");
        n->out_of_step = n->adopt_all = true;
    }
    l->renewals = sql_get_integer(row, 0, RENEWALS);
    l->renewed_at = now;
    l->valid_until = sent + TRUSTED_SPAN;
    l->connected = true;
}

static bool enrol(node *n) {
    lease *l = &n->lease;
    // The count goes on from where it was, so that a node which saw the old row cannot take the new one for expired.
    sql_statement s = {.text = "INSERT INTO collided_nodes (id, address, term, renewals) VALUES ($1, $2, $3, $4)"
                               " ON CONFLICT (id) DO UPDATE SET term = $3, renewals = $4, renewed = now()" SQL_RENEWED,
                       {sql_integer(n->id), sql_text(n->address), sql_integer(l->term), sql_integer(l->renewals + 2)}};
    int64_t sent = boot_clock();
    if (postgres_run(&l->database, &s, 1) != STORE_DONE)
        return false;
    note_renewal(n, s.result, sent);
    sql_clear(&s, 1);
    return true;
}

static bool start_over(node *n, const char *cause) {
    lease *l = &n->lease;
    log_warning("%s: this node joins again", cause);
    if (boot_clock() - l->running_at >= STALL || l->suspect_until - SUSPECT_SPAN > l->renewed_at)
        l->unbroken_since_term = l->term + 1;
    l->valid_until = 0;
    l->term++;
    n->out_of_step = n->adopt_all = true;
    return enrol(n);
}

static void request_due_jobs(node *n, const PGresult *row) {
    if (sql_get_integer(row, 0, HAS_ORPHANS))
        job_request(n, JOB_SWEEP);
    if (sql_get_integer(row, 0, HAS_ARRIVALS) || n->adopt_all)
        job_request(n, JOB_ADOPT);
    if (sql_get_integer(row, 0, HAS_QUESTIONS))
        job_request(n, JOB_ANSWER);
    if (sql_get_integer(row, 0, IS_FIRST_NODE) && n->lease.renewals % RENEWALS_PER_COLLECTION == 0)
        job_request(n, JOB_FREE_BLOBS);
}

// The one transaction that a node sends while nothing happens.
static bool renew(node *n) {
    lease *l = &n->lease;
    sql_statement steps[] = {
        {.text =
             "UPDATE collided_nodes SET renewals = renewals + 1, renewed = now(), short_of_memory = $3"
             " WHERE id = $1 AND term = $2" SQL_RENEWED ", EXISTS (SELECT FROM collided_worlds WHERE owner IS NULL),"
             " EXISTS (SELECT FROM collided_worlds WHERE owner = $1 AND NOT held),"
             " EXISTS (SELECT FROM collided_questions WHERE node = $1 AND answer IS NULL),"
             " NOT EXISTS (SELECT FROM collided_nodes WHERE id < $1)",
         {sql_integer(n->id), sql_integer(l->term), sql_flag(clock_now() < n->short_of_memory_until)}},
        {.text = read_watched, {sql_integer(n->id), sql_integer(WATCHED_NODES)}}};
    int64_t sent = boot_clock();
    if (postgres_run(&l->database, steps, 2) != STORE_DONE)
        return false;
    const PGresult *row = steps[0].result;
    const char *obstacle = NULL;
    if (!PQntuples(row))
        obstacle = "the cluster has removed this node, whose lease ran out, or the database has lost it";
    else if (sql_get_integer(row, 0, RENEWALS) <= l->renewals &&
             sql_get_integer(row, 0, SERVER_START) == l->server_start)
        obstacle = "the database has gone back in time without a restart, as when a dump is restored";
    if (!obstacle) {
        note_renewal(n, row, sent);
        watch_others(n, steps[1].result, sent);
        request_due_jobs(n, row);
    }
    sql_clear(steps, 2);
    return !obstacle || n->leaving || start_over(n, obstacle);
}

static bool has_questions(node *n) {
    sql_statement s = {.text = "SELECT FROM collided_questions WHERE node = $1 AND answer IS NULL LIMIT 1",
                       {sql_integer(n->id)}};
    bool any = postgres_run(&n->lease.database, &s, 1) == STORE_DONE && PQntuples(s.result);
    sql_clear(&s, 1);
    return any;
}

static void attend_to_questions(node *n, int64_t until) {
    lease *l = &n->lease;
    while (clock_now() < until && !stopped_within(l, 0)) {
        bool polling = l->database.pooled && l->database.connection;
        if (postgres_await_notice(&l->database, l->stop, polling ? clock_now() + POLL_PERIOD : until) ||
            (polling && has_questions(n)))
            job_request(n, JOB_ANSWER);
    }
}

static void *keep_renewing(void *context) {
    node *n = context;
    lease *l = &n->lease;
    while (!stopped_within(l, 0)) {
        bool was_connected = l->connected, renewed = renew(n);
        if (!renewed)
            l->connected = false;
        if (!renewed && was_connected)
            log_error("cannot renew this node's lease: %s", l->database.problem);
        if (renewed && !was_connected)
            log_info("renewed this node's lease: the database is back");
        if (renewed && n->out_of_step)
            job_request(n, JOB_RESYNC);
        if (n->cache)
            job_request(n, JOB_EXPIRE_CACHE);
        n->service->cut_off = boot_clock() >= l->valid_until;
        attend_to_questions(n, clock_now() + (renewed ? RENEWAL_PERIOD : RETRY_PERIOD));
    }
    return NULL;
}

bool lease_start(node *n, failure *why) {
    lease *l = &n->lease;
    if (!enrol(n))
        return fail(why, ERROR_STORAGE, "%s", l->database.problem);
    l->running_at = boot_clock();
    l->stop = eventfd(0, EFD_CLOEXEC);
    if (l->stop >= 0 && pthread_create(&l->stall_detector, NULL, detect_stalls, l) == 0) {
        if (pthread_create(&l->renewer, NULL, keep_renewing, n) == 0)
            return true;
        eventfd_write(l->stop, 1);
        pthread_join(l->stall_detector, NULL);
    }
    if (l->stop >= 0)
        close(l->stop);
    return fail(why, ERROR_NO_MEMORY, "cannot start a thread");
}

void lease_stop(node *n) {
    lease *l = &n->lease;
    eventfd_write(l->stop, 1);
    pthread_join(l->renewer, NULL);
    pthread_join(l->stall_detector, NULL);
    close(l->stop);
}

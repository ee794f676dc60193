#include "server/cluster/node.h"

#include "common/system/log.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define RENEWAL_PERIOD CLOCK_SECOND
#define RETRY_PERIOD (250 * CLOCK_MILLISECOND)
// Counted from before a renewal is sent. The margin is for clocks that run at different rates.
#define TRUSTED_SPAN (LEASE_SECONDS * CLOCK_SECOND - 500 * CLOCK_MILLISECOND)
// After an outage every lease has run out. A node judges others only after longer than they take to give up on a try
// and make the next, with a silent standby in the URL too. One that has just started has seen no outage.
#define GRACE (6 * CLOCK_SECOND)
#define FIRST_GRACE (3 * CLOCK_SECOND)
// How long a node that was stopped waits to learn whether it has been removed.
#define DAZE (3 * CLOCK_SECOND)
// A longer gap in one of this file's loops means that the process was not running.
#define STALL (2500 * CLOCK_MILLISECOND)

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
    bool valid = now < l->valid_until || (!entry->info.durable && now - l->awake_at < STALL && now >= l->dazed_until);
    return valid && journal_of(entry)->term == l->term; // In this order: a new term begins before its first lease.
}

bool lease_may_judge(node *n) {
    lease *l = &n->lease;
    int64_t renewed_at = l->renewed_at;
    return l->connected && boot_clock() - renewed_at < STALL && renewed_at >= l->judges_from;
}

static bool stopped_within(const lease *l, int milliseconds) {
    return poll(&(struct pollfd){.fd = l->stop, .events = POLLIN}, 1, milliseconds) > 0;
}

static void *keep_watch(void *context) {
    lease *l = context;
    while (!stopped_within(l, 250)) {
        int64_t now = boot_clock();
        if (now - l->awake_at >= STALL)
            l->dazed_until = now + DAZE;
        l->awake_at = now;
    }
    return NULL;
}

static void note_renewal(lease *l, int64_t sent) {
    int64_t now = boot_clock();
    if (!l->connected || now - l->renewed_at >= STALL)
        l->judges_from = now + (l->renewed_at ? GRACE : FIRST_GRACE);
    l->renewed_at = now;
    l->valid_until = sent + TRUSTED_SPAN;
    l->connected = true;
}

static bool enrol(node *n) {
    sql_statement s = {.text = "INSERT INTO collided_nodes VALUES ($1, $2, now() + " SQL_SECONDS(
                           LEASE_SECONDS) ")"
                                          " ON CONFLICT (id) DO UPDATE SET expires = excluded.expires",
                       {sql_integer(n->id), sql_text(n->address)}};
    int64_t sent = boot_clock();
    if (postgres_run(&n->lease.database, &s, 1) != STORE_DONE)
        return false;
    sql_clear(&s, 1);
    note_renewal(&n->lease, sent);
    return true;
}

static bool start_over(node *n) {
    log_warning("this node's lease ran out and the cluster removed it: it lets go of its worlds and joins again");
    n->lease.valid_until = 0;
    n->lease.term++;
    n->unsettled = true;
    return enrol(n);
}

// The one statement that a node sends while nothing happens. It also tells which chores are due.
static bool renew(node *n) {
    lease *l = &n->lease;
    sql_statement s = {.text = "UPDATE collided_nodes SET expires = now() + " SQL_SECONDS(
                           LEASE_SECONDS) " WHERE id = $1 RETURNING"
                                          " EXISTS (SELECT FROM collided_nodes WHERE expires < now() AND id <> $1),"
                                          " EXISTS (SELECT FROM collided_worlds WHERE owner IS NULL),"
                                          " EXISTS (SELECT FROM collided_worlds WHERE owner = $1 AND NOT held),"
                                          " EXISTS (SELECT FROM collided_questions WHERE node = $1)",
                       {sql_integer(n->id)}};
    int64_t sent = boot_clock();
    if (postgres_run(&l->database, &s, 1) != STORE_DONE)
        return false;
    bool listed = PQntuples(s.result) > 0;
    if (listed) {
        note_renewal(l, sent);
        if ((sql_get_integer(s.result, 0, 0) && lease_may_judge(n)) || sql_get_integer(s.result, 0, 1))
            chore_request(n, CHORE_SWEEP);
        if (sql_get_integer(s.result, 0, 2))
            chore_request(n, CHORE_ADOPT);
        if (sql_get_integer(s.result, 0, 3))
            chore_request(n, CHORE_ANSWER);
    }
    sql_clear(&s, 1);
    return listed || n->leaving || start_over(n);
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
        if (renewed && n->unsettled)
            chore_request(n, CHORE_SETTLE);
        n->service->cut_off = boot_clock() >= l->valid_until;
        int64_t next = clock_now() + (renewed ? RENEWAL_PERIOD : RETRY_PERIOD);
        while (postgres_await_notice(&l->database, l->stop, next) && clock_now() < next)
            chore_request(n, CHORE_ANSWER);
    }
    return NULL;
}

bool lease_start(node *n, failure *why) {
    lease *l = &n->lease;
    if (!enrol(n))
        return fail(why, ERROR_STORAGE, "%s", l->database.problem);
    l->awake_at = boot_clock();
    l->stop = eventfd(0, EFD_CLOEXEC);
    if (l->stop >= 0 && pthread_create(&l->watchman, NULL, keep_watch, l) == 0) {
        if (pthread_create(&l->renewer, NULL, keep_renewing, n) == 0)
            return true;
        eventfd_write(l->stop, 1);
        pthread_join(l->watchman, NULL);
    }
    if (l->stop >= 0)
        close(l->stop);
    return fail(why, ERROR_NO_MEMORY, "cannot start a thread");
}

void lease_stop(node *n) {
    lease *l = &n->lease;
    eventfd_write(l->stop, 1);
    pthread_join(l->renewer, NULL);
    pthread_join(l->watchman, NULL);
    close(l->stop);
}

#include "server/storage/store.h"

#include "common/system/condition.h"
#include "engine/base/memory.h"

#include <pthread.h>
#include <stdio.h>

// A record's blobs on their way to the database.
typedef struct upload {
    blob_sink sink;
    store *store;
    store_write *write; // Of the record. It gets the outcome if a step fails.
    uint64_t number;
    struct upload *earlier;
} upload;

struct store {
    store_backend *backend;
    store_observer *observe;
    void *context;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t submitted, finished;
    store_write *queue, **queue_end;
    upload *uploads; // Those under way, from the latest.
    uint64_t upload_count;
    store_tidier *tidy;
    bool untidy, tidying; // The backend may have something to delete; it is doing so.
    bool stopping;
};

void store_set_outcome(store_write *group, store_outcome outcome, const char *problem) {
    for (store_write *w = group; w; w = w->next) {
        w->outcome = outcome;
        snprintf(w->problem, sizeof w->problem, "%s", problem);
    }
}

static void commit(store *s, store_write *group) {
    int64_t start = clock_now();
    s->backend->commit(s->backend, group);
    s->observe(s->context, group, clock_now() - start);
}

// Under the mutex.
static void ask_to_tidy(store *s) {
    s->untidy = s->tidy != NULL;
    pthread_cond_signal(&s->submitted);
}

// Under the mutex, which it lets go of meanwhile.
static void tidy_a_step(store *s) {
    uint64_t oldest = s->upload_count + 1;
    for (const upload *u = s->uploads; u; u = u->earlier)
        oldest = u->number;
    s->untidy = false;
    s->tidying = true;
    pthread_mutex_unlock(&s->mutex);
    bool more = s->tidy(s->backend, oldest);
    pthread_mutex_lock(&s->mutex);
    s->untidy |= more;
    s->tidying = false;
    pthread_cond_broadcast(&s->finished);
}

// The disk may be full of what is waiting to be deleted. False if nothing was.
static bool tidy_fully(store *s) {
    pthread_mutex_lock(&s->mutex);
    bool was_untidy = s->untidy;
    while (s->untidy)
        tidy_a_step(s);
    pthread_mutex_unlock(&s->mutex);
    return was_untidy;
}

static void commit_group(store *s, store_write *group) {
    commit(s, group);
    if (group->outcome != STORE_FAILED || !(tidy_fully(s) || group->next))
        return;
    for (store_write *w = group, *next; w; w = next) {
        next = w->next;
        w->next = NULL;
        commit(s, w);
        w->next = next;
    }
}

// Under the mutex, which it lets go of meanwhile.
static void commit_queue(store *s) {
    store_write *group = s->queue;
    s->queue = NULL;
    s->queue_end = &s->queue;
    pthread_mutex_unlock(&s->mutex);
    commit_group(s, group);
    pthread_mutex_lock(&s->mutex);
    for (store_write *w = group; w; w = w->next) {
        if (w->action == STORE_CREATE || w->action == STORE_COMPACT || w->action == STORE_DROP)
            ask_to_tidy(s);
        w->finished = true;
    }
    pthread_cond_broadcast(&s->finished);
}

static void *write_groups(void *context) {
    store *s = context;
    pthread_mutex_lock(&s->mutex);
    while (s->queue || s->untidy || !s->stopping) {
        if (!s->queue && !s->untidy)
            pthread_cond_wait(&s->submitted, &s->mutex);
        if (s->queue)
            commit_queue(s);
        if (s->untidy)
            tidy_a_step(s);
    }
    pthread_mutex_unlock(&s->mutex);
    return NULL;
}

static void destroy(store *s) {
    s->backend->close(s->backend);
    pthread_cond_destroy(&s->finished);
    pthread_cond_destroy(&s->submitted);
    pthread_mutex_destroy(&s->mutex);
    memory_free(s);
}

store *store_start(store_backend *backend, store_observer *observe, void *context) {
    store *s = memory_zeroed(1, sizeof *s);
    if (!s) {
        backend->close(backend);
        return NULL;
    }
    s->backend = backend;
    s->observe = observe;
    s->context = context;
    s->queue_end = &s->queue;
    pthread_mutex_init(&s->mutex, NULL);
    pthread_cond_init(&s->submitted, NULL);
    condition_init(&s->finished);
    if (pthread_create(&s->thread, NULL, write_groups, s) == 0)
        return s;
    destroy(s);
    return NULL;
}

void store_keep_tidy(store *s, store_tidier *tidy) {
    pthread_mutex_lock(&s->mutex);
    s->tidy = tidy;
    ask_to_tidy(s); // The last run may have ended in a crash.
    pthread_mutex_unlock(&s->mutex);
}

void store_stop(store *s) {
    pthread_mutex_lock(&s->mutex);
    s->stopping = true;
    pthread_cond_signal(&s->submitted);
    pthread_mutex_unlock(&s->mutex);
    pthread_join(s->thread, NULL);
    destroy(s);
}

void store_submit(store *s, store_write *write) {
    write->finished = false;
    write->next = NULL;
    pthread_mutex_lock(&s->mutex);
    *s->queue_end = write;
    s->queue_end = &write->next;
    pthread_cond_signal(&s->submitted);
    pthread_mutex_unlock(&s->mutex);
}

bool store_wait(store *s, const store_write *write, int64_t deadline) {
    pthread_mutex_lock(&s->mutex);
    while (!write->finished && condition_wait_until(&s->finished, &s->mutex, deadline))
        continue;
    bool finished = write->finished;
    pthread_mutex_unlock(&s->mutex);
    return finished;
}

store_outcome store_run(store *s, store_write *write) {
    store_submit(s, write);
    store_wait(s, write, CLOCK_NEVER);
    return write->outcome;
}

static bool run_step(upload *u, store_write step) {
    step.upload = u->number;
    if (store_run(u->store, &step) == STORE_DONE)
        return true;
    // Whatever became of the blobs, the record was not sent.
    u->write->outcome = step.outcome == STORE_UNKNOWN ? STORE_UNREACHABLE : step.outcome;
    memcpy(u->write->problem, step.problem, sizeof step.problem);
    return false;
}

static bool find_blobs(blob_sink *sink, const blob *blobs, size_t count, bool *found) {
    return run_step((upload *)sink,
                    (store_write){.action = STORE_FIND_BLOBS, .blobs = blobs, .blob_count = count, .found = found});
}

static bool put_blobs(blob_sink *sink, const blob *blobs, size_t count) {
    return run_step((upload *)sink, (store_write){.action = STORE_PUT_BLOBS, .blobs = blobs, .blob_count = count});
}

static void begin_upload(store *s, upload *u, store_write *write) {
    pthread_mutex_lock(&s->mutex);
    *u = (upload){{find_blobs, put_blobs}, s, write, ++s->upload_count, s->uploads};
    s->uploads = u;
    pthread_mutex_unlock(&s->mutex);
}

static void end_upload(store *s, const upload *u) {
    pthread_mutex_lock(&s->mutex);
    upload **link = &s->uploads;
    while (*link != u)
        link = &(*link)->earlier;
    *link = u->earlier;
    ask_to_tidy(s);
    pthread_mutex_unlock(&s->mutex);
}

store_outcome store_save(store *s, store_write *write) {
    if (store_run(s, write) != STORE_INCOMPLETE)
        return write->outcome;
    upload u;
    begin_upload(s, &u, write);
    upload_status status = record_upload(&write->record, &u.sink);
    if (status == UPLOAD_DONE)
        store_run(s, write);
    else if (status == UPLOAD_NO_MEMORY)
        write->outcome = STORE_NO_MEMORY;
    end_upload(s, &u);
    return write->outcome;
}

void store_wait_until_tidy(store *s, int64_t deadline) {
    pthread_mutex_lock(&s->mutex);
    while ((s->untidy || s->tidying) && condition_wait_until(&s->finished, &s->mutex, deadline))
        continue;
    pthread_mutex_unlock(&s->mutex);
}

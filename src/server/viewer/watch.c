#include "server/viewer/watch.h"

#include <sys/random.h>

#include "common/system/clock.h"
#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "server/service/worlds.h"

// MOST_DELAYS: how many intervals running a watch waits for a gap between batches, before it works regardless.
enum { MOST_WATCHES = 16, MOST_DELAYS = 10, MOST_STALE_SHAPE_BYTES = 64 << 20 };

// How long a watch outlasts its last request, and how often its thread looks for samples.
#define LINGER (3 * CLOCK_SECOND)
#define LINGER_A_MEGABYTE (2 * CLOCK_SECOND)
#define INTERVAL (2 * CLOCK_MILLISECOND)

struct watches {
    service *service;
    pool *threads;
    pthread_mutex_t mutex;
    watch *first;
    size_t count;
    bool stopping;
};

watches *watches_create(service *s) {
    watches *all = memory_zeroed(1, sizeof *all);
    pool *threads = all ? pool_create("watch", MOST_WATCHES) : NULL;
    if (!threads) {
        memory_free(all);
        return NULL;
    }
    all->service = s;
    all->threads = threads;
    pthread_mutex_init(&all->mutex, NULL);
    return all;
}

void watches_destroy(watches *all) {
    if (!all)
        return;
    pthread_mutex_lock(&all->mutex);
    all->stopping = true;
    pthread_mutex_unlock(&all->mutex);
    pool_drain(all->threads);
    pool_destroy(all->threads);
    pthread_mutex_destroy(&all->mutex);
    memory_free(all);
}

static bool update_mirror(watch *w) {
    w->out_of_memory = w->out_of_memory || !mirror_update(&w->mirror);
    if (w->mirror.stamp == 1)
        w->first_shape_bytes = w->shapes.bytes;
    // Nothing is ever taken out of the mirror or the catalog, so where bodies come and go, a watch wears out.
    if (w->out_of_memory || mirror_is_worn(&w->mirror) ||
        w->shapes.bytes > 2 * w->first_shape_bytes + MOST_STALE_SHAPE_BYTES)
        atomic_store(&w->worn_out, true);
    return !w->out_of_memory;
}

static void explain_samples(watch *w) {
    size_t count;
    sample *samples = sampler_take(&w->sampler, &count);
    // An explanation asks the mirror which bodies move, and which have no layers.
    if (count && mirror_is_slightly_behind(&w->mirror))
        update_mirror(w);
    for (sample *s = samples; s < samples + count; s++) {
        explanation found;
        buffer *kept = &w->queries[w->query_count % KEPT_QUERIES];
        int64_t start = clock_now();
        explain(&w->explainer, s, &found);
        buffer_clear(kept);
        sample_write(s, &found, w->shapes.dim, kept);
        w->query_count++;
        sampler_charge(&w->sampler, s, clock_now() - start);
        shape_release(s->hull);
    }
    sampler_pace(&w->sampler, clock_now());
}

bool watch_update(watch *w) {
    explain_samples(w);
    return update_mirror(w);
}

// Puts the watch's observer on its world, in the place of a worn_out watch's; or takes it off, if it is still there.
static void attach_observer(watch *w, bool on) {
    world_entry *entry = w->explainer.entry;
    lock_take(&entry->lock, LOCK_TO_WRITE);
    if (on)
        w->sampler.written_after = latest_tick(entry->world);
    if (on || entry->observer == &w->sampler.observer)
        entry->observer = on ? &w->sampler.observer : NULL;
    lock_release(&entry->lock);
}

// Takes it off the list if its time is up.
static bool retire(watch *w) {
    watches *all = w->owner;
    pthread_mutex_lock(&all->mutex);
    bool over = !w->users && (all->stopping || atomic_load(&w->worn_out) || clock_now() > w->expiry);
    if (over) {
        watch **link = &all->first;
        while (*link != w)
            link = &(*link)->next;
        *link = w->next;
        all->count--;
    }
    pthread_mutex_unlock(&all->mutex);
    return over;
}

static void run(task *t) {
    watch *w = (watch *)t;
    uint64_t rows = 0;
    for (int delays_left = MOST_DELAYS; !retire(w);) {
        nanosleep(&(struct timespec){.tv_nsec = INTERVAL}, NULL);
        // It works in the gap between two ticks if there is one, so as not to vie with a batch for the lock or a core.
        uint64_t before = rows;
        rows = sampler_rows(&w->sampler);
        if (rows != before && --delays_left)
            continue;
        delays_left = MOST_DELAYS;
        pthread_mutex_lock(&w->mutex);
        explain_samples(w);
        pthread_mutex_unlock(&w->mutex);
    }
    attach_observer(w, false);
    for (size_t i = 0; i < KEPT_QUERIES; i++)
        buffer_free(&w->queries[i]);
    sampler_free(&w->sampler);
    mirror_free(&w->mirror);
    catalog_free(&w->shapes);
    query_scratch_destroy(w->explainer.scratch);
    entry_release(w->explainer.entry);
    pthread_mutex_destroy(&w->mutex);
    memory_free(w);
}

// Under the owner's mutex.
static watch *create(watches *all, world_entry *entry, failure *why) {
    if (all->count == MOST_WATCHES) {
        fail(why, ERROR_UNAVAILABLE, "%d worlds are being watched already", MOST_WATCHES);
        return NULL;
    }
    watch *w = memory_zeroed(1, sizeof *w);
    query_scratch *scratch = w ? query_scratch_create() : NULL;
    if (!scratch) {
        memory_free(w);
        fail_no_memory(why);
        return NULL;
    }
    uint64_t seed;
    if (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        seed = (uint64_t)clock_now();
    w->task.run = run;
    w->owner = all;
    w->session = (mix64((uint64_t)clock_now()) >> 12) + 1;
    w->shapes = (catalog){.dim = entry->info.dim, .label_keys.seed = seed};
    w->explainer = (explainer){entry_retain(entry), &w->mirror, &w->shapes, scratch};
    w->mirror = (mirror){entry, &w->sampler, &w->shapes, .places.seed = seed};
    sampler_init(&w->sampler, &entry->info.revision);
    pthread_mutex_init(&w->mutex, NULL);
    w->next = all->first;
    all->first = w;
    all->count++;
    pool_post(all->threads, &w->task);
    return w;
}

// A node of a cluster shows only the worlds that it may answer for, and tells where the others are.
static world_entry *find_world(service *s, text name, failure *why) {
    placement *p = s->placement;
    world_entry *entry = registry_find(s->worlds, name);
    if (!entry && p) {
        if (!p->locate(p, name, why))
            return NULL;
        entry = registry_find(s->worlds, name);
    }
    if (!entry)
        fail_no_world(why, "world", name);
    else if (placement_admits(p, entry, false, why))
        return entry;
    entry_release(entry);
    return NULL;
}

watch *watch_open(watches *all, text name, failure *why) {
    world_entry *entry = find_world(all->service, name, why);
    if (!entry)
        return NULL;
    pthread_mutex_lock(&all->mutex);
    watch *w = all->first;
    while (w && (w->explainer.entry != entry || atomic_load(&w->worn_out)))
        w = w->next;
    w = w ? w : create(all, entry, why);
    if (w)
        w->users++;
    pthread_mutex_unlock(&all->mutex);
    entry_release(entry);
    if (!w)
        return NULL;
    pthread_mutex_lock(&w->mutex);
    if (!w->mirror.stamp)
        attach_observer(w, true);
    return w;
}

void watch_close(watch *w, size_t answer_bytes) {
    watches *all = w->owner;
    pthread_mutex_unlock(&w->mutex);
    pthread_mutex_lock(&all->mutex);
    w->users--;
    int64_t expiry = clock_now() + LINGER + (int64_t)(answer_bytes >> 20) * LINGER_A_MEGABYTE;
    w->expiry = expiry > w->expiry ? expiry : w->expiry;
    pthread_mutex_unlock(&all->mutex);
}

size_t watches_count(watches *all) {
    pthread_mutex_lock(&all->mutex);
    size_t count = all->count;
    pthread_mutex_unlock(&all->mutex);
    return count;
}

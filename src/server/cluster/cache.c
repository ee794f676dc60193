#include "server/cluster/cache.h"

#include "engine/base/memory.h"
#include "server/cluster/records.h"

// Longer than a handover takes to follow its preloading, and short, since the world may have been dropped.
#define LIFETIME (10 * CLOCK_SECOND)

typedef struct cached_world {
    struct cached_world *next;
    world_entry *entry;
} cached_world;

// Forgets the world of that name, and all that were last used before a time.
static void forget(node *n, text name, int64_t before) {
    cached_world *kept = NULL, *forgotten = NULL;
    pthread_mutex_lock(&n->mutex);
    for (cached_world *c = n->cache, *next; c; c = next) {
        cached_world **list =
            text_equal(entry_name(c->entry), name) || c->entry->last_used < before ? &forgotten : &kept;
        next = c->next;
        c->next = *list;
        *list = c;
    }
    n->cache = kept;
    pthread_mutex_unlock(&n->mutex);
    for (cached_world *next; forgotten; forgotten = next) {
        next = forgotten->next;
        entry_release(forgotten->entry);
        memory_free(forgotten);
    }
}

void cache_forget(node *n, text name) {
    forget(n, name, INT64_MIN);
}

void cache_expire(node *n) {
    forget(n, text_of(""), clock_now() - LIFETIME);
}

void cache_clear(node *n) {
    forget(n, text_of(""), INT64_MAX);
}

// A claim is void once the world has changed hands, after which it may have gone back to an earlier revision.
static world_entry *find(node *n, int64_t claim, uint64_t revision) {
    world_entry *found = NULL;
    pthread_mutex_lock(&n->mutex);
    for (cached_world *c = n->cache; c && !found; c = c->next)
        if (journal_of(c->entry)->claim == claim && c->entry->info.revision == revision)
            found = entry_retain(c->entry);
    pthread_mutex_unlock(&n->mutex);
    if (found)
        found->last_used = clock_now();
    return found;
}

world_entry *cache_load(node *n, const directory_row *row, uint64_t revision, failure *why) {
    world_entry *entry = find(n, row->claim, revision);
    if (entry || !(entry = records_load(n, info_name(&row->info), row->claim, why)))
        return entry;
    cache_forget(n, entry_name(entry));
    cached_world *c = memory_alloc(sizeof *c);
    if (c) {
        pthread_mutex_lock(&n->mutex);
        *c = (cached_world){n->cache, entry_retain(entry)};
        n->cache = c;
        pthread_mutex_unlock(&n->mutex);
    }
    return entry;
}

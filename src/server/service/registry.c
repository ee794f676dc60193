#include "server/service/registry.h"

#include "common/system/clock.h"
#include "engine/base/memory.h"

world_entry *entry_create(world *w, const world_info *info) {
    world_entry *entry = memory_zeroed(1, sizeof *entry);
    if (!entry) {
        world_destroy(w);
        return NULL;
    }
    const world_settings *settings = world_settings_of(w);
    entry->world = w;
    entry->info = *info;
    entry->info.dim = settings->dim;
    entry->info.tolerance = settings->tolerance;
    entry->info.history = settings->history;
    entry->last_used = clock_now();
    entry->references = 1;
    lock_init(&entry->turn);
    lock_init(&entry->lock);
    pthread_mutex_init(&entry->info_mutex, NULL);
    entry_publish(entry, info->revision);
    return entry;
}

world_entry *entry_retain(world_entry *entry) {
    atomic_fetch_add_explicit(&entry->references, 1, memory_order_relaxed);
    return entry;
}

void entry_release(world_entry *entry) {
    if (!entry || atomic_fetch_sub(&entry->references, 1) > 1)
        return;
    if (entry->destroy_persistence_state)
        entry->destroy_persistence_state(entry->persistence_state);
    world_destroy(entry->world);
    lock_destroy(&entry->turn);
    lock_destroy(&entry->lock);
    pthread_mutex_destroy(&entry->info_mutex);
    memory_free(entry);
}

bool entry_release_unless_last(world_entry *entry) {
    size_t references = atomic_load_explicit(&entry->references, memory_order_relaxed);
    while (references > 1)
        if (atomic_compare_exchange_weak(&entry->references, &references, references - 1))
            return true;
    return false;
}

world_info entry_info(world_entry *entry) {
    pthread_mutex_lock(&entry->info_mutex);
    world_info info = entry->info;
    pthread_mutex_unlock(&entry->info_mutex);
    return info;
}

void entry_publish(world_entry *entry, uint64_t revision) {
    pthread_mutex_lock(&entry->info_mutex);
    entry->info.revision = revision;
    entry->info.bodies = world_body_count(entry->world);
    entry->info.has_tick = world_latest_tick(entry->world, &entry->info.tick);
    pthread_mutex_unlock(&entry->info_mutex);
}

struct registry {
    pthread_rwlock_t table_lock;
    world_entry **entries;            // By name.
    size_t count, capacity, promised; // `promised` places are set aside for locked names.

    _Atomic int64_t next_expiry; // No ttl runs out before this.

    pthread_mutex_t names_mutex;
    pthread_cond_t name_unlocked;
    name_lock *locked_names;
};

registry *registry_create(void) {
    registry *r = memory_alloc(sizeof *r);
    if (r)
        *r = (registry){.table_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
                        .names_mutex = PTHREAD_MUTEX_INITIALIZER,
                        .name_unlocked = PTHREAD_COND_INITIALIZER};
    return r;
}

void registry_destroy(registry *r) {
    if (!r)
        return;
    for (size_t i = 0; i < r->count; i++)
        entry_release(r->entries[i]);
    memory_free(r->entries);
    memory_free(r);
}

// Whether the name is there; `place` is where it is or would go.
static bool locate(const registry *r, text name, size_t *place) {
    size_t low = 0, high = r->count;
    while (low < high) {
        *place = low + (high - low) / 2;
        int order = text_compare(entry_name(r->entries[*place]), name);
        if (!order)
            return true;
        if (order < 0)
            low = *place + 1;
        else
            high = *place;
    }
    *place = low;
    return false;
}

world_entry *registry_find(registry *r, text name) {
    size_t place;
    pthread_rwlock_rdlock(&r->table_lock);
    world_entry *entry = locate(r, name, &place) ? entry_retain(r->entries[place]) : NULL;
    pthread_rwlock_unlock(&r->table_lock);
    return entry;
}

void registry_visit(registry *r, text after, bool (*visit)(void *context, world_entry *entry), void *context) {
    size_t place;
    pthread_rwlock_rdlock(&r->table_lock);
    if (locate(r, after, &place))
        place++;
    while (place < r->count && visit(context, r->entries[place]))
        place++;
    pthread_rwlock_unlock(&r->table_lock);
}

static bool take_first(void *found, world_entry *entry) {
    *(world_entry **)found = entry_retain(entry);
    return false;
}

world_entry *registry_after(registry *r, text name) {
    world_entry *found = NULL;
    registry_visit(r, name, take_first, &found);
    return found;
}

world_entry *registry_lock(registry *r, text name, lock_mode mode) {
    world_entry *entry;
    while ((entry = registry_find(r, name))) {
        lock_take(&entry->lock, mode);
        if (!entry->gone)
            break;
        lock_release(&entry->lock);
        entry_release(entry);
    }
    return entry;
}

size_t registry_count(registry *r) {
    pthread_rwlock_rdlock(&r->table_lock);
    size_t count = r->count;
    pthread_rwlock_unlock(&r->table_lock);
    return count;
}

bool registry_expiry_due(registry *r) {
    if (clock_now() < r->next_expiry)
        return false;
    r->next_expiry = INT64_MAX;
    return true;
}

void registry_expect_expiry(registry *r, const world_entry *entry) {
    int64_t due = entry->last_used + clock_span(entry->info.ttl), next = r->next_expiry;
    while (entry->info.ttl > 0 && due < next && !atomic_compare_exchange_weak(&r->next_expiry, &next, due))
        continue;
}

static bool is_locked(const registry *r, text name) {
    for (const name_lock *lock = r->locked_names; lock; lock = lock->next)
        if (text_equal(lock->name, name))
            return true;
    return false;
}

void registry_lock_name(registry *r, name_lock *lock, text name) {
    pthread_mutex_lock(&r->names_mutex);
    while (is_locked(r, name))
        pthread_cond_wait(&r->name_unlocked, &r->names_mutex);
    *lock = (name_lock){.next = r->locked_names, .name = name};
    r->locked_names = lock;
    pthread_mutex_unlock(&r->names_mutex);
}

void registry_unlock_name(registry *r, name_lock *lock) {
    if (lock->has_room) {
        pthread_rwlock_wrlock(&r->table_lock);
        r->promised--;
        pthread_rwlock_unlock(&r->table_lock);
    }
    pthread_mutex_lock(&r->names_mutex);
    name_lock **link = &r->locked_names;
    while (*link != lock)
        link = &(*link)->next;
    *link = lock->next;
    pthread_cond_broadcast(&r->name_unlocked);
    pthread_mutex_unlock(&r->names_mutex);
}

bool registry_make_room(registry *r, name_lock *lock, size_t max_worlds, failure *why) {
    pthread_rwlock_wrlock(&r->table_lock);
    size_t taken = r->count + r->promised;
    lock->has_room = taken < max_worlds && memory_reserve(&r->entries, &r->capacity, taken + 1, sizeof *r->entries);
    r->promised += lock->has_room;
    pthread_rwlock_unlock(&r->table_lock);
    if (taken >= max_worlds)
        return fail(why, ERROR_TOO_LARGE, "world: the server already holds its limit of %zu worlds", max_worlds);
    return lock->has_room || fail_no_memory(why);
}

void registry_install(registry *r, name_lock *lock, world_entry *entry) {
    size_t place;
    world_entry *replaced = NULL;
    pthread_rwlock_wrlock(&r->table_lock);
    if (locate(r, entry_name(entry), &place)) {
        replaced = r->entries[place];
        replaced->gone = true;
    } else {
        memmove(r->entries + place + 1, r->entries + place, (r->count++ - place) * sizeof *r->entries);
        r->promised--;
        lock->has_room = false;
    }
    r->entries[place] = entry_retain(entry);
    pthread_rwlock_unlock(&r->table_lock);
    registry_expect_expiry(r, entry);
    entry_release(replaced);
}

void registry_remove(registry *r, world_entry *entry) {
    size_t place;
    pthread_rwlock_wrlock(&r->table_lock);
    locate(r, entry_name(entry), &place);
    memmove(r->entries + place, r->entries + place + 1, (--r->count - place) * sizeof *r->entries);
    entry->gone = true;
    pthread_rwlock_unlock(&r->table_lock);
    entry_release(entry);
}

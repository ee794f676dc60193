// The named worlds. Every function may be called from any thread.
#pragma once

#include <stdatomic.h>

#include "engine/base/error.h"
#include "engine/base/text.h"
#include "engine/batch/observer.h"
#include "engine/wire/methods.h"
#include "engine/world/world.h"
#include "server/service/lock.h"
#include "server/service/pool.h"

// What a cluster's node knows of its right to a world.
typedef struct {
    _Atomic int64_t term;         // The node's, when it took the world on.
    _Atomic int64_t server_start; // Of the database server that last agreed with this entry.
    _Atomic uint64_t published;   // The revision that the directory shows, if the world is not durable.
    atomic_bool out_of_step;      // The database may have moved on from this entry.
    atomic_bool drop_sent;        // The database may have dropped it.
} tenure;

// One world under one name, for one epoch. Replacing a world makes a new entry.
typedef struct world_entry {
    world_lock turn; // A batch that writes to a durable world holds this for all its life, and takes it first.
    world_lock lock;
    // Under the lock.
    world *world;
    batch_observer *observer; // NULL while nobody watches.
    bool gone;                // Dropped or replaced: look the name up again.

    // The settings in it never change. Read the rest under the lock, or without waiting through entry_info.
    world_info info;
    pthread_mutex_t info_mutex;
    _Atomic int64_t last_used; // By clock_now, for the ttl.
    atomic_size_t references;
    task disposal;

    tenure tenure; // The placement's.
    // The persistence's, and destroyed with the entry.
    void *persistence_state;
    void (*destroy_persistence_state)(void *persistence_state);
} world_entry;

static inline text entry_name(const world_entry *entry) {
    return (text){entry->info.name, entry->info.name_size};
}

// An entry with one reference that owns the world. It takes the name, ttl, durable, epoch and revision from `info`,
// and the rest from the world. If memory ran out, it destroys the world and returns NULL.
world_entry *entry_create(world *w, const world_info *info);
world_entry *entry_retain(world_entry *entry);
// The last reference destroys the world, which may be slow. Ignores NULL.
void entry_release(world_entry *entry);
// The same if it is not the last reference; otherwise it does nothing and returns false.
bool entry_release_unless_last(world_entry *entry);

world_info entry_info(world_entry *entry);
// Under the write lock, after world_keep: brings `info` up to date.
void entry_publish(world_entry *entry, uint64_t revision);

typedef struct registry registry;

registry *registry_create(void);
void registry_destroy(registry *r);

// With a reference for the caller; NULL if there is none. Finding a world does not count as using it.
world_entry *registry_find(registry *r, text name);
// The same for the first world after `name`, in byte order. An empty name gives the first of all.
world_entry *registry_after(registry *r, text name);
// Finds a world and blocks until it holds its lock. Give back both the lock and the reference.
world_entry *registry_lock(registry *r, text name, lock_mode mode);
size_t registry_count(registry *r);
// Calls `visit` for each world in order, until it returns false. It must be quick, and leave the registry alone.
void registry_visit(registry *r, text after, bool (*visit)(void *context, world_entry *entry), void *context);

// Whether a ttl may have run out. If so, the caller looks at every world and calls registry_expect_expiry for each.
bool registry_expiry_due(registry *r);
void registry_expect_expiry(registry *r, const world_entry *entry);

// Whoever creates, replaces or drops a world first locks its name, and blocks while another has it.
typedef struct name_lock {
    struct name_lock *next;
    text name;
    bool has_room;
} name_lock;

void registry_lock_name(registry *r, name_lock *lock, text name);
void registry_unlock_name(registry *r, name_lock *lock);
// Sets room aside for one more world under a locked name, so that installing it cannot fail.
bool registry_make_room(registry *r, name_lock *lock, size_t max_worlds, failure *why);
// Takes its own reference. A world that had the name is gone afterwards: the caller holds that one's write lock and a
// reference to it. If none had it, the caller has made room.
void registry_install(registry *r, name_lock *lock, world_entry *entry);
// The caller holds the name's lock, the entry's write lock and a reference.
void registry_remove(registry *r, world_entry *entry);

// The stored form of a world: a snapshot, then one record of changes for each later revision.
//
// Records hold states, not requests, so reading them back does not depend on how a `move` would turn out today.
// Numbers keep their bits. Committed ticks are not stored, but the latest tick's number is. See record_format.h.
#pragma once

#include "engine/world/world.h"

// What a world has beside its bodies and shapes.
typedef struct {
    world_settings settings; // `simd` and `seed` are not stored.
    bool durable;
    double ttl;
    uint32_t epoch;
    uint64_t revision;
    uint64_t bodies;
    bool has_tick;
    int64_t tick;
} world_head;

typedef struct {
    uint8_t *data; // For memory_free.
    size_t size;
    world_head head;
    size_t removals; // How many bodies it removes.
} stored_record;

// Both return false if memory ran out.
bool record_snapshot(const world *w, const world_head *head, stored_record *out);
// The open transaction of `w`. `head` is as it will be once that is kept.
bool record_changes(const world *w, const world_head *head, stored_record *out);

typedef enum { RECORD_OK, RECORD_DAMAGED, RECORD_NEWER, RECORD_NO_MEMORY } record_status;

// Builds a world from its records. Set `simd` and `seed` in head.settings, and zero the rest.
typedef struct {
    world *world;
    world_head head;
    size_t snapshot_size, changes_size;
    record_status status; // Once it is not RECORD_OK, further records are ignored.
    const char *problem;  // Goes with the status: "a record fails its checksum".
} replay;

// Takes the snapshot first, then the changes in order.
void replay_add(replay *r, const void *data, size_t size);
// Ends every replay, which must have reached `revision`. The caller owns the world; NULL if the status is not
// RECORD_OK.
world *replay_finish(replay *r, uint64_t revision);

// A copy of a watched world's bodies, each stamped with when it last changed, so that any number of viewers can each
// be sent what they lack. It reads the world a few bodies at a time, so that a batch never waits long for the lock.
#pragma once

#include "server/service/registry.h"
#include "server/viewer/sampler.h"

// Kept apart from the records, so that looking through them does not push the world out of the cache.
typedef struct {
    uint32_t changed, listed;
} body_stamps;

// What a world's header was when it was last read. NaN for a tick that it does not have.
typedef struct {
    double revision, tick, oldest;
} world_moment;

// Start with zeros, the first three members and the map's seed.
typedef struct {
    world_entry *entry;
    sampler *sampler;
    catalog *shapes;

    id_map places;        // In both arrays.
    body_record *records; // A removed body stays, as RECORD_ABSENT.
    body_stamps *stamps;
    size_t record_capacity, stamp_capacity;
    uint32_t stamp; // Rises with each update.
    world_moment moment;
    buffer ids, stale; // Working memory.
} mirror;

void mirror_free(mirror *m);
// False if memory ran out, which leaves it of no further use.
bool mirror_update(mirror *m);
// Whether it mostly remembers bodies that are long gone, or is running out of stamps.
bool mirror_is_worn(const mirror *m);

// Each writes a block of records for a viewer that has seen the stamp `seen`: those that bring it up to date, or
// those that take it to a time in the world's history.
void mirror_write_changes(const mirror *m, uint64_t seen, buffer *out);
void mirror_write_past(mirror *m, uint64_t seen, double at, buffer *out);

// A copy of a watched world's bodies as they stood between two batches. Each is stamped with when it last changed, so
// that any number of viewers can each be sent what they lack.
//
// An update reads the changed bodies a few at a time, so that a batch never waits long for the lock. It then reads
// those that batches wrote in the meantime, until one hold of the lock finds the copy whole.
#pragma once

#include "server/service/registry.h"
#include "server/viewer/sampler.h"

// Kept apart from the records, so that looking through them does not push the world out of the cache.
typedef struct {
    uint32_t changed; // The stamp of the update that last changed it.
    bool stale;       // It is in the mirror's list of that name,
    bool uncommitted; // and so here,
    bool unlayered;   // and here.
    bool moved;       // It has been seen in two places.
} body_notes;

// The state of the world that the mirror holds. NaN for a tick that the world does not have.
typedef struct {
    double revision, writes; // `writes` is the observer's count.
    double tick, oldest;     // The latest commit, and the oldest that is kept.
    bool committed;          // No body has been written since the latest commit.
    vec up;                  // As the level states it; zero if it does not.
} world_moment;

// Start with zeros, the first three members and the map's seed.
typedef struct {
    world_entry *entry;
    sampler *sampler;
    catalog *shapes;

    id_map places;        // Each body's index in both arrays.
    body_record *records; // A removed body stays, as RECORD_ABSENT.
    body_notes *notes;
    size_t record_capacity, note_capacity;
    uint32_t stamp; // Rises with each update.
    world_moment moment;
    bool saw_owner; // Some body has had one.

    buffer surfaces;      // The ids of the meshes and heightfields, ascending.
    bool surfaces_stale;  // One has come or gone since they were listed.
    buffer unlayered;     // The ids of the bodies that have been seen with `layers: 0`, which no query can find.
    buffer uncommitted;   // The places of the bodies that may differ from the latest commit.
    double compared_tick; // The commit that those were last compared with.
    buffer ids, stale;    // Working memory: the ids that were written, and their places.
} mirror;

void mirror_free(mirror *m);
// False if memory ran out, which leaves it of no further use.
bool mirror_update(mirror *m);
// Whether some bodies have been written since the last update, and so few that another would take next to no time.
bool mirror_is_slightly_behind(const mirror *m);
// Whether it mostly remembers bodies that are long gone, or is running out of stamps.
bool mirror_is_worn(const mirror *m);
bool mirror_saw_move(const mirror *m, uint64_t id);

// Each writes a block of records. `seen` is the stamp that a viewer has got to.

// Those that bring the viewer up to date.
void mirror_write_changes(const mirror *m, uint64_t seen, buffer *out);
// Those that take the mirror's state back to the latest commit. False, with an empty block, if they are not known.
bool mirror_write_commit(mirror *m, buffer *out);
// Those that take the viewer to a time in the world's history. False if the history no longer reaches that far.
bool mirror_write_past(mirror *m, uint64_t seen, double at, buffer *out);

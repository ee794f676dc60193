// The stored form of a world: a snapshot, then one record of changes for each later revision. Both are short, and name
// blobs for what is large: a snapshot is little more than the hash of a frozen tier.
//
// Records hold states, not requests, so reading them back does not depend on how a `move` would turn out today.
// Numbers keep their bits. Committed ticks are not stored, but the latest tick's number is. See record_format.h.
#pragma once

#include "server/storage/content.h"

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
    uint8_t *data;
    size_t size;
    const blob_hash *needs; // Within `data`: the blobs that it names itself. A hash may repeat.
    size_t need_count;
    world_head head;
    size_t removals; // How many bodies it removes.

    // What record_upload makes those blobs from: an object for each of the first, with a reference, and then chunks.
    content *objects;
    size_t object_count;
    buffer chunks;
} stored_record;

// Leaves it zeroed.
void record_free(stored_record *record);

// These return false if memory ran out, and then `out` is zeroed.
// The first snapshot of a tier reads all of it, to find its hash. Later ones take constant time.
bool record_snapshot(tier *frozen, const world_head *head, stored_record *out);
// The open transaction of `w`. `head` is as it will be once that is kept.
bool record_changes(const world *w, const world_head *head, stored_record *out);
// The commits that `w` keeps, for a world that goes straight on to another server.
bool record_history(const world *w, const world_head *head, stored_record *out);

typedef enum { UPLOAD_DONE, UPLOAD_SINK_FAILED, UPLOAD_NO_MEMORY } upload_status;
// Gives the sink whatever it lacks of the blobs that the record needs, in lots of about two chunks. It asks from the
// top down, so a level that is there costs one `find`, and is not encoded.
upload_status record_upload(const stored_record *record, blob_sink *sink);

// A shape_builder. Where the process holds a shape with that content, it gives a reference to that one.
const shape *shape_intern(const shape *description, int dim, const stop_signal *stop);

typedef enum { RECORD_OK, RECORD_DAMAGED, RECORD_NEWER, RECORD_NO_MEMORY } record_status;

// Builds a world from its records. Set `blobs`, and `simd` and `seed` in head.settings, and zero the rest.
typedef struct {
    blob_source *blobs;
    world *world;
    world_head head;
    size_t changes_size;
    bool outdated;        // Its snapshot has an older format.
    bool history_lost;    // Its history was of another revision, or could not be read. The rest is whole.
    record_status status; // Once it is not RECORD_OK, further records are ignored.
    const char *problem;  // Goes with the status: "a record fails its checksum".
} replay;

// Takes the snapshot first, then the changes in order, and then the history if there is one.
void replay_add(replay *into, const void *data, size_t size);
// Ends every replay, which must have reached `revision`. The caller owns the world; NULL if the status is not
// RECORD_OK.
world *replay_finish(replay *r, uint64_t revision);

// Reads the items of one record, and checks each. After a failure every read gives zeros, so a run of reads needs one
// check, at its end.
#pragma once

#include "engine/base/text.h"
#include "server/storage/record.h"
#include "server/storage/record_format.h"

typedef struct {
    replay *replay; // Holds the status and the source of blobs.
    world *world;   // That the items are written to. NULL for the record of a shape.
    uint8_t version, kind;
    int dim;
    int depth; // How many blobs led to this one.
    const uint8_t *at, *end;
    buffer chunks; // The items, if they came in chunks.
    buffer shapes; // Pointers, by number, each with a reference.

    // Ids to remove, and children with their parents. These wait for the end, so that a record's bodies may come in any
    // order: a removal would take along children that have yet to leave, and a parent may have yet to come.
    buffer removals, adoptions;
} record_reader;

void replay_fail(replay *r, record_status status, const char *problem);

static inline bool reader_good(const record_reader *r) {
    return r->replay->status == RECORD_OK;
}

// Both return whether the condition holds and nothing has failed.
bool reader_expect(record_reader *r, bool condition);
bool reader_allocated(record_reader *r, bool condition);

// Whether so many values of this size are left.
bool reader_holds(record_reader *r, size_t count, size_t size);
// Unaligned. NULL after a failure.
const void *take_array(record_reader *r, size_t count, size_t size);
uint64_t take_integer(record_reader *r, size_t size);
#define TAKE(r, type) ((type)take_integer(r, sizeof(type)))
double take_number(record_reader *r);
vec take_vector(record_reader *r);
rotation take_rotation(record_reader *r);
text take_text(record_reader *r);
// Borrowed from the reader, or `storage`.
const shape *take_reference(record_reader *r, shape *storage);
// The fields of an ITEM_SET, returning the body flags, and of an ITEM_PUT. `pose` is the given pose, as `local` is.
unsigned take_placement(record_reader *r, body_spec *b);
void take_body(record_reader *r, body_view *out);
// Takes a hash, and gives the object of that kind with a reference. Neither member is set after a failure.
content take_content(record_reader *r, uint8_t kind);

// Each reads the item whose tag was just taken, and returns false if the tag is not one of its own.
bool decode_shape_item(record_reader *r, uint8_t tag);
bool decode_world_item(record_reader *r, uint8_t tag);
// Does the writes that were left waiting.
void decode_waiting_writes(record_reader *r);
// Reads all the items of a KIND_HISTORY. After a failure the world is as it was.
void decode_history(record_reader *r);

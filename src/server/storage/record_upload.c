#include <assert.h>

#include "server/storage/encoder.h"

// One call to the sink takes this many blobs at most, and ends once it has this many bytes.
enum { LOT_BLOBS = 128, LOT_BYTES = 2 * CHUNK_BYTES };

typedef struct {
    blob_sink *sink;
    upload_status status;
    blob lot[LOT_BLOBS];
    stored_record owners[LOT_BLOBS]; // Of the lot's bytes. Zeroed for a chunk, whose record comes after it.
    size_t count, bytes;
} upload;

static void send_lot(upload *u) {
    if (u->count && u->status == UPLOAD_DONE && !u->sink->put(u->sink, u->lot, u->count))
        u->status = UPLOAD_SINK_FAILED;
    for (size_t i = 0; i < u->count; i++)
        record_free(u->owners + i);
    u->count = u->bytes = 0;
}

static void add_to_lot(upload *u, blob b, stored_record owner) {
    u->lot[u->count] = b;
    u->owners[u->count++] = owner;
    u->bytes += b.size;
    if (u->count == LOT_BLOBS || u->bytes >= LOT_BYTES)
        send_lot(u);
}

static blob chunk_of(const stored_record *record, size_t need) {
    size_t start = (need - record->object_count) * CHUNK_BYTES, left = record->chunks.size - start;
    return (blob){.hash = record->needs[need],
                  .data = (const uint8_t *)record->chunks.data + start,
                  .size = left < CHUNK_BYTES ? left : CHUNK_BYTES};
}

// The recursion follows the stack of tiers, which is shallow, and ends in a compound and its hulls.
// NOLINTBEGIN(misc-no-recursion)

static void upload_needs(upload *u, const stored_record *record);

static void upload_object(upload *u, content object, const blob_hash *hash, int dim) {
    stored_record record;
    if (!record_of_content(object, dim, &record)) {
        u->status = UPLOAD_NO_MEMORY;
        return;
    }
    blob b = {blob_hash_of(record.data, record.size), record.data, record.size, record.needs, record.need_count};
    assert(blob_hash_equal(&b.hash, hash));
    (void)hash;
    upload_needs(u, &record);
    add_to_lot(u, b, record);
    if (record.chunks.size)
        send_lot(u); // It has the whole object in memory.
}

static void upload_needs(upload *u, const stored_record *record) {
    for (size_t first = 0; first < record->need_count && u->status == UPLOAD_DONE; first += LOT_BLOBS) {
        blob asked[LOT_BLOBS];
        bool found[LOT_BLOBS];
        size_t count = 0;
        for (; count < LOT_BLOBS && first + count < record->need_count; count++)
            asked[count] = (blob){.hash = record->needs[first + count]};
        send_lot(u); // Or a blob that is waiting in it would be sent again.
        if (u->status == UPLOAD_DONE && !u->sink->find(u->sink, asked, count, found))
            u->status = UPLOAD_SINK_FAILED;
        for (size_t i = first; i < first + count && u->status == UPLOAD_DONE; i++) {
            if (found[i - first])
                continue;
            if (i < record->object_count)
                upload_object(u, record->objects[i], record->needs + i, record->head.settings.dim);
            else
                add_to_lot(u, chunk_of(record, i), (stored_record){0});
        }
    }
}

// NOLINTEND(misc-no-recursion)

upload_status record_upload(const stored_record *record, blob_sink *sink) {
    upload u = {.sink = sink};
    upload_needs(&u, record);
    send_lot(&u);
    return u.status;
}

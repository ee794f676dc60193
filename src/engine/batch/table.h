// Builds the result of a column query or move in the reply. Columns with a row for each row of the op are laid out
// first and filled in place. Where a row has any number of hits, they wait in spills until the total is known.
#pragma once

#include "engine/batch/run.h"

// Starts the result's map, with the hit columns or else `offsets`. The caller adds `extra_keys` keys, whose columns
// take `extra_row_bytes` a row. False, with nothing packed, if that would pass the reply limit.
bool table_open(batch *b, hit_format format, bool one_hit_a_row, size_t extra_keys, size_t extra_row_bytes);
// Returns where the column starts.
size_t table_add_column(batch *b, const char *name, size_t row_bytes);

static inline void table_store(const batch *b, size_t start, size_t row, const void *value, size_t size) {
    memcpy(b->reply->data + start + row * size, value, size);
}

// The hits of `rows` rows from `first` on: row i's are the count[i] that start at hits[starts[i]]. Any thread may
// add rows, with a spill of its own. False if the reply has no room for them.
bool table_add_hits(batch *b, buffer *spill, size_t first, size_t rows, const void *hits, const uint32_t *starts,
                    const uint32_t *count);
// Packs the hit columns from the spills. False if memory ran out.
bool table_close(batch *b, const buffer *spills, int count);

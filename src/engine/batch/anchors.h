// A query's `from_body` and `to_body`: its anchors, the bodies that its ends are offsets from.
#pragma once

#include "engine/batch/run.h"

static inline bool has_anchors(const op *o) {
    return o->keys.query.from_body.data || o->keys.query.to_body.data;
}

// Adds the anchors' positions to the paths of fetched rows, from the op's row `first` on. A row with
// an anchor that does not exist is made to miss.
void anchor_rows(const world *w, const op *o, size_t first, size_t count, query *rows);
// Packs the key `missing`, with the anchors of these rows of `b->op` that do not exist.
void pack_missing_anchors(batch *b, size_t first, size_t count);

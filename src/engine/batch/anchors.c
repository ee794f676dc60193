#include "engine/batch/anchors.h"

typedef struct {
    uint64_t from, to;
} anchors;

static anchors anchors_of(const op *o, size_t row) {
    anchors ids;
    fetch_ids(&o->keys.query.from_body, (row_span){row, 1, 0}, &ids.from);
    fetch_ids(&o->keys.query.to_body, (row_span){row, 1, 0}, &ids.to);
    return ids;
}

// False if the anchor does not exist.
static bool add_position(const world *w, uint64_t anchor, vec *offset) {
    vec position;
    if (!anchor)
        return true;
    if (!world_position_of(w, anchor, &position))
        return false;
    *offset = vec_add(position, *offset);
    return true;
}

void anchor_rows(const world *w, const op *o, size_t first, size_t count, query *rows) {
    for (size_t i = 0; i < count; i++) {
        anchors ids = anchors_of(o, first + i);
        segment *path = &rows[i].path;
        if (!add_position(w, ids.from, &path->from) || !add_position(w, ids.to, &path->to))
            rows[i].mask = 0;
        if (!o->keys.query.to.data)
            path->to = path->from;
    }
}

static void list_if_missing(batch *b, uint64_t anchor) {
    if (anchor && !world_position_of(b->world, anchor, &(vec){0}))
        buffer_append(&b->missing, &anchor, sizeof anchor);
}

void pack_missing_anchors(batch *b, size_t first, size_t count) {
    for (size_t row = first; row < first + count; row++) {
        anchors ids = anchors_of(b->op, row);
        list_if_missing(b, ids.from);
        if (ids.to != ids.from)
            list_if_missing(b, ids.to);
    }
    b->reply->failed |= b->missing.failed;
    batch_pack_missing(b);
}

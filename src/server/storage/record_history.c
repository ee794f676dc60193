// The record of a world's commits: the writes of engine/world/past.h as items.
#include "engine/world/past.h"
#include "server/storage/decoder.h"
#include "server/storage/encoder.h"

static void encode_change(void *context, const body_spec *old, const body_spec *new) {
    encoder *e = context;
    size_t start = e->items.size;
    encode_difference(e, old, new);
    if (new && !new->parent && e->items.size == start)
        encode_set(e, new); // It was written with the values that it had.
    if (new &&new->parent) {
        PUT(&e->items, uint8_t, ITEM_WORLD_POSE);
        PUT(&e->items, uint64_t, new->id);
        encode_vector(e, new->pose.position);
        buffer_append(&e->items, &new->pose.rotation, sizeof new->pose.rotation);
    }
}

static void encode_commit(void *context, int64_t tick) {
    encoder *e = context;
    PUT(&e->items, uint8_t, ITEM_COMMIT);
    PUT(&e->items, int64_t, tick);
}

bool record_history(const world *w, const world_head *head, stored_record *out) {
    encoder e = {.dim = head->settings.dim, .world = w};
    if (!world_visit_past(w, &(past_visitor){encode_change, encode_commit, &e}))
        e.items.failed = true;
    return encoder_finish(&e, KIND_HISTORY, head, out);
}

static void put(record_reader *r, past_builder *past, const body_spec *spec) {
    if (reader_good(r))
        reader_allocated(r, past_put(past, spec));
}

static void read_put(record_reader *r, past_builder *past) {
    body_view view;
    take_body(r, &view);
    put(r, past, &view.spec);
}

static void read_set(record_reader *r, past_builder *past) {
    body_spec given;
    body_view view;
    take_placement(r, &given);
    if (!reader_expect(r, given.id && world_get(r->world, given.id, &view)))
        return;
    view.spec.local = given.local;
    view.spec.layers = given.layers;
    view.spec.pose = (pose){given.pose.position, given.pose.rotation, view.spec.pose.scale};
    put(r, past, &view.spec);
}

static void read_world_pose(record_reader *r, past_builder *past) {
    uint64_t id = TAKE(r, uint64_t);
    body_view view;
    if (!reader_expect(r, id && world_get(r->world, id, &view)))
        return;
    view.spec.pose.position = take_vector(r);
    view.spec.pose.rotation = take_rotation(r);
    put(r, past, &view.spec);
}

static void read_remove(record_reader *r, past_builder *past) {
    uint64_t id = TAKE(r, uint64_t);
    if (reader_expect(r, id))
        reader_allocated(r, past_remove(past, id));
}

static void read_commit(record_reader *r) {
    int64_t tick = TAKE(r, int64_t), latest;
    if (reader_expect(r, !world_latest_tick(r->world, &latest) || tick > latest))
        reader_allocated(r, world_commit(r->world, tick));
}

void decode_history(record_reader *r) {
    past_builder past;
    reader_allocated(r, past_begin(&past, r->world));
    while (reader_good(r) && r->at < r->end) {
        uint8_t tag = TAKE(r, uint8_t);
        if (tag == ITEM_PUT)
            read_put(r, &past);
        else if (tag == ITEM_SET)
            read_set(r, &past);
        else if (tag == ITEM_WORLD_POSE)
            read_world_pose(r, &past);
        else if (tag == ITEM_REMOVE)
            read_remove(r, &past);
        else if (tag == ITEM_COMMIT)
            read_commit(r);
        else
            reader_expect(r, decode_shape_item(r, tag));
    }
    bool whole = reader_expect(r, world_body_count(r->world) == r->replay->head.bodies);
    reader_allocated(r, past_end(&past, whole) || !whole);
}

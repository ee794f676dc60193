#include <stdlib.h>
#include <zlib.h>

#include "engine/base/memory.h"
#include "server/storage/encoder.h"

void record_free(stored_record *record) {
    for (size_t i = 0; i < record->object_count; i++)
        content_release(record->objects[i]);
    memory_free(record->objects);
    buffer_free(&record->chunks);
    memory_free(record->data);
    *record = (stored_record){0};
}

static void write_head(buffer *out, const world_head *head) {
    PUT(out, uint8_t, (head->durable ? HEAD_DURABLE : 0) | (head->has_tick ? HEAD_TICK : 0));
    PUT(out, uint32_t, head->epoch);
    PUT(out, uint64_t, head->revision);
    PUT(out, uint64_t, head->bodies);
    PUT(out, int64_t, head->has_tick ? head->tick : 0);
    PUT(out, double, head->settings.tolerance);
    PUT(out, uint32_t, head->settings.history);
    PUT(out, double, head->ttl);
}

static void cut_into_chunks(encoder *e, buffer *chunks) {
    buffer_swap(&e->items, chunks);
    for (size_t at = 0; at < chunks->size; at += CHUNK_BYTES) {
        blob_hash hash =
            blob_hash_of(chunks->data + at, chunks->size - at < CHUNK_BYTES ? chunks->size - at : CHUNK_BYTES);
        buffer_append(&e->needs, &hash, sizeof hash);
    }
}

bool encoder_finish(encoder *e, uint8_t kind, const world_head *head, stored_record *out) {
    *out = (stored_record){.head = head ? *head : (world_head){.settings.dim = e->dim},
                           .removals = e->removals,
                           .objects = (content *)e->objects.data,
                           .object_count = e->objects.size / sizeof(content)};
    bool failed = e->items.failed || e->objects.failed || e->numbered.failed;
    if (!failed && e->items.size > CHUNK_BYTES)
        cut_into_chunks(e, &out->chunks);
    out->need_count = e->needs.size / sizeof(blob_hash);

    buffer bytes = {0};
    buffer_reserve(&bytes, sizeof(world_head) + e->needs.size + e->items.size);
    buffer_append(&bytes, (uint8_t[]){RECORD_VERSION, kind, (uint8_t)e->dim}, 3);
    if (head)
        write_head(&bytes, head);
    PUT(&bytes, uint32_t, out->need_count);
    PUT(&bytes, uint32_t, out->need_count - out->object_count);
    size_t needs_at = bytes.size;
    buffer_append(&bytes, e->needs.data, e->needs.size);
    buffer_append(&bytes, e->items.data, e->items.size);
    PUT(&bytes, uint32_t, crc32_z(0, (const Bytef *)bytes.data, bytes.size));
    failed |= e->needs.failed || bytes.failed;
    out->data = (uint8_t *)bytes.data;
    out->size = bytes.size;

    buffer_free(&e->items);
    buffer_free(&e->needs);
    buffer_free(&e->numbered);
    id_map_clear(&e->by_address);
    id_map_clear(&e->by_digest);
    if (failed)
        record_free(out);
    else
        out->needs = (const blob_hash *)(out->data + needs_at);
    return !failed;
}

// Tiers. The recursion below follows the stack of tiers, which is shallow.
// NOLINTBEGIN(misc-no-recursion)

static void encode_base(encoder *e, tier *frozen) {
    if (!frozen)
        return;
    PUT(&e->items, uint8_t, ITEM_TIER);
    encode_need(e, (content){.tier = frozen});
}

typedef struct {
    encoder *encoder;
    const world *below;
} tier_comparison;

static void encode_name_if_changed(void *context, const shape *named) {
    const tier_comparison *c = context;
    const shape *was = world_shape(c->below, named->name, named->name_size);
    const shape *is = world_shape(c->encoder->world, named->name, named->name_size);
    if (!was || !is || !shape_equal(was, is, c->encoder->dim))
        encode_name(c->encoder, (text){named->name, named->name_size});
}

// A tier may hold bodies that were written and then put back as they were. Only true differences are encoded.
static void encode_tier_changes(encoder *e, const tier *frozen, const world *below) {
    tier_visit_changed_names(frozen, encode_name_if_changed, &(tier_comparison){e, below});
    if (world_body_count(e->world) > world_body_count(below)) {
        PUT(&e->items, uint8_t, ITEM_EXPECT);
        PUT(&e->items, uint64_t, world_body_count(e->world) - world_body_count(below));
    }
    uint64_t *ids;
    size_t count;
    e->items.failed |= !tier_changed_ids(frozen, &ids, &count);
    for (size_t i = 0; !e->items.failed && i < count; i++) {
        body_view old, new;
        encode_difference(e, world_get(below, ids[i], &old) ? &old.spec : NULL,
                          world_get(e->world, ids[i], &new) ? &new.spec : NULL);
    }
    memory_free(ids);
}

static bool record_of_tier(tier *frozen, int dim, stored_record *out) {
    const world_settings settings = {.dim = dim};
    world *shown = world_over(frozen, &settings), *below = world_over(tier_below(frozen), &settings);
    encoder e = {.dim = dim, .world = shown, .items.failed = !shown || !below};
    if (!e.items.failed) {
        encode_base(&e, tier_below(frozen));
        encode_tier_changes(&e, frozen, below);
    }
    world_destroy(shown);
    world_destroy(below);
    return encoder_finish(&e, KIND_TIER, NULL, out);
}

bool record_of_content(content object, int dim, stored_record *out) {
    return object.shape ? record_of_shape(object.shape, dim, out) : record_of_tier(object.tier, dim, out);
}

bool find_hash(content object, int dim, blob_hash *out) {
    stored_record record;
    if (!record_of_content(object, dim, &record))
        return false;
    *out = blob_hash_of(record.data, record.size);
    record_free(&record);
    return true;
}

const blob_hash *hash_of_content(content object, int dim) {
    const blob_hash *known = content_hash(object);
    blob_hash hash;
    return known || !find_hash(object, dim, &hash) ? known : content_enter(object, &hash);
}

// NOLINTEND(misc-no-recursion)

bool record_snapshot(tier *frozen, const world_head *head, stored_record *out) {
    encoder e = {.dim = head->settings.dim};
    encode_base(&e, frozen);
    return encoder_finish(&e, KIND_SNAPSHOT, head, out);
}

// Changes

typedef struct {
    uint64_t id; // 0 for a named shape, so those sort first.
    const char *name;
    uint32_t name_size;
    bool reshaped;
} change;

typedef struct {
    change *items;
    size_t count, capacity;
    bool failed, unsorted;
} change_list;

static int compare_changes(const void *left, const void *right) {
    const change *a = left, *b = right;
    if (a->id || b->id)
        return (a->id > b->id) - (a->id < b->id);
    if (a->name_size != b->name_size)
        return a->name_size > b->name_size ? 1 : -1;
    return a->name_size ? memcmp(a->name, b->name, a->name_size) : 0;
}

static void note_change(void *context, uint64_t id, bool reshaped, const char *name, size_t name_size) {
    change_list *list = context;
    if (list->failed || !memory_reserve(&list->items, &list->capacity, list->count + 1, sizeof(change))) {
        list->failed = true;
        return;
    }
    change *added = &list->items[list->count++];
    *added = (change){id, name, (uint32_t)name_size, reshaped};
    list->unsorted |= list->count > 1 && compare_changes(added - 1, added) > 0;
}

static void encode_change(encoder *e, const change *c) {
    body_view view;
    if (!c->id)
        encode_name(e, (text){c->name, c->name_size});
    else if (!world_get(e->world, c->id, &view))
        encode_remove(e, c->id);
    else if (c->reshaped)
        encode_put(e, &view.spec);
    else
        encode_set(e, &view.spec);
}

bool record_changes(const world *w, const world_head *head, stored_record *out) {
    change_list list = {0};
    world_visit_changes(w, note_change, &list);
    encoder e = {.dim = head->settings.dim, .world = w, .items.failed = list.failed};
    if (list.unsorted)
        qsort(list.items, list.count, sizeof(change), compare_changes);
    for (size_t i = 0; i < list.count && !e.items.failed; i++) {
        change *c = &list.items[i];
        if (i + 1 < list.count && compare_changes(c, c + 1) == 0)
            c[1].reshaped |= c->reshaped;
        else
            encode_change(&e, c);
    }
    memory_free(list.items);
    return encoder_finish(&e, KIND_CHANGES, head, out);
}

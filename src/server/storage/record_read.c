#include <zlib.h>

#include "server/storage/decoder.h"
#include "server/storage/encoder.h"

// Far above any stack of tiers that a server makes. It bounds the recursion from a record into the blobs that it names.
enum { MAX_DEPTH = 200 };
// NOLINTBEGIN(misc-no-recursion)

// Checks a record, and reads up to its head.
static record_reader open_record(replay *into, const uint8_t *bytes, size_t size) {
    uint32_t checksum = 0;
    if (size > sizeof checksum)
        memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    if (size <= sizeof checksum || checksum != crc32_z(0, bytes, size - sizeof checksum))
        replay_fail(into, RECORD_DAMAGED, "a record fails its checksum");
    else if (bytes[0] > RECORD_VERSION)
        replay_fail(into, RECORD_NEWER, "a newer version of collided wrote it");
    record_reader r = {.replay = into, .at = bytes, .end = into->status ? bytes : bytes + size - sizeof checksum};
    r.version = TAKE(&r, uint8_t);
    r.kind = TAKE(&r, uint8_t);
    r.dim = TAKE(&r, uint8_t);
    reader_expect(&r, r.dim == 2 || r.dim == 3);
    return r;
}

static void close_record(record_reader *r) {
    const shape **shapes = (const shape **)r->shapes.data;
    for (size_t i = 0; i < r->shapes.size / sizeof *shapes; i++)
        shape_release(shapes[i]);
    buffer_free(&r->shapes);
    buffer_free(&r->chunks);
    buffer_free(&r->removals);
    buffer_free(&r->adoptions);
}

static bool fetch(record_reader *r, const blob_hash *hash, buffer *out) {
    blob_source *source = r->replay->blobs;
    size_t start = out->size;
    bool got = source && source->get(source, hash, out);
    if (!reader_allocated(r, !out->failed))
        return false;
    if (!got) {
        replay_fail(r->replay, RECORD_DAMAGED, "a blob is missing");
        return false;
    }
    blob_hash found = blob_hash_of(out->data + start, out->size - start);
    if (!blob_hash_equal(&found, hash))
        replay_fail(r->replay, RECORD_DAMAGED, "a blob fails its checksum");
    return reader_good(r);
}

// Steps over the needs, to the items, wherever they are.
static void find_items(record_reader *r) {
    if (r->version == 1)
        return;
    uint32_t count = TAKE(r, uint32_t), chunks = TAKE(r, uint32_t);
    const blob_hash *needs = take_array(r, count, sizeof *needs);
    if (!chunks || !reader_expect(r, chunks <= count && r->at == r->end) ||
        !reader_allocated(r, buffer_reserve(&r->chunks, (size_t)chunks * CHUNK_BYTES + 1)))
        return;
    for (uint32_t i = count - chunks; i < count && fetch(r, needs + i, &r->chunks);)
        i++;
    r->at = (const uint8_t *)r->chunks.data;
    r->end = r->at + r->chunks.size;
}

static void read_items(record_reader *r) {
    while (reader_good(r) && r->at < r->end) {
        uint8_t tag = TAKE(r, uint8_t);
        reader_expect(r, decode_world_item(r, tag) || decode_shape_item(r, tag));
    }
}

// Each record is one transaction, as it was when it was written. So the world takes the memory that it took then.
static void write_items(record_reader *r) {
    read_items(r);
    decode_waiting_writes(r);
    if (reader_good(r) && reader_allocated(r, world_settle(r->world)))
        world_keep(r->world);
}

// Reads a snapshot or a tier into a new world, which the caller owns, also after a failure.
static void read_world(record_reader *r, const world_settings *settings) {
    tier *base = NULL;
    if (reader_good(r) && r->at < r->end && *r->at == ITEM_TIER) {
        r->at++;
        base = take_content(r, KIND_TIER).tier;
    }
    r->world = reader_good(r) ? world_over(base, settings) : NULL;
    if (reader_allocated(r, r->world))
        write_items(r);
    tier_release(base); // Not before, or the world would thaw it.
}

static content read_content(record_reader *r) {
    find_items(r);
    if (r->kind == KIND_SHAPE) {
        read_items(r);
        const shape **shapes = (const shape **)r->shapes.data;
        size_t count = r->shapes.size / sizeof *shapes;
        return (content){.shape = reader_expect(r, count > 0) ? shape_retain(shapes[count - 1]) : NULL};
    }
    world_settings settings = r->replay->head.settings;
    settings.history = 0;
    read_world(r, &settings);
    if (reader_good(r))
        return (content){.tier = world_into_tier(r->world)};
    world_destroy(r->world);
    return (content){0};
}

static content load_content(record_reader *from, const blob_hash *hash, uint8_t kind) {
    content object = {0};
    buffer bytes = {0};
    if (reader_expect(from, from->depth < MAX_DEPTH) && fetch(from, hash, &bytes)) {
        record_reader r = open_record(from->replay, (const uint8_t *)bytes.data, bytes.size);
        r.depth = from->depth + 1;
        if (reader_expect(&r, r.kind == kind && r.dim == from->dim))
            object = read_content(&r);
        close_record(&r);
    }
    buffer_free(&bytes);
    blob_source *source = from->replay->blobs;
    if (object.tier && reader_allocated(from, (object = content_share(object, hash)).tier) && source->built)
        source->built(source, hash, object.tier);
    return object;
}

content take_content(record_reader *r, uint8_t kind) {
    const blob_hash *hash = take_array(r, 1, sizeof *hash);
    content object = hash ? content_find(hash) : (content){0};
    if (hash && !object.shape && !object.tier)
        object = load_content(r, hash, kind);
    if (reader_expect(r, kind == KIND_SHAPE ? object.shape != NULL : object.tier != NULL))
        return object;
    content_release(object);
    return (content){0};
}

// NOLINTEND(misc-no-recursion)

static world_head take_head(record_reader *r) {
    world_head head = r->replay->head;
    head.settings.dim = r->dim;
    uint8_t flags = TAKE(r, uint8_t);
    head.durable = flags & HEAD_DURABLE;
    head.has_tick = flags & HEAD_TICK;
    head.epoch = TAKE(r, uint32_t);
    head.revision = TAKE(r, uint64_t);
    head.bodies = TAKE(r, uint64_t);
    head.tick = TAKE(r, int64_t);
    head.settings.tolerance = take_number(r);
    head.settings.history = TAKE(r, uint32_t);
    head.ttl = take_number(r);
    return head;
}

static void read_head(record_reader *r) {
    replay *into = r->replay;
    world_head head = take_head(r);
    bool follows = r->kind == KIND_CHANGES && head.epoch == into->head.epoch && r->dim == into->head.settings.dim &&
                   head.revision == into->head.revision + 1;
    if (into->world ? !follows : r->kind != KIND_SNAPSHOT)
        replay_fail(into, RECORD_DAMAGED, "a record is missing");
    if (reader_good(r))
        into->head = head;
}

// Version 1 stored each copy of a level whole. Those that are equal share one tier again.
static void share_snapshot(record_reader *r) {
    content made = {.tier = world_into_tier(r->world)}, shared = {0};
    blob_hash hash;
    if (find_hash(made, r->dim, &hash))
        shared = content_share(content_retain(made), &hash);
    content_release(made);
    r->world = shared.tier ? world_over(shared.tier, &r->replay->head.settings) : NULL;
    reader_allocated(r, r->world);
    content_release(shared);
}

// A world is better off without its history than out of service.
static void read_history(record_reader *r) {
    replay *into = r->replay;
    world_head head = take_head(r);
    r->world = into->world;
    if (reader_expect(r, head.epoch == into->head.epoch && head.revision == into->head.revision))
        find_items(r);
    if (reader_good(r))
        decode_history(r);
    into->history_lost = !reader_good(r);
    into->status = RECORD_OK;
}

void replay_add(replay *into, const void *data, size_t size) {
    record_reader r = open_record(into, data, size);
    if (r.kind == KIND_HISTORY && into->world && reader_good(&r)) {
        read_history(&r);
        close_record(&r);
        return;
    }
    read_head(&r);
    find_items(&r);
    if (into->world) {
        r.world = into->world;
        into->changes_size += size + r.chunks.size;
        write_items(&r);
    } else {
        read_world(&r, &into->head.settings);
        into->outdated = r.version < RECORD_VERSION;
        if (into->outdated && reader_good(&r))
            share_snapshot(&r);
        into->world = r.world;
    }
    if (reader_good(&r))
        reader_expect(&r, world_body_count(into->world) == into->head.bodies);
    close_record(&r);
}

world *replay_finish(replay *r, uint64_t revision) {
    world *w = r->world;
    r->world = NULL;
    if (!w || r->head.revision != revision)
        replay_fail(r, RECORD_DAMAGED, "a record is missing");
    if (r->status != RECORD_OK) {
        world_destroy(w);
        return NULL;
    }
    if (r->head.has_tick)
        world_restore_tick(w, r->head.tick);
    return w;
}

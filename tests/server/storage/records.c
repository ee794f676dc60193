#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "server/storage/record.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

TestSuite(records, .timeout = 120);

static const world_settings settings = {.dim = 3, .tolerance = 1e-4};

static uint32_t side = 3; // Of the heightfield.

static void put_every_shape(world *w, uint64_t first) {
    const vec points[] = {vec_of(0, 0, 0), vec_of(1, 0, 0), vec_of(0, 1, 0), vec_of(0, 0, 1)};
    const shape ball = {.type = SHAPE_SPHERE, .radius = 2};
    const shape *hull_shape = shape_create(&(shape){.type = SHAPE_HULL, .hull = {.points = points, .count = 4}}, 3);
    const compound_part parts[] = {{&ball, vec_of(1, 2, 3), ROTATION_NONE},
                                   {hull_shape, vec_of(0, 0, 0), ROTATION_NONE}};
    static const float heights[300 * 300]; // Two chunks.
    const shape descriptions[] = {
        {.type = SHAPE_CAPSULE, .radius = 1, .b = vec_of(0, 1, 0)},
        {.type = SHAPE_MESH, .mesh = {(float[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, (uint32_t[]){0, 1, 2}, 3, 1}},
        {.type = SHAPE_HEIGHTFIELD, .heightfield = {side, side, heights, 1, 1, (uint32_t[]){1}, 1}},
        {.type = SHAPE_COMPOUND, .compound = {parts, 2}}};
    cr_assert(world_define(w, "hull", 4, hull_shape));
    shape_release(hull_shape);
    for (size_t i = 0; i <= 4; i++) {
        const shape *s = i < 4 ? shape_create(&descriptions[i], 3) : shape_retain(world_shape(w, "hull", 4));
        body_spec body = {first + i, i, s, {vec_of(i, 0, 0), ROTATION_NONE, 1 + i}, 3, .one_way = vec_of(0, i, 0)};
        cr_assert(world_put(w, &body, false));
        shape_release(s);
    }
}

// A database of blobs, in memory that is not counted.
static struct {
    blob_hash hash;
    uint8_t *data;
    size_t size;
} stored[400];
static size_t stored_count, finds;

static size_t place_of(const blob_hash *hash) {
    size_t i = 0;
    while (i < stored_count && !blob_hash_equal(&stored[i].hash, hash))
        i++;
    return i;
}

static bool find_blobs(blob_sink *sink, const blob *blobs, size_t count, bool *found) {
    (void)sink;
    finds++;
    for (size_t i = 0; i < count; i++)
        found[i] = place_of(&blobs[i].hash) < stored_count;
    return true;
}

static bool put_blobs(blob_sink *sink, const blob *blobs, size_t count) {
    (void)sink;
    for (const blob *b = blobs; b < blobs + count; b++) {
        for (size_t i = 0; i < b->need_count; i++)
            cr_assert_lt(place_of(b->needs + i), stored_count, "a blob came before one that it needs");
        cr_assert(stored_count < sizeof stored / sizeof *stored && b->size <= 256 << 10);
        if (place_of(&b->hash) == stored_count)
            stored[stored_count++] = (typeof(*stored)){b->hash, memcpy(malloc(b->size), b->data, b->size), b->size};
    }
    return true;
}

static bool get_blob(blob_source *from, const blob_hash *hash, buffer *out) {
    (void)from;
    size_t i = place_of(hash);
    if (i < stored_count)
        buffer_append(out, stored[i].data, stored[i].size);
    return i < stored_count;
}

static void forget_blobs(void) {
    while (stored_count)
        free(stored[--stored_count].data);
}

static blob_sink sink = {find_blobs, put_blobs};
static blob_source blobs = {.get = get_blob};

static world *source;
static tier *frozen;
static stored_record records[2];

static world_head head_at(uint64_t revision) {
    return (world_head){settings, .epoch = 7, .revision = revision, .bodies = world_body_count(source)};
}

// Leaves the second transaction open.
static void make_records(void) {
    source = world_create(&settings);
    put_every_shape(source, 1);
    cr_assert(world_settle(source));
    world_keep(source);
    world_head head = head_at(4);
    cr_assert(world_freeze(source, &frozen) && record_snapshot(frozen, &head, &records[0]));

    put_every_shape(source, 4);
    bool found;
    uint64_t missing;
    body_changes moved = {1, &(uint64_t){2}, .position = &(vec){{9, 9, 9}}};
    cr_assert(world_remove(source, 1, &found) && world_set(source, &moved, &missing, &(size_t){0}));
    cr_assert(world_settle(source));
    head = head_at(5);
    cr_assert(record_changes(source, &head, &records[1]));
}

static void end_source(void) {
    world_destroy(source);
    tier_release(frozen);
    source = NULL;
    frozen = NULL;
}

// Leaves only bytes, as after a restart.
static void keep_bytes(stored_record *record) {
    cr_assert_eq(record_upload(record, &sink), UPLOAD_DONE);
    stored_record bytes = {.data = memcpy(memory_alloc(record->size), record->data, record->size),
                           .size = record->size};
    record_free(record);
    *record = bytes;
}

static void store_records(void) {
    make_records();
    keep_bytes(&records[0]);
    keep_bytes(&records[1]);
    end_source();
}

static void free_records(void) {
    end_source();
    record_free(&records[0]);
    record_free(&records[1]);
    forget_blobs();
    cr_assert_eq(memory_in_use(), 0);
}

static record_status read_back(const stored_record *first, const stored_record *second) {
    replay r = {.blobs = &blobs};
    replay_add(&r, first->data, first->size);
    replay_add(&r, second->data, second->size);
    world *w = replay_finish(&r, 5);
    cr_assert_eq(w != NULL, r.status == RECORD_OK);
    if (w)
        world_destroy(w);
    return r.status;
}

Test(records, must_come_in_order) {
    store_records();
    cr_assert_eq(read_back(&records[0], &records[1]), RECORD_OK);
    cr_assert_eq(read_back(&records[1], &records[0]), RECORD_DAMAGED);
    cr_assert_eq(read_back(&records[0], &records[0]), RECORD_DAMAGED);
    free_records();
}

Test(records, any_allocation_may_fail) {
    long nth = 1;
    side = 260;
    for (bool failed = true; failed; nth++) {
        make_records();
        world_head head = head_at(5);
        record_free(&records[1]);
        memory_fail_at(nth);
        bool written = record_changes(source, &head, &records[1]) && record_upload(&records[0], &sink) == UPLOAD_DONE &&
                       record_upload(&records[1], &sink) == UPLOAD_DONE;
        long left = memory_fail_at(0);
        cr_assert(written || !left);
        if (written) {
            keep_bytes(&records[0]);
            keep_bytes(&records[1]);
            end_source();
            memory_fail_at(left);
            record_status status = read_back(&records[0], &records[1]);
            failed = memory_fail_at(0) == 0;
            cr_assert(status == RECORD_OK || (failed && status == RECORD_NO_MEMORY), "allocation %ld", nth);
        }
        free_records();
    }
    cr_assert_gt(nth, 100);
}

static void write_at_random(world *w, rng *random, uint32_t writes) {
    const shape shapes[] = {{.type = SHAPE_BOX, .half = {{1, 1, 1}}}, {.type = SHAPE_CAPSULE, .radius = 1}};
    while (writes--) {
        uint64_t id = 1 + rng_below(random, 60), parent = rng_below(random, 3) ? 0 : rng_below(random, 60);
        uint32_t kind = rng_below(random, 10);
        const char *name = rng_below(random, 2) ? "a" : "b";
        const shape *s = kind % 2 && world_shape(w, name, 1) ? world_shape(w, name, 1) : &shapes[rng_below(random, 2)];
        pose p = {vec_of(rng_below(random, 2), 0, 0), rng_below(random, 2) ? ROTATION_NONE : (rotation){1, 0, 0, 0}, 1};
        body_spec body = {id, .shape = s, .pose = p, .layers = 1, .parent = parent, .local = {p.position, p.rotation}};
        if (kind == 0)
            cr_assert(world_define(w, name, 1, s));
        else if (kind == 1)
            cr_assert(world_undefine(w, name, 1));
        else if (kind == 2)
            cr_assert(world_remove(w, id, &(bool){0}));
        else if (world_check_parent(w, id, parent) == PARENT_OK)
            cr_assert(world_put(w, &body, false));
    }
    cr_assert(world_settle(w));
    world_keep(w);
}

// A node may have to store a tier again that it once read, after the database has freed it.
Test(records, a_tier_that_was_read_encodes_to_the_same_blobs) {
    side = 20;
    for (uint64_t seed = 0; seed < 150; seed++) {
        rng random = {seed};
        tier *held[6];
        source = world_create(&settings);
        put_every_shape(source, 100);
        for (size_t i = 0; i < 6; i++) {
            write_at_random(source, &random, 300 >> i);
            cr_assert(world_freeze(source, held + i));
        }
        world_head head = head_at(4);
        cr_assert(record_snapshot(held[5], &head, &records[0]));
        keep_bytes(&records[0]);
        for (size_t i = 0; i < 6; i++)
            tier_release(held[i]);
        end_source();

        replay r = {.blobs = &blobs};
        replay_add(&r, records[0].data, records[0].size);
        cr_assert_not_null(source = replay_finish(&r, 4), "seed %lu: %s", seed, r.problem);
        cr_assert(world_freeze(source, &frozen) && record_snapshot(frozen, &head, &records[1]));
        finds = 0;
        cr_assert(record_upload(&records[1], &sink) == UPLOAD_DONE && finds == 1);
        size_t count = stored_count;
        forget_blobs();
        cr_assert_eq(record_upload(&records[1], &sink), UPLOAD_DONE);
        cr_assert(stored_count == count && place_of(records[1].needs) < count, "seed %lu", seed);
        free_records();
    }
}

Test(records, every_changed_byte_and_every_cut_is_noticed) {
    store_records();
    for (size_t i = 0; i < records[1].size; i++) {
        cr_assert_eq(read_back(&records[0], &(stored_record){.data = records[1].data, .size = i}), RECORD_DAMAGED);
        records[1].data[i] ^= 0x10;
        cr_assert_eq(read_back(&records[0], &records[1]), RECORD_DAMAGED);
        records[1].data[i] ^= 0x10;
    }
    free_records();
}

Test(records, nonsense_under_a_good_checksum_is_safe) {
    store_records();
    rng random = {1};
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
        stored_record pair[2] = {records[0], records[1]}, *changed = &pair[round % 2];
        changed->data = memcpy(malloc(changed->size), changed->data, changed->size);
        size_t body = changed->size - sizeof(uint32_t);
        changed->data[rng_below(&random, body)] = rng_below(&random, 2) ? rng_next(&random) : rng_below(&random, 12);
        memcpy(changed->data + body, &(uint32_t){crc32_z(0, changed->data, body)}, sizeof(uint32_t));
        refused += read_back(&pair[0], &pair[1]) != RECORD_OK;
        free(changed->data);
    }
    cr_assert_gt(refused, 500);
    free_records();
}

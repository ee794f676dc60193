#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "server/storage/record.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

TestSuite(records, .timeout = 120);

static const world_settings settings = {.dim = 3, .tolerance = 1e-4};

static void put_every_shape(world *w, uint64_t first) {
    const vec points[] = {vec_of(0, 0, 0), vec_of(1, 0, 0), vec_of(0, 1, 0), vec_of(0, 0, 1)};
    const shape ball = {.type = SHAPE_SPHERE, .radius = 2};
    const shape *hull_shape = shape_create(&(shape){.type = SHAPE_HULL, .hull = {.points = points, .count = 4}}, 3);
    const compound_part parts[] = {{&ball, vec_of(1, 2, 3), ROTATION_NONE},
                                   {hull_shape, vec_of(0, 0, 0), ROTATION_NONE}};
    const shape descriptions[] = {
        {.type = SHAPE_CAPSULE, .radius = 1, .b = vec_of(0, 1, 0)},
        {.type = SHAPE_MESH, .mesh = {(float[]){0, 0, 0, 1, 0, 0, 0, 1, 0}, (uint32_t[]){0, 1, 2}, 3, 1}},
        {.type = SHAPE_HEIGHTFIELD, .heightfield = {2, 3, (float[]){1, 2, 3, 4, 5, 6}, 1, 1, (uint32_t[]){1}, 1}},
        {.type = SHAPE_COMPOUND, .compound = {parts, 2}}};
    cr_assert(world_define(w, "hull", 4, hull_shape));
    shape_release(hull_shape);
    for (size_t i = 0; i <= 4; i++) {
        const shape *s = i < 4 ? shape_create(&descriptions[i], 3) : shape_retain(world_shape(w, "hull", 4));
        body_spec body = {first + i, i, s, {vec_of(i, 0, 0), ROTATION_NONE, 1 + i}, 3, vec_of(0, i, 0), 0};
        cr_assert(world_put(w, &body, false));
        shape_release(s);
    }
}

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

static void free_records(void) {
    world_undo(source);
    world_destroy(source);
    tier_release(frozen);
    memory_free(records[0].data);
    memory_free(records[1].data);
    cr_assert_eq(memory_in_use(), 0);
}

static record_status read_back(const stored_record *first, const stored_record *second) {
    replay r = {0};
    replay_add(&r, first->data, first->size);
    replay_add(&r, second->data, second->size);
    world *w = replay_finish(&r, 5);
    cr_assert_eq(w != NULL, r.status == RECORD_OK);
    if (w)
        world_destroy(w);
    return r.status;
}

Test(records, must_come_in_order) {
    make_records();
    cr_assert_eq(read_back(&records[0], &records[1]), RECORD_OK);
    cr_assert_eq(read_back(&records[1], &records[0]), RECORD_DAMAGED);
    cr_assert_eq(read_back(&records[0], &records[0]), RECORD_DAMAGED);
    free_records();
}

Test(records, any_allocation_may_fail) {
    make_records();
    size_t before = memory_in_use();
    long nth = 1;
    for (bool failed = true; failed; nth++) {
        memory_fail_at(nth);
        world_head head = head_at(5);
        stored_record snapshot = {0}, changes = {0};
        bool written = record_snapshot(frozen, &head, &snapshot) && record_changes(source, &head, &changes);
        record_status status = written ? read_back(&records[0], &changes) : RECORD_NO_MEMORY;
        failed = memory_fail_at(0) == 0;
        cr_assert(status == RECORD_OK || (failed && status == RECORD_NO_MEMORY));
        memory_free(snapshot.data);
        memory_free(changes.data);
        cr_assert_eq(memory_in_use(), before, "allocation %ld", nth);
    }
    cr_assert_gt(nth, 20);
    free_records();
}

Test(records, every_changed_byte_and_every_cut_is_noticed) {
    make_records();
    for (size_t i = 0; i < records[1].size; i++) {
        cr_assert_eq(read_back(&records[0], &(stored_record){.data = records[1].data, .size = i}), RECORD_DAMAGED);
        records[1].data[i] ^= 0x10;
        cr_assert_eq(read_back(&records[0], &records[1]), RECORD_DAMAGED);
        records[1].data[i] ^= 0x10;
    }
    free_records();
}

Test(records, nonsense_under_a_good_checksum_is_safe) {
    make_records();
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

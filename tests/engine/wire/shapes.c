#include <criterion/criterion.h>

#include "engine/base/memory.h"
#include "engine/wire/describe.h"
#include "engine/wire/frame.h"
#include "engine/wire/shapes.h"
#include "engine/wire/unpack.h"

TestSuite(shapes, .timeout = 60);

static const shape *unpack(const buffer *bytes, failure *why) {
    arena memory = {0};
    msgpack_object object;
    decoder reader = {&memory, why, 3, 1e9};
    why->code = ERROR_NONE;
    bool unpacked = unpack_whole(bytes->data, bytes->size, &memory, &object, why);
    record op;
    record_begin(&op, &reader, NULL, KEY_NONE, -1);
    op.present[KEY_SHAPE] = unpacked;
    op.values[KEY_SHAPE] = &object;
    shape_source *source = read_shape(&op, KEY_SHAPE, NO_COLUMNS, false);
    if (source && !shape_source_build(source, 3, shape_create_until, NULL))
        fail_no_memory(why);
    const shape *s = source ? shape_retain(source->built) : NULL;
    if (source)
        shape_source_release(source);
    arena_free(&memory);
    return s;
}

// Each allocation fails in turn, until the shape comes back as it went.
static void check_round_trip(const shape *description) {
    const shape *original = shape_create(description, 3), *copy = NULL;
    buffer bytes = {0}, again = {0};
    pack_shape(&bytes, original, 3);
    cr_expect_leq(shape_least_size(original, 3), bytes.size);
    size_t before = memory_in_use();
    for (long nth = 1; !copy; nth++) {
        failure why;
        memory_fail_at(nth);
        copy = unpack(&bytes, &why);
        memory_fail_at(0);
        cr_assert(copy || (why.code == ERROR_NO_MEMORY && memory_in_use() == before), "%s", why.message);
    }
    pack_shape(&again, copy, 3);
    cr_expect(again.size == bytes.size && memcmp(again.data, bytes.data, bytes.size) == 0);
    shape_release(original);
    shape_release(copy);
    buffer_free(&bytes);
    buffer_free(&again);
}

Test(shapes, every_type_comes_back_as_it_went) {
    const vec points[] = {{{0, 0, 0}}, {{1, 0, 0}}, {{0, 1, 0}}, {{0, 0, 1}}, {{0.1, 0.1, 0.1}}};
    const float numbers[] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    const uint32_t indices[] = {0, 1, 2}, holes[] = {3};
    const shape box = {.type = SHAPE_BOX, .half = {{1, 2, 3}}};
    const shape cloud = {.type = SHAPE_HULL, .hull = {.points = points, .count = 5}};
    const shape *rock = shape_create(&cloud, 3);
    const compound_part parts[] = {{&box, {{1, 0, 0}}, {0, 1, 0, 0}}, {rock, {{0, 5, 0}}, ROTATION_NONE}};
    check_round_trip(&box);
    check_round_trip(&cloud);
    check_round_trip(&(shape){.type = SHAPE_SPHERE, .radius = 0.1});
    check_round_trip(&(shape){.type = SHAPE_CAPSULE, .radius = 0.5, .a = points[1], .b = points[2]});
    check_round_trip(&(shape){.type = SHAPE_MESH, .mesh = {numbers, indices, 3, 1}});
    check_round_trip(&(shape){.type = SHAPE_HEIGHTFIELD, .heightfield = {3, 3, numbers, 1, 2, holes, 1}});
    check_round_trip(&(shape){.type = SHAPE_COMPOUND, .compound = {parts, 2}});
    shape_release(rock);
    cr_expect_eq(memory_in_use(), 0);
}

// What copies cost in memory, and paging through ids while they change.
#include <criterion/criterion.h>
#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/world/state.h"

TestSuite(copies, .timeout = 120);

static const world_settings settings = {.dim = 3, .tolerance = 1e-4};

static void keep(world *w) {
    cr_assert(world_settle(w));
    world_keep(w);
}

static void put(world *w, uint64_t id) {
    const shape box = {.type = SHAPE_BOX, .half = {{0.4, 0.4, 0.4}}};
    body_spec spec = {
        .id = id, .shape = &box, .pose = {vec_of(id % 100, floor(id / 100.0), 0), ROTATION_NONE, 1}, .layers = 1};
    if (!world_put(w, &spec, false))
        cr_assert_fail();
}

static void fill(world *w, uint64_t first, size_t count) {
    for (size_t i = 0; i < count; i++)
        put(w, first + i);
    keep(w);
}

static int depth_of(const world *w) {
    int depth = 0;
    for (const tier *t = w->top; t; t = t->below)
        depth++;
    return depth;
}

static void destroy_all(world **worlds, size_t count) {
    for (size_t i = 0; i < count; i++)
        world_destroy(worlds[i]);
    cr_assert_eq(memory_in_use(), 0);
}

Test(copies, of_a_world_that_was_filled_after_its_first_copy_share_its_bodies) {
    world *worlds[22] = {world_create(&settings)};
    fill(worlds[0], 1, 1);
    worlds[1] = world_copy(worlds[0], &settings);
    fill(worlds[0], 2, 20000);
    size_t before = memory_in_use();
    for (size_t i = 2; i < 22; i++) {
        worlds[i] = world_copy(worlds[0], &settings);
        fill(worlds[0], 30000 + i, 1);
    }
    cr_assert_lt(memory_in_use(), before + before / 10);
    destroy_all(worlds, 22);
}

Test(copies, in_a_chain_take_little_each_and_stay_shallow) {
    enum { CHAIN = 2000 };
    static world *worlds[CHAIN];
    for (size_t i = 0; i < CHAIN; i++) {
        worlds[i] = i ? world_copy(worlds[i - 1], &settings) : world_create(&settings);
        fill(worlds[i], i + 1, 1);
        cr_assert_leq(depth_of(worlds[i]), 7);
    }
    cr_assert_lt(memory_in_use(), CHAIN * 12000, "%zu bytes", memory_in_use());
    for (uint64_t id = 1; id <= CHAIN; id++)
        cr_assert_eq(world_get(worlds[CHAIN / 2], id, &(body_view){0}), id <= CHAIN / 2 + 1);
    destroy_all(worlds, CHAIN);
}

Test(copies, on_one_stack_merge_it_once) {
    world *worlds[42] = {world_create(&settings)};
    fill(worlds[0], 1, 5000);
    worlds[1] = world_copy(worlds[0], &settings);
    fill(worlds[0], 5001, 5000);
    size_t before = memory_in_use();
    for (size_t i = 2; i < 42; i += 2) {
        worlds[i] = world_copy(worlds[0], &settings);
        fill(worlds[i], 20000, 1);
        worlds[i + 1] = world_copy(worlds[i], &settings);
    }
    cr_assert_lt(memory_in_use(), 5 * before / 2);
    destroy_all(worlds, 42);
}

enum { IDS = 12000 };

static void check_page(const world *w, const bool *exists, uint64_t after, size_t limit) {
    uint64_t ids[64];
    bool more, expect_more = false;
    size_t count = world_scan(w, after, ids, limit, &more), matched = 0;
    for (uint64_t id = after + 1; id < IDS && !expect_more; id++) {
        expect_more = exists[id] && matched == limit;
        if (exists[id] && !expect_more && (matched == count || ids[matched++] != id))
            cr_assert_fail("after %lu: %lu is missing", after, id);
    }
    cr_assert(matched == count && more == expect_more);
}

Test(copies, scan_follows_writes_undoing_and_copies) {
    static bool exists[IDS], kept[IDS];
    rng random = {7};
    world *worlds[2] = {world_create(&settings)}, *w = worlds[0];
    uint64_t lowest = 1;
    for (int round = 0; round < 600; round++) {
        for (uint32_t writes = round % 200 ? rng_below(&random, 40) : 6000; writes--;) {
            uint32_t kind = rng_below(&random, 8);
            uint64_t id = kind == 0 ? lowest++ % (IDS - 1) + 1 : 1 + rng_below(&random, IDS - 1);
            if ((exists[id] = kind > 2))
                put(w, id);
            else
                cr_assert(world_remove(w, id, &(bool){0}));
        }
        check_page(w, exists, rng_below(&random, IDS), rng_below(&random, 64));
        if (round % 5 == 4) {
            world_undo(w);
            memcpy(exists, kept, sizeof kept);
        } else {
            keep(w);
            memcpy(kept, exists, sizeof kept);
        }
        if (round % 70 == 69) {
            world_destroy(worlds[1]);
            worlds[1] = round % 140 == 69 ? world_copy(w, &settings) : NULL;
        }
        check_page(w, exists, 0, 50);
        check_page(w, exists, IDS - rng_below(&random, 100), 50);
    }
    destroy_all(worlds, 2);
}

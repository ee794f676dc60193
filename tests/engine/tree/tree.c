#include <criterion/criterion.h>

#include "engine/base/memory.h"
#include "engine/base/random.h"
#include "engine/tree/validate.h"
#include "engine/tree/walk.h"

enum { ITEMS = 3000 };

static tree_entry entries[ITEMS];
static bool present[ITEMS];

TestSuite(tree, .timeout = 200);

static box32 random_box(rng *r, int dim) {
    box32 box = {0};
    for (int axis = 0; axis < dim; axis++) {
        box.low[axis] = rng_between(r, -50, 50);
        box.high[axis] = box.low[axis] + rng_below(r, 8);
    }
    return box;
}

static void expect_sound(const tree *t) {
    const char *broken = tree_validate(t);
    cr_assert_null(broken, "%s", broken);
    size_t count = 0;
    for (uint32_t i = 0; i < ITEMS; i++) {
        count += present[i];
        if (present[i] && !tree_holds(t, i, entry_box(entries + i), entries[i].layers))
            cr_assert_fail("item %u is lost", i);
    }
    cr_assert_eq(t->count, count);
}

static void change_at_random(tree *t, rng *r, uint32_t item) {
    entries[item] = entry_of(item, random_box(r, t->dim), 1 + rng_below(r, 7));
    if (!present[item])
        present[item] = tree_add(t, entries + item, 1, BUILD_QUICK);
    else if (rng_below(r, 3))
        tree_update(t, item, entry_box(entries + item), entries[item].layers, rng_below(r, 2));
    else
        tree_remove(t, item), present[item] = false;
}

// Whether the path meets the box, which is first widened by `slack`.
static bool crosses(float4 from, float4 by, box32 box, double clip, double slack) {
    double enter = 0, leave = clip;
    for (int axis = 0; axis < 3; axis++) {
        double low = box.low[axis] - slack - from[axis], high = box.high[axis] + slack - from[axis];
        if (by[axis] == 0 && (low > 0 || high < 0))
            return false;
        if (by[axis] != 0) {
            enter = fmax(enter, fmin(low / by[axis], high / by[axis]));
            leave = fmin(leave, fmax(low / by[axis], high / by[axis]));
        }
    }
    return enter <= leave;
}

// Walks on until the walker stops at an item. False when it has finished.
static bool next_item(walk *w) {
    return walk_advance(w) && walk_stopped_at(w, CHILD_ITEM).count == 1;
}

static void check_walk(const tree *t, rng *r, simd_level simd) {
    static walker k;
    static walk w;
    float4 from = random_box(r, t->dim).low, by = random_box(r, t->dim).low;
    // Along a face, which the walk must not lose.
    uint32_t axis = rng_below(r, t->dim);
    if (rng_below(r, 2))
        from[axis] = entries[rng_below(r, ITEMS)].high[axis], by[axis] = 0;
    k.probe = probe_path(from, by, (box32){0});
    k.clip = probe_key(PROBE_PATH, 0.75);
    k.mask = 3;
    walk_start(&w, PROBE_PATH, t->dim, simd);
    walker_begin(&w, &k, t->nodes);
    int met[ITEMS] = {0};
    for (; next_item(&w); walk_resume(&w, &k))
        met[walker_item(&k)]++;
    for (uint32_t i = 0; i < ITEMS; i++) {
        bool seen = present[i] && entries[i].layers & 3;
        if (met[i] < (seen && crosses(from, by, entry_box(entries + i), 0.75, 0)) ||
            met[i] > (seen && crosses(from, by, entry_box(entries + i), 0.75, 1e-3)))
            cr_assert_fail("item %u was met %d times", i, met[i]);
    }
}

Test(tree, stays_sound_and_walks_meet_what_they_cross) {
    for (int dim = 2; dim <= 3; dim++) {
        rng r = {dim};
        tree t = {.dim = dim};
        memset(present, 0, sizeof present);
        for (int round = 0; round < 200; round++) {
            for (uint32_t changes = 1 + rng_below(&r, 200); changes; changes--)
                change_at_random(&t, &r, rng_below(&r, ITEMS));
            expect_sound(&t);
            round % 50 < 40 ? tree_refit(&t) : tree_maintain(&t, round % 100 < 50 ? BUILD_BEST : BUILD_QUICK);
            expect_sound(&t);
            for (simd_level simd = SIMD_BASELINE; simd_supported(simd); simd++)
                check_walk(&t, &r, simd);
        }
        tree_clear(&t);
    }
}

Test(tree, a_walk_meets_the_nearest_first_and_forgets_what_is_clipped) {
    for (simd_level simd = SIMD_BASELINE; simd_supported(simd); simd++) {
        for (uint32_t stride = 1; stride < 64; stride += 2) {
            tree_node node;
            for (uint32_t lane = 0; lane < TREE_WIDTH; lane++) {
                uint32_t item = (lane * stride + stride / 8) % 8;
                node_set_lane(&node, lane, TREE_ITEM | item, (box32){{item + 1, -1, -1}, {item + 9, 1, 1}}, 1);
            }
            static walker k;
            static walk w;
            k.probe = probe_path(float4_all(0), (float4){10}, (box32){0}), k.clip = 1, k.mask = 1;
            walk_start(&w, PROBE_PATH, 3, simd);
            walker_begin(&w, &k, &node);
            uint32_t next = 0;
            for (; next_item(&w); walk_resume(&w, &k)) {
                cr_assert_eq(walker_item(&k), next++);
                if (next == 3)
                    walker_clip(&w, &k, 0.65f);
            }
            cr_assert_eq(next, 6);
        }
    }
}

static void expect_shallow(void) {
    for (build_quality quality = BUILD_BEST; quality <= BUILD_QUICK; quality++) {
        static tree_entry copy[ITEMS];
        memcpy(copy, entries, sizeof copy);
        packed_tree built;
        size_t items = 0;
        cr_assert(tree_build(copy, ITEMS, 2, quality, &built));
        cr_assert_null(packed_tree_validate(&built, &items));
        cr_assert_lt(built.depth, TREE_MAX_DEPTH);
        cr_assert_eq(items, ITEMS);
        memory_free(built.nodes);
    }
}

Test(tree, boxes_in_one_place_give_a_shallow_tree) {
    for (uint32_t i = 0; i < ITEMS; i++)
        entries[i] = entry_of(i, (box32){{1, 1}, {1, 1}}, 1);
    expect_shallow();
}

Test(tree, boxes_that_grow_without_end_give_a_shallow_tree) {
    for (uint32_t i = 0; i < ITEMS; i++) {
        float size = powf(1.03f, i) * 1e-20f;
        entries[i] = entry_of(i, (box32){{size, 0}, {2 * size, size}}, 1);
    }
    expect_shallow();
}

Test(tree, the_validator_finds_each_kind_of_damage) {
    rng r = {1};
    tree t = {.dim = 3};
    for (uint32_t i = 0; i < ITEMS; i++)
        entries[i] = entry_of(i, random_box(&r, 3), 1);
    cr_assert(tree_add(&t, entries, ITEMS, BUILD_BEST));
    void *words[] = {&t.nodes->child[0], &t.nodes->layers[0], &t.nodes->planes[1][0][0],
                     &t.links[1].parent, &t.places[7],        &t.count,
                     &t.free_count};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        cr_assert_null(tree_validate(&t));
        *(char *)words[i] ^= 2;
        cr_assert_not_null(tree_validate(&t), "damage %zu", i);
        *(char *)words[i] ^= 2;
    }
    tree_clear(&t);
}

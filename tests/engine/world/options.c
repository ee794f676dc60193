// `sight`, and the details that a query may omit, each held against the same query without.
#include <criterion/criterion.h>

#include "engine/world/stage.h"

enum { BODIES = 40 };

static world *crowded_world(dice *d, uint64_t seed) {
    dice_init(d, seed, 2 + seed % 2);
    d->size = d->dim == 2 ? 20 : 8;
    world *w = stage_world(d->dim, 0);
    for (uint64_t id = 1; id <= BODIES; id++) {
        model_body b = dice_body(d, id);
        stage_put(w, id, dice_one_in(d, 4) ? d->shapes[dice_below(d, DICE_SHAPES)] : &b.value, stage_pose(d));
    }
    return w;
}

TestSuite(options, .timeout = 200);

// Whether a body other than the hit's is met on the way to its point.
static bool is_hidden(const world *w, const query *row, const hit *h) {
    query_options blocking = ALL;
    blocking.graze = false;
    query ray = {.path = {row->path.from, h->point}, .options = &blocking, .mask = row->sight, .ignore = row->ignore};
    answer met = stage_ask(w, QUERY_RAY, ray);
    for (const hit *other = met.hits; other < met.hits + met.count; other++)
        if (other->body != h->body && (1 - other->t) * h->distance > TOLERANCE)
            return true;
    return false;
}

Test(options, sight_keeps_the_nearest_that_a_ray_reaches) {
    size_t kept = 0, dropped = 0;
    for (uint64_t seed = 0; seed < stage_seeds(60); seed++) {
        dice d;
        world *w = crowded_world(&d, seed);
        for (int i = 0; i < 30; i++) {
            query row = {.within = 12, .mask = 1 + dice_below(&d, 3), .ignore = dice_below(&d, BODIES)};
            for (int axis = 0; axis < d.dim; axis++)
                row.path.from.axis[axis] = d.centre.axis[axis] + rng_between(&d.random, -d.size, d.size);
            answer all = stage_ask(w, QUERY_NEAREST, row);
            query_options limited = ALL;
            limited.limit = dice_one_in(&d, 3) ? UINT32_MAX : 1 + dice_below(&d, 3);
            row.options = &limited;
            row.sight = 1 + dice_below(&d, 3);
            answer got = stage_ask(w, QUERY_NEAREST, row);
            size_t count = 0;
            for (const hit *h = all.hits; h < all.hits + all.count && count < limited.limit; h++) {
                if (is_hidden(w, &row, h))
                    dropped++;
                else if (count >= got.count || got.hits[count++].body != h->body)
                    cr_assert_fail("seed %lu, query %d: body %lu is in sight", seed, i, h->body);
            }
            cr_assert_eq(got.count, count, "seed %lu, query %d", seed, i);
            kept += count;
        }
        world_destroy(w);
        dice_clear(&d);
    }
    cr_assert(kept > 1000 && dropped > 1000);
}

static bool same_but_for(const hit *a, const hit *b, uint8_t omit) {
    return a->body == b->body && a->t == b->t && a->inside == b->inside && a->back == b->back &&
           (omit & DETAIL_POINT || vec_equal(a->point, b->point)) &&
           (omit & DETAIL_NORMAL || vec_equal(a->normal, b->normal)) &&
           (omit & DETAIL_PART || (a->part == b->part && a->depth == b->depth));
}

Test(options, omitting_a_detail_changes_no_other) {
    size_t hits = 0;
    for (uint64_t seed = 0; seed < stage_seeds(60); seed++) {
        dice d;
        world *w = crowded_world(&d, seed);
        for (int i = 0; i < 200; i++) {
            query_storage storage;
            query row = dice_query(&d, BODIES, &storage);
            query_kind kind = i % 4;
            if (kind >= QUERY_OVERLAP || storage.options.mode == MODE_ANY)
                storage.options.mode = MODE_ALL;
            answer whole = stage_ask(w, kind, row);
            storage.options.omit = dice_one_in(&d, 2) ? DETAIL_ALL : dice_below(&d, DETAIL_ALL);
            answer got = stage_ask(w, kind, row);
            bool same = got.count == whole.count;
            for (size_t n = 0; same && n < got.count; n++)
                same = same_but_for(got.hits + n, whole.hits + n, storage.options.omit);
            if (!same)
                cr_assert_fail("seed %lu, query %d", seed, i);
            hits += got.count;
        }
        world_destroy(w);
        dice_clear(&d);
    }
    cr_assert_gt(hits, 5000);
}

static vec whole_point(dice *d) {
    vec point;
    for (int axis = 0; axis < 3; axis++)
        point.axis[axis] = (double)dice_below(d, 5) - 2;
    return point;
}

// Whole numbers put many hits exactly on a seam, where the normal is corrected before the point is lifted along it.
Test(options, a_point_on_a_seam_is_the_same_without_its_normal) {
    convex cube = stage_shape(&(shape){.type = SHAPE_BOX, .half = {{1, 1, 1}}}, ROTATION_NONE, 3);
    query_options point_only = CLOSEST;
    point_only.omit = DETAIL_ALL & ~DETAIL_POINT;
    size_t on_seams = 0;
    for (uint64_t seed = 0; seed < stage_seeds(200); seed++) {
        dice d;
        dice_init(&d, seed, 3);
        float corners[12];
        for (int i = 0; i < 12; i++)
            corners[i] = (float)dice_below(&d, 5) - 2;
        world *w = stage_world(3, 0);
        const shape *sheet =
            shape_create(&(shape){.type = SHAPE_MESH, .mesh = {corners, (uint32_t[]){0, 1, 2, 1, 2, 3}, 4, 2}}, 3);
        stage_put(w, 1, sheet, (pose){.rotation = ROTATION_NONE, .scale = 1});
        shape_release(sheet);
        for (int i = 0; i < 100; i++) {
            query row = {.path = {whole_point(&d), whole_point(&d)}, .shape = &cube, .options = &CLOSEST};
            answer whole = stage_ask(w, QUERY_SWEEP, row);
            row.options = &point_only;
            answer got = stage_ask(w, QUERY_SWEEP, row);
            if (got.count != whole.count || (got.count && !same_but_for(got.hits, whole.hits, point_only.omit)))
                cr_assert_fail("seed %lu, query %d", seed, i);
            on_seams += got.count && got.hits->on_seam;
        }
        world_destroy(w);
        dice_clear(&d);
    }
    cr_assert_gt(on_seams, 100);
}

// Whatever a group decides, the scalar test decides too, with the same bits and under any rules.
#include <criterion/criterion.h>
#include <string.h>

#include "engine/base/random.h"
#include "engine/geom/pair.h"
#include "engine/geom/ray_group.h"

typedef enum { TRIANGLES, BOXES, CAPSULES } target_kind;

enum { GROUPS = 4000 };

static ray_group group;

// Numbers from a small lattice make rays meet edges, lie in faces and start on surfaces.
static vec random_vec(rng *r, bool lattice, int dim, double size) {
    vec v = {0};
    for (int i = 0; i < dim; i++)
        v.axis[i] = size * (lattice ? rng_below(r, 5) - 2.0 : rng_between(r, -2, 2));
    return v;
}

static void fill_row(rng *r, target_kind kind, int dim, size_t row, bool lattice) {
    double size = lattice ? 1 : pow(10, rng_between(r, -3, 3));
    vec origin = random_vec(r, lattice, dim, rng_below(r, 4) ? 0 : 1e6), corner[3];
    for (int i = 0; i < 3; i++)
        corner[i] = vec_add(origin, random_vec(r, lattice, dim, size));
    if (kind == BOXES) {
        corner[1] = vec_abs(random_vec(r, lattice, dim, size));
        corner[1].z = dim == 2 ? 1 : corner[1].z;
    }
    if (kind == CAPSULES && !rng_below(r, 4))
        corner[1] = corner[0];
    for (int i = 0; i < 3; i++)
        vec_column_set(group.corner + i, row, corner[i]);
    vec from = vec_add(origin, random_vec(r, lattice, dim, 2 * size));
    vec_column_set(&group.from, row, from);
    vec_column_set(&group.to, row, vec_lerp(from, vec_add(origin, random_vec(r, lattice, dim, size / 2)), 2));
    if (kind == TRIANGLES)
        group.tolerance[row] = 1e-4;
    else
        group.radius[row] = fabs(random_vec(r, lattice, 1, size).x);
}

static bool scalar_test(target_kind kind, int dim, size_t row, const ray_rules *rules, ray_hit *out) {
    segment path = {vec_column_get(&group.from, row), vec_column_get(&group.to, row)};
    convex c = {.kind = CONVEX_CAPSULE, .radius = group.radius[row]};
    for (int i = 0; i < 3; i++)
        c.corner[i] = vec_column_get(group.corner + i, row);
    if (kind == TRIANGLES)
        return ray_facet(&path, c.corner, rules->tolerance, 1, 3, out);
    if (kind == BOXES)
        convex_box(&c, c.corner[1], &(frame){.position = c.corner[0], .scale = 1});
    return ray_convex(&path, &c, rules, 1, dim, out);
}

static bool agrees(target_kind kind, int dim, size_t row, const ray_rules *rules) {
    ray_hit h;
    if (!scalar_test(kind, dim, row, rules, &h))
        return group.outcome[row] == RAY_MISSES;
    ray_hit got = {group.t[row],
                   group.exit[row],
                   vec_column_get(&group.point, row),
                   vec_column_get(&group.normal, row),
                   vec_column_get(&group.exit_normal, row),
                   .back = group.outcome[row] == RAY_HITS_BACK};
    return group.outcome[row] & RAY_HITS && !memcmp(&h, &got, offsetof(ray_hit, on_rim) + sizeof h.on_rim);
}

static void compare(const ray_group_tests *tests, target_kind kind, int dim) {
    rng r = {kind * 10 + dim};
    size_t hits = 0, misses = 0;
    for (int round = 0; round < GROUPS; round++) {
        size_t count = 1 + rng_below(&r, RAY_GROUP);
        for (size_t row = 0; row < count; row++)
            fill_row(&r, kind, dim, row, round % 2);
        (kind == TRIANGLES ? tests->triangles : kind == BOXES ? tests->boxes : tests->capsules)(&group, count);
        for (size_t row = 0; row < count; row++) {
            ray_rules rules = {.tolerance = 1e-4, .inside = rng_below(&r, 2), .graze = rng_below(&r, 2)};
            if (group.outcome[row] != RAY_UNDECIDED && !agrees(kind, dim, row, &rules))
                cr_assert_fail("kind %d in %dD, round %d, row %zu", kind, dim, round, row);
            hits += (group.outcome[row] & RAY_HITS) != 0;
            misses += group.outcome[row] == RAY_MISSES;
        }
    }
    cr_assert(hits > GROUPS / 2 && misses > GROUPS, "it decided only %zu hits and %zu misses", hits, misses);
}

static void compare_all(const ray_group_tests *tests) {
    compare(tests, TRIANGLES, 3);
    for (int dim = 2; dim <= 3; dim++) {
        compare(tests, BOXES, dim);
        compare(tests, CAPSULES, dim);
    }
}

Test(ray_group, baseline_gives_the_bits_of_the_scalar_tests) {
    compare_all(&ray_group_baseline);
}

#if defined(__x86_64__)
Test(ray_group, avx2_gives_the_bits_of_the_scalar_tests) {
    if (!__builtin_cpu_supports("avx2"))
        cr_skip_test("this processor has no avx2");
    compare_all(&ray_group_avx2);
}

Test(ray_group, avx512_gives_the_bits_of_the_scalar_tests) {
    if (!__builtin_cpu_supports("avx512dq"))
        cr_skip_test("this processor has no avx512");
    compare_all(&ray_group_avx512);
}
#endif

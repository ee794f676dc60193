// Whatever a group decides, sweep_convex decides too, with the same bits.
#include "engine/geom/sweep_group.h"

#include <string.h>

#include "engine/geom/piece.h"

static sweep_group group;

typedef struct {
    convex shape, target;
    segment path;
    double limit;
} trial;

static trial random_trial(dice *d, bool on_box) {
    vec origin = random_vec(d, rng_below(&d->random, 4) ? 0 : 1e6), end = random_vec(d, 1), corners[3];
    double radius = rng_below(&d->random, 16) ? fabs(random_vec(d, 1).x) : TOLERANCE;
    trial t = {.path = random_path(d), .limit = rng_below(&d->random, 2) ? 1 : rng_between(&d->random, 0, 1)};
    t.path = (segment){vec_add(origin, t.path.from), vec_add(origin, t.path.to)};
    uint32_t form = rng_below(&d->random, 4);
    vec axis = form == 1 ? random_vec(d, 1) : vec_along(rng_below(&d->random, d->dim), 1);
    t.shape = form ? capsule_between(end, vec_add(end, axis), radius) : sphere_at(end, radius);
    for (int i = 0; i < 3; i++)
        corners[i] = random_vec(d, 2);
    t.target = on_box ? box_at(vec_add(origin, corners[0]), vec_abs(corners[1]))
                      : facet_of(vec_add(origin, corners[0]), vec_add(origin, corners[1]), vec_add(origin, corners[2]));
    return t;
}

static bool same_bits(vec a, vec b) {
    uint64_t bits[2][3];
    memcpy(bits[0], a.axis, sizeof bits[0]);
    memcpy(bits[1], b.axis, sizeof bits[1]);
    return !memcmp(bits[0], bits[1], sizeof bits[0]);
}

static void check_row(const trial *t, size_t row, int dim, int round) {
    contact c;
    bool hit = sweep_convex(&t->shape, &t->path, &t->target, TOLERANCE, t->limit, dim, &c);
    require(hit == (group.outcome[row] != GROUP_MISSES), "round %d, row %zu: the verdict", round, row);
    require(!hit || (c.t == group.t[row] && !c.inside && !c.on_seam &&
                     same_bits(c.point, vec_column_get(&group.point, row)) &&
                     same_bits(c.normal, vec_column_get(&group.normal, row))),
            "round %d, row %zu: the contact", round, row);
}

static void check_groups(const sweep_group_tests *tests) {
    size_t counts[2][GROUP_HITS_FRONT + 1] = {0};
    for (int round = 0; round < rounds(6000); round++) {
        dice d = dice_for(round);
        bool on_box = d.dim == 2 || rng_below(&d.random, 3) == 0;
        trial trials[SWEEP_GROUP];
        size_t count = 1 + rng_below(&d.random, SWEEP_GROUP);
        for (size_t row = 0; row < count; row++) {
            const trial *t = (trials[row] = random_trial(&d, on_box), trials + row);
            sweep_group_set(&group, row, &t->shape, &t->path, t->limit);
            const vec box[3] = {t->target.frame.position, t->target.half};
            for (int i = 0; i < 3; i++)
                vec_column_set(group.corner + i, row, on_box ? box[i] : t->target.corner[i]);
        }
        on_box ? tests->boxes(&group, count, TOLERANCE, d.dim) : tests->triangles(&group, count, TOLERANCE);
        for (size_t row = 0; row < count; row++) {
            counts[on_box][group.outcome[row]]++;
            if (group.outcome[row] != GROUP_UNDECIDED)
                check_row(trials + row, row, d.dim, round);
        }
    }
    for (int i = 0; i < 2; i++)
        cr_assert(counts[i][GROUP_HITS] > 1000 && counts[i][GROUP_MISSES] > counts[i][GROUP_UNDECIDED]);
    cr_assert_gt(counts[0][GROUP_HITS_FRONT], 50);
}

Test(sweep_group, baseline, .timeout = 120) {
    check_groups(&sweep_group_baseline);
}

#if defined(__x86_64__)
Test(sweep_group, avx2, .timeout = 120) {
    if (!__builtin_cpu_supports("avx2"))
        cr_skip_test("this processor has no AVX2");
    check_groups(&sweep_group_avx2);
}

Test(sweep_group, avx512, .timeout = 120) {
    if (!__builtin_cpu_supports("avx512dq"))
        cr_skip_test("this processor has no AVX-512");
    check_groups(&sweep_group_avx512);
}
#endif

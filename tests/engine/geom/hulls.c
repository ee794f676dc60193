#include <stdlib.h>

#include "engine/base/memory.h"
#include "engine/geom/hull.h"
#include "engine/geom/piece.h"

TestSuite(hulls, .timeout = 280);

// No point is outside a plane, every plane touches a point, and the hull reaches as far as the points every way.
static void check_hull(const vec *points, size_t count, dice *d, int round) {
    hull *h = hull_create(points, count, d->dim);
    double rounding = 1e-14 * greater(vec_reach(h->extent.low), vec_reach(h->extent.high));
    for (size_t i = 0; i < h->plane_count + 20; i += i < h->plane_count ? 1 + h->plane_count / 100 : 1) {
        vec direction = i < h->plane_count ? hull_normal(h, i) : random_vec(d, 1);
        double reach = -INFINITY;
        for (size_t k = 0; k < count; k++)
            reach = greater(reach, vec_dot(points[k], direction));
        require(fabs(vec_dot(hull_support(h, direction), direction) - reach) <= rounding, "round %d", round);
        require(i >= h->plane_count || fabs(h->planes[i / 2].offset[i % 2] - reach) <= rounding, "round %d", round);
    }
    hull_destroy(h);
}

Test(hulls, repeated_inner_collinear_and_coplanar_points_are_fine) {
    for (int round = 0; round < rounds(2000); round++) {
        dice d = dice_for(round);
        frame f;
        vec position = random_vec(&d, round % 3 ? 1 : 1000);
        frame_init(&f, &(pose){position, random_rotation(&d), 0.1}, d.dim);
        vec points[60];
        size_t count = 1 + rng_below(&d.random, 60);
        uint32_t sides[3] = {1 + rng_below(&d.random, 4), 1 + rng_below(&d.random, 4), 1 + rng_below(&d.random, 4)};
        for (size_t i = 0; i < count; i++) {
            vec cell = ORIGIN;
            for (int k = 0; k < d.dim; k++)
                cell.axis[k] = rng_below(&d.random, sides[k]);
            points[i] = frame_to_world(&f, cell);
        }
        check_hull(points, count, &d, round);
    }
}

Test(hulls, a_cube_of_many_points_has_six_planes) {
    vec points[125];
    for (int i = 0; i < 125; i++)
        points[i] = V3(i % 5, i / 5 % 5, floor(i / 25.0));
    for (int dim = 2; dim <= 3; dim++) {
        hull *h = hull_create(points, 125, dim);
        cr_assert_eq(h->plane_count, 2 * (size_t)dim);
        hull_destroy(h);
    }
}

Test(hulls, a_ball_a_cylinder_and_a_cone_of_many_points) {
    size_t count = rounds(6000);
    vec *points = calloc(count, sizeof *points);
    for (int form = 0; form < 3; form++) {
        dice d = {{1}, 3, false};
        for (size_t i = 0; i < count; i++) {
            rotation turn = rotation_from_angle(2 * M_PI * (double)(i - i % 2) / (double)count);
            vec rim = V3(turn.w, turn.z, i % 2 ? 1 : -1);
            points[i] = form == 0 ? vec_unit(random_vec(&d, 1)) : form == 1 || i % 2 ? rim : V3(0, 0, -1);
        }
        check_hull(points, count, &d, form);
    }
    free(points);
}

Test(hulls, two_round_hulls_behave_like_spheres) {
    dice d = {{2}, 3, false};
    static vec points[3000];
    for (int i = 0; i < 3000; i++)
        points[i] = vec_unit(random_vec(&d, 1));
    hull *h = hull_create(points, 3000, 3);
    convex ball = {.kind = CONVEX_HULL, .hull = h, .frame.scale = 1};
    for (int i = 0; i < 20; i++) {
        vec way = vec_unit(random_vec(&d, 1));
        contact c;
        double gap = separation_convex(&ball, vec_scale(way, i * 0.2), &ball, 3, &c);
        assert_near(gap, i * 0.2 - 2, 0.02);
        cr_assert(sweep_convex(&ball, &(segment){vec_scale(way, 4), ORIGIN}, &ball, TOLERANCE, 1, 3, &c));
        assert_near(c.t, 0.5, 0.005);
    }
    hull_destroy(h);
}

Test(hulls, a_box_lands_on_the_tip_of_a_finely_cut_cone) {
    static vec points[20001];
    for (int i = 0; i < 20000; i++) {
        rotation turn = rotation_from_angle(i * M_PI / 10000);
        points[i] = V3(turn.w, -1, turn.z);
    }
    hull *h = hull_create(points, 20001, 3);
    convex cone = {.kind = CONVEX_HULL, .hull = h, .frame.scale = 1}, box = box_at(ORIGIN, V3(1, 1, 1));
    contact c;
    cr_assert(sweep_convex(&box, &(segment){V2(0.2, 3), V2(0.2, -1)}, &cone, TOLERANCE, 1, 3, &c));
    assert_near(c.t, 0.5, 1e-14);
    assert_vec(c.normal, V2(0, 1), 1e-14);
    assert_vec(c.point, ORIGIN, 1e-14);
    hull_destroy(h);
}

Test(hulls, running_out_of_memory_leaves_nothing_behind) {
    for (int dim = 2; dim <= 3; dim++) {
        dice d = {{3}, dim, false};
        vec points[200];
        for (int i = 0; i < 200; i++)
            points[i] = vec_unit(random_vec(&d, 1));
        size_t before = memory_in_use();
        for (long nth = 1, left = 0; left == 0; nth++) {
            memory_fail_at(nth);
            hull *h = hull_create(points, 200, dim);
            left = memory_fail_at(0);
            cr_assert_eq(h != NULL, left != 0);
            hull_destroy(h);
            cr_assert_eq(memory_in_use(), before);
        }
    }
}

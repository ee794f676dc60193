// The rules for rays, case by case. The first few are bump.lua's: Liang-Barsky gives entry, exit and both normals.
#include "engine/geom/piece.h"

TestSuite(rays, .timeout = 280);

static const ray_rules usual = {TOLERANCE, true, true}, no_graze = {TOLERANCE, true, false};
static ray_hit hit;

static bool cast(convex solid, vec from, vec to, const ray_rules *rules, int dim) {
    return ray_convex(&(segment){from, to}, &solid, rules, 1, dim, &hit);
}

static bool cast_facet(convex facet, vec from, vec to, int dim) {
    return ray_facet(&(segment){from, to}, facet.corner, TOLERANCE, 1, dim, &hit);
}

Test(rays, a_box_clips_a_segment_to_its_entry_and_exit) {
    cr_assert(cast(box_at(V2(4, 2), V2(2, 1)), V2(0, 0), V2(4, 4), &usual, 2));
    cr_assert(hit.t == 0.5 && hit.exit == 0.75 && !hit.inside);
    assert_vec(hit.point, V2(2, 2), 0);
    assert_vec(hit.normal, V2(-1, 0), 0);
    assert_vec(hit.exit_normal, V2(0, 1), 0);
}

Test(rays, one_that_ends_inside_has_no_exit_normal) {
    cr_assert(cast(box_at(V2(4, 2), V2(2, 1)), V2(0, 2), V2(4, 2), &usual, 2));
    cr_assert(hit.t == 0.5 && hit.exit == 1);
    assert_vec(hit.exit_normal, ORIGIN, 0);
}

Test(rays, the_lowest_axis_wins_on_an_edge_or_corner) {
    convex box = box_at(ORIGIN, V3(1, 1, 1));
    cr_assert(cast(box, V3(2, 2, 2), V3(-2, -2, -2), &usual, 3));
    assert_vec(hit.normal, V3(1, 0, 0), 0);
    assert_vec(hit.exit_normal, V3(-1, 0, 0), 0);
    cr_assert(cast(box, V3(0, -2, 2), V3(0, 2, -2), &usual, 3));
    assert_vec(hit.normal, V3(0, -1, 0), 0);
}

Test(rays, none_slips_between_flush_tiles) {
    for (int i = 0; i < 1000; i++) {
        double seam = i * 0.1;
        bounds left = {V2(seam - 0.1, -1), V2(seam, 1)}, right = {V2(seam, -1), V2(seam + 0.1, 1)};
        segment path = {V2(seam - 1e-13 * (i % 3), 2), V2(seam + 1e-13 * (i % 5), -2)};
        require(ray_box(&path, &left, &usual, 0.25, 2, &hit) || ray_box(&path, &right, &usual, 0.25, 2, &hit), "%d", i);
    }
}

// Each solid reaches from -1 to 1 along x, and its top, at y = 1, is touched at x = 0.
static void check_surface_rules(convex solid, int dim) {
    cr_assert(cast(solid, V2(-1, 0), V2(3, 0), &usual, dim) && hit.t == 0 && !hit.inside && hit.exit == 0.5);
    assert_vec(hit.normal, V2(-1, 0), 0);
    cr_assert_not(cast(solid, V2(-1, 0), V2(-3, 0), &usual, dim));
    cr_assert_not(cast(solid, V2(-1 + TOLERANCE / 2, 0), V2(-3, 0), &usual, dim));
    cr_assert(cast(solid, V2(-1 + 2 * TOLERANCE, 0), V2(-3, 0), &usual, dim) && hit.inside);

    cr_assert(cast(solid, V2(-3, 0), V2(-1, 0), &usual, dim) && hit.t == 1);
    cr_assert_not(cast(solid, V2(-3, 0), V2(-1, 0), &no_graze, dim));
    cr_assert(cast(solid, V2(-4, 1), V2(4, 1), &usual, dim));
    cr_assert_not(cast(solid, V2(-4, 1), V2(4, 1), &no_graze, dim));
    cr_assert(cast(solid, V2(0, 1), V2(4, 1), &usual, dim) && hit.inside);

    cr_assert(cast(solid, ORIGIN, V2(4, 0), &no_graze, dim) && hit.inside && hit.t == 0 && hit.exit == 0.25);
    assert_vec(hit.normal, ORIGIN, 0);
    assert_vec(hit.exit_normal, V2(1, 0), 0);
    cr_assert_not(cast(solid, ORIGIN, V2(4, 0), &(ray_rules){TOLERANCE, false, true}, dim));

    cr_assert(cast(solid, V2(0.5, 0), V2(0.5, 0), &no_graze, dim) && hit.inside && hit.exit == 1);
    cr_assert(cast(solid, V2(1, 0), V2(1, 0), &usual, dim) && hit.inside);
    cr_assert_not(cast(solid, V2(1, 0), V2(1, 0), &no_graze, dim));
    cr_assert_not(cast(solid, V2(1.5, 0), V2(1.5, 0), &usual, dim));
}

Test(rays, every_solid_has_the_same_rules_at_its_surface) {
    for (int dim = 2; dim <= 3; dim++) {
        vec corners[8];
        for (int i = 0; i < 8; i++)
            corners[i] = V3(i & 1 ? 2 : -2, i & 2 ? 2 : -2, i & 4 ? 2 : -2);
        hull *cube = hull_create(corners, 8, dim);
        check_surface_rules((convex){.kind = CONVEX_HULL, .hull = cube, .frame.scale = 0.5}, dim);
        hull_destroy(cube);
        check_surface_rules(box_at(ORIGIN, V3(1, 1, dim - 2)), dim);
        check_surface_rules(sphere_at(ORIGIN, 1), dim);
        check_surface_rules(capsule_between(V3(0, 0, 2 - dim), V3(0, 0, dim - 2), 1), dim);
    }
}

Test(rays, a_small_sphere_from_very_far) {
    cr_assert(cast(sphere_at(ORIGIN, 0.5), V2(-1e9, 0.3), V2(1e9, 0.3), &usual, 3));
    assert_vec(hit.point, V2(-0.4, 0.3), 1e-6);
    assert_vec(hit.normal, V2(-0.8, 0.6), 1e-6);
    cr_assert_not(cast(sphere_at(ORIGIN, 0.5), V2(-1e9, 0.5001), V2(1e9, 0.5001), &usual, 3));
}

Test(rays, a_segment_in_2d_is_a_wall) {
    convex wall = capsule_between(V2(4, -1), V2(4, 1), 0);
    cr_assert(cast(wall, V2(8, 0), ORIGIN, &usual, 2) && hit.t == 0.5 && hit.exit == 0.5);
    assert_vec(hit.normal, V2(1, 0), 0);
    cr_assert(cast(wall, V2(4, -2), V2(4, 2), &usual, 2) && hit.t == 0.25 && hit.exit == 0.75);
    cr_assert_not(cast(wall, V2(4, 2), V2(4, 3), &usual, 2));
}

Test(rays, leading_into_a_facet_means_heading_to_its_back) {
    for (int dim = 2; dim <= 3; dim++) {
        convex floor =
            dim == 2 ? facet_of(V2(2, 0), V2(-2, 0), ORIGIN) : facet_of(V3(-2, 0, 1), V3(2, 0, 1), V3(0, 0, -1));
        cr_assert(cast_facet(floor, V2(0, 1), V2(0, -3), dim) && hit.t == 0.25 && !hit.back && !hit.on_rim);
        assert_vec(hit.normal, V2(0, 1), 0);
        cr_assert(cast_facet(floor, V2(0, -1), V2(0, 3), dim) && hit.t == 0.25 && hit.back);
        assert_vec(hit.normal, V2(0, -1), 0);
        cr_assert(cast_facet(floor, ORIGIN, V2(0, -1), dim) && hit.t == 0);
        cr_assert(cast_facet(floor, V2(0, 1), ORIGIN, dim) && hit.t == 1);
        cr_assert_not(cast_facet(floor, ORIGIN, V2(0, 1), dim));
        cr_assert_not(cast_facet(floor, V2(0, -TOLERANCE / 2), V2(0, 1), dim));
        cr_assert_not(cast_facet(floor, V2(-5, 0), V2(5, 0), dim));
        cr_assert_not(cast_facet(floor, ORIGIN, ORIGIN, dim));
    }
}

Test(rays, only_a_facet_of_exactly_no_area_is_degenerate) {
    cr_assert(facet_is_degenerate((vec[]){V3(0.1, 0.1, 7), V3(0.3, 0.3, 7), V3(1e9, 1e9, 7)}, 3));
    cr_assert_not(facet_is_degenerate((vec[]){V3(0.1, nextafter(0.1, 1), 7), V3(0.3, 0.3, 7), V3(1e9, 1e9, 7)}, 3));
    cr_assert(facet_is_degenerate((vec[]){V2(1, 2), V2(1, 2)}, 2));
}

// A lopsided octahedron, or a quadrilateral in 2D: corner 2 * axis is on the negative side, the next on the positive.
static void random_shell(dice *d, vec centre, vec corners[6]) {
    basis turn = rotation_basis(random_rotation(d), d->dim);
    for (int i = 0; i < 2 * d->dim; i++)
        corners[i] = vec_step(centre, turn.axis[i / 2], (i % 2 ? 1 : -1) * (1 + (double)rng_below(&d->random, 64)));
}

Test(rays, one_from_inside_a_closed_mesh_crosses_it_once_even_at_an_edge_or_corner) {
    int on_rim = 0, total = rounds(40000);
    for (int round = 0; round < total; round++) {
        dice d = dice_for(round);
        vec centre = random_vec(&d, round % 3 ? 1e6 : 1), corners[6];
        random_shell(&d, centre, corners);
        vec from = vec_step(centre, random_vec(&d, 1), 0.25), a = corners[rng_below(&d.random, 2)];
        vec aim = vec_lerp(a, corners[2 + rng_below(&d.random, 2 * d.dim - 2)], rng_below(&d.random, 8) / 8.0);
        segment path = {from, vec_lerp(from, aim, 2)};
        int crossings = 0;
        ray_hit first = {0};
        for (int i = 0; i < 1 << d.dim; i++) {
            vec facet[3] = {corners[i & 1], corners[2 + (i >> 1 & 1)], corners[d.dim == 3 ? 4 + (i >> 2) : 0]};
            if (!ray_facet(&path, facet, TOLERANCE, 1, d.dim, &hit))
                continue;
            crossings += !(crossings && first.on_rim && hit.on_rim && first.t == hit.t);
            first = hit;
        }
        require(crossings == 1 && fabs(first.t - 0.5) < 1e-7, "round %d: %d crossings", round, crossings);
        on_rim += first.on_rim;
    }
    cr_assert(on_rim > total / 10);
}

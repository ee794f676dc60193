// The rules for shapes, case by case, and their accuracy far from the origin and at very different sizes.
#include "engine/geom/oracle.h"

TestSuite(sweeps, .timeout = 280);

static contact c;

static bool sweep(convex shape, vec from, vec to, convex target, int dim) {
    return sweep_convex(&shape, &(segment){from, to}, &target, TOLERANCE, 1, dim, &c);
}

static bool overlap(convex shape, vec position, convex target, int dim) {
    return overlap_convex(&shape, position, &target, TOLERANCE, dim, &c);
}

static convex block_hull(vec position, vec half, int dim) {
    vec corners[8];
    for (int i = 0; i < 8; i++)
        corners[i] = V3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z);
    return (convex){.kind = CONVEX_HULL, .hull = hull_create(corners, 8, dim), .frame = frame_at(position)};
}

// Runs a check on each kind of shape, `size` from its middle to its foot, and each kind of floor, which has its top at
// y = 0 and reaches from x = 0 to `length`.
static void on_every_floor(double size, double length, void (*check)(convex shape, convex floor, int dim)) {
    for (int dim = 2; dim <= 3; dim++) {
        vec half = V3(size, size, dim == 3 ? size : 0), slab = V3(length / 2, 1, dim == 3 ? length : 0);
        convex shapes[] = {block_hull(ORIGIN, half, dim), box_at(ORIGIN, half), sphere_at(ORIGIN, size),
                           capsule_between(V2(0, -size / 2), V2(0, size / 2), size / 2),
                           capsule_between(V2(0, -size / 2), V2(size / 4, size / 2), size / 2)};
        convex floors[] = {block_hull(V2(slab.x, -1), slab, dim), box_at(V2(slab.x, -1), slab),
                           facet_of(V2(length, 0), V3(0, 0, -slab.z), V3(0, 0, slab.z))};
        for (int i = 0; i < 5 * 3; i++)
            check(shapes[i / 3], floors[i % 3], dim);
        hull_destroy((hull *)shapes[0].hull);
        hull_destroy((hull *)floors[0].hull);
    }
}

Test(sweeps, box_overlap_is_strict_as_in_bump_lua) {
    convex box = box_at(ORIGIN, V2(1, 1));
    cr_assert_not(overlap(box, V2(2, 0), box, 2));
    cr_assert_not(overlap(box, V2(2, 2), box, 2));
    cr_assert_not(overlap(sphere_at(ORIGIN, 0), V2(1, 0), box, 2));
    cr_assert_not(overlap_convex(&box, V2(2, 0), &box, 0, 2, &c));
    cr_assert(overlap(box, V2(1.75, 0.5), box, 2) && c.depth == 0.25);
    assert_vec(c.normal, V2(1, 0), 0);
}

static void check_resting(convex shape, convex floor, int dim) {
    for (int i = 0; i < 2; i++) {
        double y = 1 - i * TOLERANCE / 4;
        cr_assert_not(overlap(shape, V2(5, y), floor, dim));
        cr_assert_not(sweep(shape, V2(-5, y), V2(25, y), floor, dim), "sliding on and off");
        cr_assert_not(sweep(shape, V2(5, y), V2(6, 2), floor, dim), "leaving");
        cr_assert_not(sweep(shape, V2(4, 3), V2(5, y), floor, dim), "just reaching");
        cr_assert_not(sweep(shape, V2(5, y), V2(5, y), floor, dim), "standing");
        cr_assert(sweep(shape, V2(5, y), V2(6, 0), floor, dim) && c.t < 1e-14 && !c.inside && c.depth == 0);
        assert_vec(c.normal, V2(0, 1), 1e-14);
        assert_near(c.point.y, 0, 1e-14);
    }
    cr_assert(sweep(shape, V2(5, 0.75), V2(5, 9), floor, dim) && c.t == 0 && c.inside);
    assert_near(c.depth, 0.25, 1e-14);
    assert_vec(c.normal, V2(0, 1), 1e-14);
}

Test(sweeps, a_resting_shape_is_blocked_only_when_it_pushes_in) {
    on_every_floor(1, 20, check_resting);
}

static void check_seam(convex shape, convex floor, int dim) {
    cr_assert(sweep(shape, V2(-3, 1), V2(17, 1 - 3 * TOLERANCE), floor, dim));
    assert_vec(c.normal, V2(0, 1), 1e-14);
    cr_assert(sweep(shape, V2(-3, 0.8), V2(17, 0.8), floor, dim) && c.normal.x < -0.5, "a step is a wall");
}

Test(sweeps, a_seam_is_not_a_wall) {
    on_every_floor(1, 20, check_seam);
}

static void check_huge_floor(convex shape, convex floor, int dim) {
    dice d = {{7}, dim, false};
    for (int i = 0; i < rounds(200); i++) {
        vec from = vec_add(V2(5e5, 0), random_vec(&d, i % 2 ? 2e5 : 1e-3)), to = vec_add(from, random_vec(&d, 50));
        from.y = 1.01;
        to.y = -0.99;
        require(sweep(shape, from, to, floor, dim) && fabs(c.t - 0.5) < 1e-8, "%d: t is %.17g", i, c.t);
        require(vec_reach(vec_sub(c.normal, V2(0, 1))) < 1e-9 && fabs(c.point.y) < 1e-8, "%d", i);
        require(vec_reach(vec_sub(c.point, vec_lerp(from, to, 0.5))) < 0.0101, "%d", i);
        from.y = 0.004;
        require(overlap(shape, from, floor, dim) && fabs(c.depth - 0.006) < 1e-8, "%d: %.17g deep", i, c.depth);
    }
}

Test(sweeps, a_small_shape_on_a_huge_floor) {
    on_every_floor(0.01, 2e6, check_huge_floor);
}

Test(sweeps, corners_of_boxes_meet_with_a_face_normal) {
    convex cube = box_at(ORIGIN, V3(1, 1, 1)), same = block_hull(ORIGIN, V3(1, 1, 1), 3);
    for (int i = 0; i < 2; i++) {
        cr_assert(sweep(cube, V3(4, 4, 4), ORIGIN, i ? same : cube, 3));
        assert_near(c.t, 0.5, 1e-15);
        cr_assert(vec_reach(c.normal) == 1 && vec_length(c.normal) == 1);
        assert_vec(c.point, V3(1, 1, 1), 1e-14);
        cr_assert_not(sweep(cube, V3(4, 0, 0), V3(0, 4, 0), i ? same : cube, 3), "passing a corner");
    }
    hull_destroy((hull *)same.hull);
}

Test(sweeps, a_ball_clips_a_corner) {
    cr_assert(sweep(sphere_at(ORIGIN, 0.5), V2(-3.384, -2.712), V2(2.616, 5.288), box_at(V2(1, 0.5), V2(1, 0.5)), 2));
    assert_near(c.t, 0.486, 1e-14);
    assert_vec(c.point, V2(0, 1), 1e-14);
    assert_vec(c.normal, V2(-0.936, 0.352), 1e-13);
}

Test(sweeps, a_point_cannot_cross_a_surface) {
    convex dot = sphere_at(ORIGIN, 0), floor = facet_of(V3(0, 0, 0), V3(0, 0, 3), V3(3, 0, 3));
    cr_assert(sweep(dot, V3(1, 1, 1), V3(1, -1, 1), floor, 3) && c.t == 0.5, "through an edge");
    cr_assert(sweep(capsule_between(ORIGIN, V2(0, 1), 0), V3(1, 1, 1), V3(1, -3, 1), floor, 3) && c.t == 0.25);
    cr_assert(sweep(dot, V3(1, 0, 2), V3(1, -1, 2), floor, 3) && c.t == 0, "from where it rests");
    assert_vec(c.normal, V2(0, 1), 0);
    cr_assert_not(sweep(dot, V3(1, 0, 2), V3(1, 1, 2), floor, 3));
    cr_assert_not(sweep(dot, V3(-5, 0, 2), V3(5, 0, 2), floor, 3));

    cr_assert(sweep(dot, V3(1, -1, 2), V3(1, 1, 2), floor, 3));
    cr_assert(sweep(dot, V3(1, -1 + 2 * c.t, 2), V3(1, 1, 2), floor, 3), "from where it stopped behind");
    assert_vec(c.normal, V2(0, -1), 0);
    cr_assert(sweep(dot, V2(-1, 0), V2(1, 0), box_at(ORIGIN, V2(1e-6, 1)), 2), "a wall thinner than the tolerance");
}

static convex shifted(convex target, vec by) {
    target.frame.position = vec_add(target.frame.position, by);
    for (int i = 0; i < 3; i++)
        target.corner[i] = vec_add(target.corner[i], by);
    return target;
}

Test(sweeps, distance_from_the_origin_and_a_long_run_up_cost_only_their_rounding) {
    for (int round = 0; round < rounds(20000); round++) {
        dice d = dice_for(round);
        piece shape = random_piece(&d, 4, 0), target = random_piece(&d, 5, 1);
        segment path = random_path(&d);
        vec far = random_vec(&d, round % 8 < 4 ? 1e5 : 9e8), motion = vec_sub(path.to, path.from);
        double rounding = 1e-14 * vec_reach(far);
        if (sweep(shape.convex, path.from, path.to, target.convex, d.dim) && c.t > 1e-3 &&
            oracle_path_gap(&shape, path, &target, d.dim) < -10 * TOLERANCE) {
            contact near = c;
            double closing = -vec_dot(near.normal, motion), run_up = floor(vec_reach(far) / 8);
            require(
                sweep(shape.convex, vec_add(path.from, far), vec_add(path.to, far), shifted(target.convex, far), d.dim),
                "round %d: missed when far off", round);
            require(fabs(c.t - near.t) * closing <= rounding || d.lattice, "round %d: %g off", round, c.t - near.t);
            require(sweep(shape.convex, vec_step(path.from, motion, -run_up), path.to, target.convex, d.dim),
                    "round %d: missed after a run-up", round);
            double t = c.t * (run_up + 1) - run_up;
            require(fabs(t - near.t) * closing <= rounding || d.lattice, "round %d: %g off", round, t - near.t);
        }
        piece_release(&shape);
        piece_release(&target);
    }
}

// Long, thin and turned: the shapes on which a nearest point is hardest to find.
Test(sweeps, a_small_shape_meets_the_rim_of_a_huge_one) {
    for (int round = 0; round < rounds(10000); round++) {
        dice d = dice_for(round);
        d.lattice = false;
        frame f;
        vec position = random_vec(&d, 10);
        frame_init(&f, &(pose){position, random_rotation(&d), 1}, d.dim);
        piece shape = random_piece(&d, 4, 0);
        // Only the half of the floor near the origin, which is the same for both sizes, is within reach.
        contact found[2];
        bool hit[2];
        segment path = random_path(&d);
        for (int huge = 0; huge < 2; huge++) {
            double size = huge ? 1e6 : 100, z = d.dim == 3 ? size : 0;
            frame middle = f;
            middle.position = frame_to_world(&f, V2(size, -0.5));
            convex floors[3] = {block_hull(ORIGIN, V3(size, 0.5, z), d.dim), box_at(ORIGIN, V3(size, 0.5, z))};
            floors[0].frame = floors[1].frame = middle;
            convex_facet(&floors[2], (vec[]){V2(size, 0), V3(0, 0, -z), V3(0, 0, z)}, &f, d.dim);
            hit[huge] = sweep(shape.convex, frame_to_world(&f, path.from), frame_to_world(&f, path.to),
                              floors[round % 3], d.dim);
            found[huge] = c;
            hull_destroy((hull *)floors[0].hull);
        }
        require(hit[0] == hit[1], "round %d", round);
        double closing = fabs(vec_dot(found[0].normal, frame_turn(&f, vec_sub(path.to, path.from))));
        require(!hit[0] ||
                    (fabs(found[0].t - found[1].t) * closing < 1e-8 && fabs(found[0].depth - found[1].depth) < 1e-8),
                "round %d: t %g, depth %g off", round, found[0].t - found[1].t, found[0].depth - found[1].depth);
        piece_release(&shape);
    }
}

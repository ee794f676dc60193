#include "engine/geom/piece.h"

TestSuite(poses, .timeout = 280);

Test(poses, sine_and_cosine_are_right_to_the_last_bits) {
    rng random = {1};
    for (int i = 0; i < rounds(100000); i++) {
        double angle = rng_between(&random, -1, 1) * pow(10, i % 12 - 2);
        rotation r = rotation_from_angle(angle);
        require(fabs(r.z - sin(angle)) < 3e-16 && fabs(r.w - cos(angle)) < 3e-16 && r.x == angle, "%.17g", angle);
    }
    rotation r = rotation_from_angle(1e300);
    assert_near(r.z * r.z + r.w * r.w, 1, 1e-15);
}

Test(poses, quarter_turns_are_exact) {
    basis flat = rotation_basis(rotation_from_angle(3 * M_PI / 2), 2);
    assert_vec(flat.axis[0], V2(0, -1), 0);
    rotation r;
    cr_assert(rotation_from_quaternion(0, 1, 0, 1, &r));
    basis yaw = rotation_basis(r, 3);
    assert_vec(yaw.axis[0], V3(0, 0, -1), 0);
    assert_vec(yaw.axis[1], V3(0, 1, 0), 0);
}

Test(poses, a_quaternion_is_normalised_once) {
    rotation once, twice;
    cr_assert_not(rotation_from_quaternion(0, 0, 0, 0, &once));
    dice d = {{1}, 3, false};
    for (int i = 0; i < rounds(50000); i++) {
        double size = pow(10, i % 560 - 280);
        vec v = random_vec(&d, size);
        require(rotation_from_quaternion(v.x, v.y, v.z, size / 2, &once), "%d", i);
        require(rotation_from_quaternion(once.x, once.y, once.z, once.w, &twice), "%d", i);
        require(once.x == twice.x && once.y == twice.y && once.z == twice.z && once.w == twice.w, "%d", i);
        basis b = rotation_basis(once, 3);
        require(vec_reach(vec_sub(vec_cross(b.axis[0], b.axis[1]), b.axis[2])) < 2e-15, "%d", i);
    }
}

static double angle_between(double from, double to) {
    return rotation_between(rotation_from_angle(from), rotation_from_angle(to), 0.5, 2).x;
}

Test(poses, turning_takes_the_shorter_arc_and_a_half_turn_the_positive_one) {
    assert_near(angle_between(3, -3), M_PI, 1e-15);
    assert_near(angle_between(0, M_PI), M_PI_2, 1e-15);
    assert_near(angle_between(0, -M_PI), M_PI_2, 1e-15);
    assert_near(angle_between(0.1, 0.1 - M_PI), 0.1 + M_PI_2, 1e-15);
    rotation half = rotation_between(ROTATION_NONE, (rotation){0, 0, -M_SQRT1_2, -M_SQRT1_2}, 0.5, 3);
    basis b = rotation_basis(half, 3);
    assert_vec(b.axis[0], V2(M_SQRT1_2, M_SQRT1_2), 1e-15);
}

Test(poses, frames_compose_invert_and_bound) {
    for (int round = 0; round < rounds(2000); round++) {
        dice d = dice_for(round);
        frame f[2], both;
        for (int i = 0; i < 2; i++) {
            pose p = {random_vec(&d, 5), ROTATION_NONE, 1 + i};
            if (rng_below(&d.random, 2))
                p.rotation = random_rotation(&d);
            frame_init(&f[i], &p, d.dim);
        }
        frame_compose(&both, &f[1], &f[0]);
        vec point = random_vec(&d, 3), placed = frame_to_world(&both, point);
        require(vec_reach(vec_sub(placed, frame_to_world(&f[1], frame_to_world(&f[0], point)))) < 1e-13, "%d", round);
        require(vec_reach(vec_sub(frame_to_local(&both, placed), point)) < 1e-13, "%d", round);
        bounds b = frame_bounds(&both, (bounds){vec_min(point, ORIGIN), vec_max(point, ORIGIN)});
        require(vec_equal(vec_max(vec_min(placed, b.high), b.low), placed), "%d", round);
    }
}

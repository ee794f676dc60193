// One version gives the same bits on every processor and with every compiler. A change to the arithmetic changes
// the hash on purpose; on an unchanged tree, a different hash means that the build fuses or reorders operations.
#include <inttypes.h>
#include <string.h>

#include "engine/geom/piece.h"

static uint64_t hash;

static void add(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    hash = mix64(hash ^ bits);
}

static void add_answer(double value, vec point, vec normal) {
    add(value);
    for (int i = 0; i < 3; i++) {
        add(point.axis[i]);
        add(normal.axis[i]);
    }
}

Test(determinism, answers_have_the_recorded_bits, .timeout = 280) {
    for (int round = 0; round < 20000; round++) {
        dice d = dice_for(round);
        piece shape = random_piece(&d, 4, 0), target = random_piece(&d, 5, 1);
        segment path = random_path(&d);
        ray_hit hit;
        if (target.convex.kind == CONVEX_FACET
                ? ray_facet(&path, target.corners, TOLERANCE, 1, d.dim, &hit)
                : ray_convex(&path, &target.convex, &(ray_rules){TOLERANCE, true, true}, 1, d.dim, &hit))
            add_answer(hit.t + hit.exit, hit.point, hit.normal);
        contact c;
        if (sweep_convex(&shape.convex, &path, &target.convex, TOLERANCE, 1, d.dim, &c))
            add_answer(c.t + c.depth, c.point, c.normal);
        double gap = separation_convex(&shape.convex, path.to, &target.convex, d.dim, &c);
        add_answer(gap, c.point, c.normal);
        piece_release(&shape);
        piece_release(&target);
    }
    cr_assert_eq(hash, 0xb8abab3917d7a59cu, "the hash is %#" PRIx64, hash);
}

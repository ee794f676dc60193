// Anything that the protocol lets through, however absurd, gets an answer made of finite numbers.
#include "engine/geom/piece.h"

#define holds(condition) require(condition, "round %d: %s", round, #condition)

static double extreme(dice *d) {
    static const double sizes[] = {0, 0, 5e-324, 1e-300, 1e-160, 1e-100, 1e-60, 1e-30, 1e-9, 1e-4, 1, 1, 1, 1e3, 1e9};
    double size = sizes[rng_below(&d->random, sizeof sizes / sizeof *sizes)];
    return d->lattice ? size : size * rng_between(&d->random, 0.5, 1);
}

static vec extreme_vec(dice *d) {
    vec v = ORIGIN;
    double common = extreme(d);
    for (int i = 0; i < d->dim; i++) {
        v.axis[i] = rng_below(&d->random, 3) ? common : extreme(d);
        v.axis[i] *= rng_below(&d->random, 3) - 1.0;
    }
    return v;
}

static piece extreme_piece(dice *d, convex_kind kind, vec position) {
    pose at = {position, ROTATION_NONE, 1};
    if (rng_below(&d->random, 2))
        at.rotation = random_rotation(d);
    if (rng_below(&d->random, 4) == 0)
        at.scale = greater(extreme(d), 1e-300);
    frame f;
    frame_init(&f, &at, d->dim);
    piece p = {0};
    for (int i = 0; i < 8; i++)
        p.corners[i] = extreme_vec(d);
    if (kind == CONVEX_FACET)
        convex_facet(&p.convex, p.corners, &f, d->dim);
    if (kind == CONVEX_BOX)
        convex_box(&p.convex, vec_abs(p.corners[0]), &f);
    else if (kind == CONVEX_CAPSULE)
        convex_capsule(&p.convex, p.corners[0], p.corners[1], extreme(d), &f);
    else if (kind == CONVEX_HULL)
        convex_hull(&p.convex, p.hull = hull_create(p.corners, 1 + rng_below(&d->random, 8), d->dim), &f);
    else if (kind == CONVEX_SPHERE || facet_is_degenerate(p.convex.corner, d->dim))
        convex_sphere(&p.convex, extreme(d), &f);
    return p;
}

static bool is_sane(double t, vec point, vec normal) {
    return t >= 0 && t <= 1 && isfinite(point.x + point.y + point.z) && fabs(vec_length(normal) - 1) < 1e-9;
}

Test(extremes, answers_are_finite_and_normals_are_units, .timeout = 280) {
    for (int round = 0; round < rounds(200000); round++) {
        dice d = dice_for(round);
        piece shape = extreme_piece(&d, round / 4 % 4, ORIGIN);
        piece target = extreme_piece(&d, round / 16 % 5, extreme_vec(&d));
        segment path;
        path.from = extreme_vec(&d);
        path.to = extreme_vec(&d);
        double tolerance = round % 3 ? TOLERANCE : extreme(&d);
        ray_hit hit;
        if (target.convex.kind == CONVEX_FACET
                ? ray_facet(&path, target.convex.corner, tolerance, 1, d.dim, &hit)
                : ray_convex(&path, &target.convex, &(ray_rules){tolerance, true, true}, 1, d.dim, &hit)) {
            holds(is_sane(hit.t, hit.point, hit.inside ? V2(1, 0) : hit.normal));
            holds(hit.exit >= hit.t && is_sane(hit.exit, hit.exit_normal, V2(1, 0)));
        }
        contact c;
        if (sweep_convex(&shape.convex, &path, &target.convex, tolerance, 1, d.dim, &c))
            holds(is_sane(c.t, c.point, c.normal) && isfinite(c.depth));
        double gap = separation_convex(&shape.convex, path.from, &target.convex, d.dim, &c);
        holds(isfinite(gap) && is_sane(c.t, c.point, c.normal));
        piece_release(&shape);
        piece_release(&target);
    }
}

// Random pairs of every kind against the oracle.
#include "engine/geom/general.h"
#include "engine/geom/oracle.h"

TestSuite(properties, .timeout = 280);

#define holds(condition) require(condition, "round %d: %s", round, #condition)

static const piece dot = {.convex = {.kind = CONVEX_SPHERE}, .count = 1};

static bool same_contact(const contact *a, const contact *b) {
    return a->t == b->t && a->depth == b->depth && a->inside == b->inside && vec_equal(a->point, b->point) &&
           vec_equal(a->normal, b->normal);
}

static double gap_along(const piece *shape, vec position, const piece *target, vec direction) {
    return oracle_gap_along(shape, (segment){position, position}, target, direction);
}

Test(properties, separation_is_the_widest_gap) {
    for (int round = 0; round < rounds(20000); round++) {
        dice d = dice_for(round);
        piece shape = random_piece(&d, 4, 0), target = random_piece(&d, 5, 1);
        vec position = random_vec(&d, 2.5);
        double want = oracle_gap(&shape, position, &target, d.dim);
        for (int general = 0; general < 2; general++) {
            contact c;
            double gap =
                (general ? separation_general : separation_convex)(&shape.convex, position, &target.convex, d.dim, &c);
            holds(fabs(gap - want) < 1e-10);
            holds(fabs(vec_length(c.normal) - 1) < 1e-12 && (d.dim == 3 || (c.normal.z == 0 && c.point.z == 0)));
            holds(fabs(gap_along(&shape, position, &target, c.normal) - want) < 1e-9);
            holds(fabs(oracle_point_gap(c.point, &target, d.dim)) < 1e-9);
            holds(oracle_point_gap(vec_sub(vec_step(c.point, c.normal, gap), position), &shape, d.dim) < 1e-9);
        }
        contact c;
        bool overlaps = overlap_convex(&shape.convex, position, &target.convex, TOLERANCE, d.dim, &c);
        holds(overlaps == (want < -TOLERANCE));
        holds(!overlaps || (c.inside && fabs(c.depth + want) < 1e-10));
        piece_release(&shape);
        piece_release(&target);
    }
}

Test(properties, nearest_is_the_distance_of_a_point) {
    for (int round = 0; round < rounds(20000); round++) {
        dice d = dice_for(round);
        piece target = random_piece(&d, 5, 1);
        vec position = random_vec(&d, 3), point;
        double distance = nearest_convex(position, &target.convex, d.dim, &point);
        holds(fabs(distance - greater(0, oracle_point_gap(position, &target, d.dim))) < 1e-10);
        holds(fabs(vec_length(vec_sub(point, position)) - distance) < 1e-10);
        holds(oracle_point_gap(point, &target, d.dim) < 1e-10);
        piece_release(&target);
    }
}

// Only a shape without thickness can cross a body without sinking into it.
static bool is_thin(const piece *p, int dim) {
    vec middle = ORIGIN;
    for (int i = 0; i < p->count; i++)
        middle = vec_step(middle, p->corners[i], 1.0 / p->count);
    return oracle_point_gap(middle, p, dim) > -2 * TOLERANCE;
}

static void check_hit(int round, const piece *shape, segment path, const piece *target, int dim, const contact *c) {
    double start = oracle_gap(shape, path.from, target, dim);
    holds(c->inside ? start < -TOLERANCE / 2 : start > -2 * TOLERANCE);
    holds(fabs(vec_length(c->normal) - 1) < 1e-12 && (dim == 3 || (c->normal.z == 0 && c->point.z == 0)));
    holds(fabs(oracle_point_gap(c->point, target, dim)) < 1e-9);
    if (c->inside) {
        holds(c->t == 0 && fabs(c->depth + start) < 1e-10);
        holds(fabs(gap_along(shape, path.from, target, c->normal) - start) < 1e-9);
        return;
    }
    vec at = vec_lerp(path.from, path.to, c->t);
    holds(c->t >= 0 && c->t <= 1 && c->depth == 0);
    holds(oracle_gap(shape, at, target, dim) < 1e-9);
    holds(c->t == 0 || oracle_path_gap(shape, (segment){path.from, at}, target, dim) > -1e-9);
    holds(vec_dot(c->normal, vec_sub(path.to, path.from)) < 0);
    holds(gap_along(shape, at, target, c->normal) > -2 * TOLERANCE);
    holds(oracle_point_gap(vec_sub(c->point, at), shape, dim) < 2 * TOLERANCE);
}

Test(properties, a_sweep_hits_at_the_first_touch_if_it_would_sink) {
    int hits = 0, total = rounds(30000);
    for (int round = 0; round < total; round++) {
        dice d = dice_for(round);
        piece shape = random_piece(&d, 4, 0), target = random_piece(&d, 5, 1);
        segment path = random_path(&d);
        contact c, limited;
        if (round % 5 == 0) { // Starts where it rests against the target.
            double away = separation_general(&shape.convex, path.from, &target.convex, d.dim, &c);
            path.from = vec_step(path.from, c.normal, -away);
        }
        double gap = oracle_path_gap(&shape, path, &target, d.dim);
        for (int general = 0; general < 2; general++) {
            __typeof__(sweep_convex) *sweep = general ? sweep_general : sweep_convex;
            if (!sweep(&shape.convex, &path, &target.convex, TOLERANCE, 1, d.dim, &c)) {
                holds(gap > -2 * TOLERANCE);
                continue;
            }
            holds(gap < -TOLERANCE / 2 || (gap < 1e-9 && is_thin(&shape, d.dim)));
            check_hit(round, &shape, path, &target, d.dim, &c);
            holds(sweep(&shape.convex, &path, &target.convex, TOLERANCE, c.t, d.dim, &limited));
            holds(same_contact(&c, &limited));
            hits++;
        }
        piece_release(&shape);
        piece_release(&target);
    }
    cr_assert(hits > total / 2);
}

Test(properties, closed_forms_agree_with_the_general_routine) {
    for (int round = 0; round < rounds(200000); round++) {
        dice d = dice_for(round);
        d.lattice = false;
        piece shape = random_piece(&d, 4, 0), target = random_piece(&d, 5, 1);
        segment path = random_path(&d);
        contact quick, general;
        bool hit = sweep_convex(&shape.convex, &path, &target.convex, 1e-9, 1, d.dim, &quick);
        holds(hit == sweep_general(&shape.convex, &path, &target.convex, 1e-9, 1, d.dim, &general));
        if (hit) {
            holds(quick.inside == general.inside && fabs(quick.depth - general.depth) < 1e-10);
            holds(fabs(quick.t - general.t) < 1e-9);
            holds(quick.inside || vec_reach(vec_sub(quick.normal, general.normal)) < 1e-6);
        }
        piece_release(&shape);
        piece_release(&target);
    }
}

static void check_ray_end(int round, const piece *solid, vec point, vec normal, int dim) {
    holds(fabs(oracle_point_gap(point, solid, dim)) < 1e-12);
    holds(fabs(vec_length(normal) - 1) < 1e-12);
    holds(solid->convex.radius + solid->count <= 2 || fabs(gap_along(&dot, point, solid, normal)) < 1e-11);
}

Test(properties, a_ray_is_clipped_to_a_solid) {
    ray_rules rules = {TOLERANCE, true, true};
    for (int round = 0; round < rounds(60000); round++) {
        dice d = dice_for(round);
        piece solid = random_piece(&d, 4, 1);
        segment path = random_path(&d);
        vec motion = vec_sub(path.to, path.from);
        double gap = oracle_path_gap(&dot, path, &solid, d.dim), start = oracle_point_gap(path.from, &solid, d.dim);
        ray_hit hit, limited;
        if (!ray_convex(&path, &solid.convex, &rules, 1, d.dim, &hit)) {
            holds(gap > -1e-12 || (start < 1e-12 && start >= -TOLERANCE));
        } else {
            holds(gap < 1e-12 && hit.t >= 0 && hit.t <= hit.exit && hit.exit <= 1);
            holds(hit.inside ? start < 1e-12 && hit.t == 0 && vec_reach(hit.normal) == 0 : start > -1e-12);
            holds(vec_reach(vec_sub(hit.point, vec_step(path.from, motion, hit.t))) < 1e-13);
            holds(vec_dot(hit.normal, motion) < 1e-6 && vec_dot(hit.exit_normal, motion) > -1e-6);
            if (!hit.inside)
                check_ray_end(round, &solid, hit.point, hit.normal, d.dim);
            if (hit.exit < 1)
                check_ray_end(round, &solid, vec_step(path.from, motion, hit.exit), hit.exit_normal, d.dim);
            else
                holds(vec_reach(hit.exit_normal) == 0 && oracle_point_gap(path.to, &solid, d.dim) < 1e-12);
            holds(ray_convex(&path, &solid.convex, &rules, hit.t, d.dim, &limited) && limited.t == hit.t);
        }
        piece_release(&solid);
    }
}

Test(properties, a_ray_meets_a_facet_where_it_crosses) {
    for (int round = 0; round < rounds(100000); round++) {
        dice d = dice_for(round);
        piece facet = random_piece(&d, 5, 1);
        piece_release(&facet);
        if (facet.convex.kind != CONVEX_FACET)
            continue;
        segment path = random_path(&d);
        double gap = oracle_path_gap(&dot, path, &facet, d.dim);
        ray_hit hit;
        if (!ray_facet(&path, facet.corners, 0, 1, d.dim, &hit)) {
            holds(gap > -1e-12);
            continue;
        }
        check_ray_end(round, &facet, hit.point, hit.normal, d.dim);
        vec side = vec_sub(facet.corners[1], facet.corners[0]);
        vec front = d.dim == 2 ? V2(side.y, -side.x) : vec_cross(side, vec_sub(facet.corners[2], facet.corners[0]));
        holds(hit.back == (vec_dot(front, hit.normal) < 0) && hit.exit == hit.t);
        holds(vec_dot(hit.normal, vec_sub(path.to, path.from)) < 1e-12);
    }
}

Test(properties, bounds_are_tight) {
    for (int round = 0; round < rounds(5000); round++) {
        dice d = dice_for(round);
        piece p = random_piece(&d, 5, 3);
        bounds b = convex_bounds(&p.convex, d.dim);
        for (int i = 0; i < d.dim; i++) {
            holds(fabs(b.high.axis[i] + gap_along(&dot, ORIGIN, &p, vec_along(i, 1))) < 1e-10);
            holds(fabs(b.low.axis[i] - gap_along(&dot, ORIGIN, &p, vec_along(i, -1))) < 1e-10);
        }
        piece_release(&p);
    }
}

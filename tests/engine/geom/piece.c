#include "engine/geom/piece.h"

#include <stdlib.h>

frame frame_at(vec position) {
    return (frame){.position = position, .scale = 1};
}

convex box_at(vec position, vec half) {
    return (convex){.kind = CONVEX_BOX, .half = half, .frame = frame_at(position)};
}

convex sphere_at(vec position, double radius) {
    return (convex){.kind = CONVEX_SPHERE, .radius = radius, .corner = {position}};
}

convex capsule_between(vec a, vec b, double radius) {
    return (convex){.kind = CONVEX_CAPSULE, .radius = radius, .corner = {a, b}};
}

convex facet_of(vec a, vec b, vec c) {
    return (convex){.kind = CONVEX_FACET, .corner = {a, b, c}};
}

dice dice_for(int round) {
    return (dice){{mix64(round + 1)}, 2 + round % 2, round % 4 >= 2};
}

int rounds(int usual) {
    const char *scale = getenv("COLLIDED_TEST_SCALE");
    return scale ? usual * (int)strtol(scale, NULL, 10) : usual;
}

static double random_number(dice *d, double low, double high) {
    double number = rng_between(&d->random, low, high);
    return d->lattice ? round(number * 2) / 2 : number;
}

vec random_vec(dice *d, double reach) {
    vec v = ORIGIN;
    for (int i = 0; i < d->dim; i++)
        v.axis[i] = random_number(d, -reach, reach);
    return v;
}

rotation random_rotation(dice *d) {
    if (d->dim == 2)
        return rotation_from_angle(random_number(d, -2, 2) * M_PI_2);
    vec v = random_vec(d, 1);
    rotation r = ROTATION_NONE;
    rotation_from_quaternion(v.x, v.y, v.z, random_number(d, -1, 1), &r);
    return r;
}

static void random_hull(dice *d, const frame *f, piece *p) {
    p->count = 1 + rng_below(&d->random, 7);
    bool flat = d->dim == 3 && rng_below(&d->random, 5) == 0;
    for (int i = 0; i < p->count; i++) {
        p->corners[i] = random_vec(d, 1.5);
        if (flat)
            p->corners[i].z = (p->corners[i].x + p->corners[i].y) / 3;
    }
    p->hull = hull_create(p->corners, p->count, d->dim);
    convex_hull(&p->convex, p->hull, f);
}

static void random_core(dice *d, convex_kind kind, const frame *f, piece *p) {
    double radius = rng_below(&d->random, 8) == 0 ? 0 : random_number(d, 0.05, 1.2);
    vec *c = p->corners;
    if (kind == CONVEX_BOX) {
        vec half = vec_abs(random_vec(d, 1.7));
        p->count = 1 << d->dim;
        for (int i = 0; i < p->count; i++)
            c[i] = V3(i & 1 ? half.x : -half.x, i & 2 ? half.y : -half.y, i & 4 ? half.z : -half.z);
        convex_box(&p->convex, half, f);
    } else if (kind == CONVEX_SPHERE) {
        p->count = 1;
        convex_sphere(&p->convex, radius, f);
    } else if (kind == CONVEX_CAPSULE) {
        p->count = 2;
        c[0] = random_vec(d, 1);
        c[1] = random_vec(d, 1);
        if (rng_below(&d->random, 2))
            c[1] = V3(c[0].x, c[1].y, c[0].z);
        convex_capsule(&p->convex, c[0], c[1], radius, f);
    } else if (kind == CONVEX_HULL) {
        random_hull(d, f, p);
    } else {
        p->count = d->dim;
        do {
            for (int i = 0; i < d->dim; i++)
                c[i] = random_vec(d, 2.5);
        } while (facet_is_degenerate(c, d->dim));
        convex_facet(&p->convex, c, f, d->dim);
    }
}

piece random_piece(dice *d, int kinds, double reach) {
    pose at = {random_vec(d, reach), ROTATION_NONE, 1};
    if (rng_below(&d->random, 2))
        at.rotation = random_rotation(d);
    if (rng_below(&d->random, 4) == 0)
        at.scale = random_number(d, 0.5, 2);
    frame f = {0};
    frame_init(&f, &at, d->dim);
    piece p = {0};
    random_core(d, rng_below(&d->random, kinds), &f, &p);
    for (int i = 0; i < p.count; i++)
        p.corners[i] = frame_to_world(&f, p.corners[i]);
    return p;
}

void piece_release(piece *p) {
    hull_destroy(p->hull);
}

segment random_path(dice *d) {
    segment path;
    path.from = random_vec(d, 4);
    path.to = random_vec(d, 3);
    if (rng_below(&d->random, 3) == 0) {
        int axis = rng_below(&d->random, d->dim);
        path.to.axis[axis] = path.from.axis[axis];
    }
    if (rng_below(&d->random, 3) == 0) {
        for (int i = 0; i < d->dim; i++) {
            path.from.axis[i] += rng_between(&d->random, -TOLERANCE, TOLERANCE);
            path.to.axis[i] += rng_between(&d->random, -4 * TOLERANCE, 4 * TOLERANCE);
        }
    }
    return path;
}

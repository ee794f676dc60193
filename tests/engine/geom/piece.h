// Convex pieces for tests, each with its corners spelled out for the oracle.
#pragma once

#include <criterion/criterion.h>

#include "engine/base/random.h"
#include "engine/geom/pair.h"

#define TOLERANCE 1e-4
#define V2(x, y) vec_of(x, y, 0)
#define V3(x, y, z) vec_of(x, y, z)
#define ORIGIN vec_of(0, 0, 0)

#define assert_near(got, want, within)                                                                                 \
    cr_assert(fabs((got) - (want)) <= (within), "%s is %.17g, not %.17g", #got, (double)(got), (double)(want))
#define assert_vec(got, want, within)                                                                                  \
    cr_assert(vec_reach(vec_sub(got, want)) <= (within), "%s is (%.17g, %.17g, %.17g)", #got, (got).x, (got).y, (got).z)
// Criterion reports every assertion that passes, which would be most of a property test's time.
#define require(condition, ...)                                                                                        \
    do {                                                                                                               \
        if (!(condition))                                                                                              \
            cr_assert_fail(__VA_ARGS__);                                                                               \
    } while (0)

typedef struct {
    convex convex;
    hull *hull;
    int count;
    vec corners[8]; // Of the core, in the world.
} piece;

// How random pieces are drawn. On the lattice, faces are flush and edges parallel far more often than by chance.
typedef struct {
    rng random;
    int dim;
    bool lattice;
} dice;

frame frame_at(vec position);
convex box_at(vec position, vec half);
convex sphere_at(vec position, double radius);
convex capsule_between(vec a, vec b, double radius);
convex facet_of(vec a, vec b, vec c);

// The dice of one round of a property test: 2D and 3D, and the lattice, take turns.
dice dice_for(int round);
// `usual` times the environment's COLLIDED_TEST_SCALE, for a longer search.
int rounds(int usual);
vec random_vec(dice *d, double reach);
rotation random_rotation(dice *d);
// Any of the first `kinds` kinds, about `reach` from the origin at most. Release it with piece_release.
piece random_piece(dice *d, int kinds, double reach);
void piece_release(piece *p);
// Sometimes ends are moved by about the tolerance, and sometimes it runs along an axis.
segment random_path(dice *d);
